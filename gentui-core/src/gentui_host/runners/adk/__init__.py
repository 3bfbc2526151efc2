"""Runs an agent with ADK's official adapter, ag-ui-adk. Start reading at `runner.py`.

The adapter runs the agent, keeps its session and translates its events. `Observer` stands between it and ADK's
Runner. It adds what the adapter leaves out, and hands it the events in a form that it translates correctly.
`spans.py` reports the trace.
"""
