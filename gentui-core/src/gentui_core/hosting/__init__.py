"""Runs a Python agent in a child process, in the user's own environment. `gentui_host` is the child's side."""
