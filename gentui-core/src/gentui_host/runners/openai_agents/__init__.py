"""Our AG-UI adapter for the OpenAI Agents SDK, which has none. Start reading at `runner.py`.

Each run, and each run that it starts, reports to a `Transcript` through the SDK's hooks. The main run is also
streamed. The user's agents are neither copied nor changed, since their hooks may compare them by identity.

Spans do not depend on the SDK's own tracing: see `scopes.py`, `model_spans.py` and `tool_spans.py`.
"""
