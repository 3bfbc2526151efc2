"""Test suites for agents: reading, running, reporting and saving. See docs/guides/testing-agents.md."""
