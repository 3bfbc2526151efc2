"""A thread's trace: its agents, model calls and tools, with what each model was sent."""
