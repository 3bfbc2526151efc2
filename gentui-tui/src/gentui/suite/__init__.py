"""Test suites for agents: reading, running, reporting and saving. See docs/testing-agents.md."""
