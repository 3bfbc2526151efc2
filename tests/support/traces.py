"""Reads a Session's trace."""

import json


def spans_of(session):
    """Every span, in the order of their starts."""
    spans = [span for turn in session.spans.turns for span in turn.spans.values()]
    return sorted(spans, key=lambda span: span.start)


def model_calls(session):
    return [call for turn in session.spans.turns for call in turn.model_calls()]


def as_history(messages):
    """Messages in the form that the scripted models read theirs into: [role, text] pairs, with no reasoning."""
    history = []
    for message in messages:
        for part in message["parts"]:
            if part["type"] == "text":
                history.append([message["role"], part["content"]])
            elif part["type"] == "tool_call":
                history.append(["call", part["name"]])
            elif part["type"] == "tool_call_response":
                response = part["response"]
                history.append(["result", response if isinstance(response, str) else json.dumps(response)])
    return history
