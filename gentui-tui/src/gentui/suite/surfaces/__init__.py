"""A2UI surfaces in `gentui check` and in tests. `a2ui-core` is imported only once there is a surface to read."""
