"""What a tool returned, and whether it failed. A saved test must read these as the checks will."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from gentui_core import Item, Subagent, ToolCall
from gentui_core.protocol.wire import parse_json
from gentui_core.python_text import python_literal
from gentui_core.spans.span import Span


def result_of(call: ToolCall) -> Any:
    """Return a call's result as data if it is JSON or, as some frameworks send it, Python's `str` of a dict."""
    text = call.result_text or ""
    data = parse_json(text, text)
    if not isinstance(data, str) or not data.startswith(("{", "[")):
        return data
    # The JSON may have been encoded twice.
    return parse_json(data) or python_literal(data)


def failed_tool_spans(spans: Iterable[Span]) -> list[Span]:
    return [span for span in spans if span.kind == "tool" and span.error]


def call_status(call: ToolCall, failed_spans: Sequence[Span]) -> str:
    """Return a call's status. A backend may send a failure as a plain result, which its span or MCP's flag reveals."""
    if call.status != "done":
        return call.status
    if any(span.call_id == call.id for span in failed_spans) or _is_mcp_error(call):
        return "failed"
    return "done"


def _is_mcp_error(call: ToolCall) -> bool:
    if "isError" not in (call.result_text or ""):
        return False
    result = result_of(call)
    return isinstance(result, dict) and result.get("isError") is True


def failures_without_a_call(items: Sequence[Item], failed_spans: Sequence[Span]) -> list[tuple[str, str]]:
    """Return the name and the error of each failed sub-agent, and of each failed tool that only the trace shows."""
    call_ids = {item.id for item in items if isinstance(item, ToolCall)}
    found = [(span.name, span.error) for span in failed_spans if span.call_id not in call_ids]
    for item in items:
        if isinstance(item, Subagent) and item.status == "failed":
            found.append((f"the sub-agent {item.name}", item.result))
    return found
