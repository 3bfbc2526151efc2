"""Reports the agents, model calls and tools of a run as spans."""
