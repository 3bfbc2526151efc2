"""Runs a graph with LangGraph's official adapter, ag-ui-langgraph. Start reading at `runner.py`.

`Run` prepares the adapter's request and mends its events. `Feed` mends the LangChain events that the adapter reads.
`SpanHandler` reports the trace.
"""
