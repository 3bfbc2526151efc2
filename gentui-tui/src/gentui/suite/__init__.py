"""Test suites for agents: reading, running, reporting and saving. See docs/reference/suites.md."""
