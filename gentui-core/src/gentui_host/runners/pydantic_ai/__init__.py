"""Runs a Pydantic AI agent. Start reading at `runner.py`.

Its own AG-UI adapter reads each request and translates each event, but the agent is run here, through hooks. The
adapter's `run_stream` would replace the agent's event handler, refuse an agent with an output validator, and show
nothing of the agents that its tools run.
"""
