"""Spans as a waterfall for each turn.

The results format leaves a span's fields open, and a baseline may be anyone's file, so a field may hold any JSON.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from gentui.export.entries import History
from gentui.export.page.figures import cost_text, joined, time_text, token_kinds_text, usage_text, value_text
from gentui_core.contract import as_number

# The fields that an opened span shows as they are, each with its label.
_PLAIN_FIELDS = {
    "error": "Error",
    "traceback": "Traceback",
    "note": "Note",
    "model": "Model",
    "provider": "Provider",
    "settings": "Settings",
    "finishReason": "Finish reason",
    "arguments": "Arguments",
    "result": "Result",
}


def describe_trace(spans: list[dict[str, Any]]) -> list[dict[str, Any]]:
    turns = defaultdict(list)
    for span in spans:
        turns[value_text(span.get("turn", 1))].append(span)
    return [{"turn": turn, "spans": _waterfall(of_turn)} for turn, of_turn in turns.items()]


def describe_history(history: History) -> dict[str, Any]:
    return {"earlier": history.earlier, "keep": history.keep, "added": _messages(history.added)}


def _waterfall(spans: list[dict[str, Any]]) -> list[dict[str, Any]]:
    moments = [as_number(span.get(key)) for span in spans for key in ("start", "end")]
    known = [moment for moment in moments if moment is not None]
    first = min(known, default=0)
    last = max(known, default=0)

    depths: dict[str, int] = {}
    rows = []
    for span in spans:
        # A span comes after its parent.
        depth = 0 if span.get("parent") is None else depths.get(value_text(span["parent"]), -1) + 1
        depths[value_text(span.get("id", ""))] = depth
        rows.append({**_span(span), **_bar(span, first, last), "depth": depth})
    return rows


def _bar(span: dict[str, Any], first: float, last: float) -> dict[str, Any]:
    """Return a span's time, and where its bar begins and ends, in percent. One that never ended runs to the edge."""
    start = as_number(span.get("start"))
    end = as_number(span.get("end"))
    if start is None:
        return {"from": 0, "to": 0, "time": ""}
    if end is None:
        return {"from": _percent(start, first, last), "to": 100, "time": "no end"}
    return {"from": _percent(start, first, last), "to": _percent(end, first, last), "time": time_text(end - start)}


def _percent(moment: float, first: float, last: float) -> float:
    if first == last:
        return 0
    share = as_number((moment - first) / (last - first)) or 0
    return round(100 * share, 1)


def _span(span: dict[str, Any]) -> dict[str, Any]:
    usage = span.get("usage")
    if not isinstance(usage, dict):
        usage = {}
    present = {label: span[key] for key, label in _PLAIN_FIELDS.items() if span.get(key) is not None}
    if not present.get("Settings"):
        present.pop("Settings", None)
    if usage and (tokens := token_kinds_text(usage)):
        present["Tokens"] = joined([tokens, cost_text(usage.get("cost"))])
    if span.get("fromEvents"):
        present["Source"] = "The agent did not report this span. Gentui worked it out from the events."
    return {
        "kind": value_text(span.get("kind", "")),
        "name": value_text(span.get("name", "")),
        "failed": bool(span.get("error")),
        "usage": usage_text(usage) if usage else "",
        "fields": [_field(label, value) for label, value in present.items()],
        "call": _model_call(span) if span.get("kind") == "model" else None,
    }


def _model_call(span: dict[str, Any]) -> dict[str, Any]:
    """Return what a model was sent and what it wrote. What was not reported is None, which is not the same as empty."""
    system = span.get("system")
    tools = span.get("tools")
    history = span.get("history")
    return {
        "history": history if type(history) is int else None,
        "system": None if system is None else value_text(system),
        "tools": None if tools is None else [_tool(tool) for tool in _as_list(tools)],
        "messages": _messages(span.get("messages")),
        "output": _messages(span.get("output")),
    }


def _tool(tool: Any) -> dict[str, str]:
    if not isinstance(tool, dict) or "name" not in tool:
        return _field("unnamed", tool)
    texts = [value_text(tool[key]) for key in ("description", "parameters") if tool.get(key)]
    return _field(value_text(tool["name"]), "\n".join(texts))


def _messages(messages: Any) -> list[dict[str, Any]] | None:
    if messages is None:
        return None
    return [_message(message) for message in _as_list(messages)]


def _message(message: Any) -> dict[str, Any]:
    if not isinstance(message, dict) or "parts" not in message:
        return {"role": "unknown", "parts": [_part(message)]}
    parts = [_part(part) for part in _as_list(message["parts"])]
    return {"role": value_text(message.get("role", "unknown")), "parts": parts}


def _part(part: Any) -> dict[str, str]:
    """Return a part of a message. Only plain text has no label."""
    match part:
        case {"type": "text", "content": content}:
            return _field("", content)
        case {"type": "reasoning", "content": content}:
            return _field("reasoning", content)
        case {"type": "tool_call", "name": name, "arguments": arguments}:
            return _field(f"calls {value_text(name)}", arguments)
        case {"type": "tool_call_response", "response": response}:
            return _field("result", response)
        case _:
            return _field("data", part)


def _field(label: str, value: Any) -> dict[str, str]:
    return {"label": label, "text": value_text(value)}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
