"""Reads Strands' events and results, most of which are untyped dictionaries."""

from __future__ import annotations

import json
from typing import Any

import ag_ui.core as ag
from pydantic import TypeAdapter
from strands.agent import AgentResult
from strands.interrupt import Interrupt

from gentui_core.adapter import to_json
from gentui_core.redact import redact
from gentui_host.events import file_part, has_result_parts, text_part
from gentui_strands.files import mime_type_of


def is_from_agent(data: dict[str, Any]) -> bool:
    """Return whether a dictionary that a tool yields is a sub-agent's event, and not one of the tool's own."""
    if "init_event_loop" in data or "tool_stream_event" in data or "tool_interrupt_event" in data:
        return True
    if "delta" in data and "agent" in data:
        return True
    if str(data.get("type")).startswith("multiagent_"):
        return True
    return len(data) == 1 and isinstance(data.get("event") or data.get("message"), dict)


def has_invocation_state(event: dict[str, Any]) -> bool:
    """Return whether Strands has added `invocation_state` to the event, so that any other key may be a prop."""
    return "delta" in event or "init_event_loop" in event or "event_loop_throttled_delay" in event


def is_repeated_delta(event: Any) -> bool:
    """Return whether the event is the second form of a model's delta, at any depth of sub-agents."""
    while isinstance(event, dict):
        if "delta" in event:
            return True
        if from_tool := event.get("tool_stream_event", {}).get("data"):
            event = from_tool
        elif "node_id" in event:
            event = event.get("event")
        else:
            return False
    return False


def message_text(message: Any) -> str:
    return "".join(block.get("text") or "" for block in message["content"])


def result_text(result: Any) -> str:
    """Return a tool's result as text. A block that is neither text nor JSON is named, as in `[image]`."""
    content = result.get("content")
    if not isinstance(content, list):
        return str(content)
    return "\n".join(_block_text(block) for block in content)


def result_parts(result: Any) -> list[ag.ContentPart] | None:
    """Return a tool's result as content parts, or None if it has no file."""
    content = result.get("content")
    if not isinstance(content, list) or not has_result_parts():
        return None
    files = [_file_part(block) for block in content]
    if not any(files):
        return None
    parts = [file or text_part(_block_text(block)) for block, file in zip(content, files, strict=True)]
    return TypeAdapter(list[ag.ContentPart]).validate_python(parts)


def final_agent_result(result: Any) -> AgentResult | None:
    """Return the result that holds an invocation's answer: an agent's own, or that of a team's last node."""
    if isinstance(result, AgentResult):
        return result
    node_results = getattr(result, "results", None)
    if not node_results:
        return None
    # A graph has the first, and a swarm the second.
    order = getattr(result, "execution_order", None) or getattr(result, "node_history", None)
    # A user's own class records no order, so there it is the last one listed.
    last_node_id = order[-1].node_id if order else list(node_results)[-1]
    last = node_results.get(last_node_id)
    if not last:
        return None
    answers: list[AgentResult] = last.get_agent_results()
    return answers[-1] if answers else None


def event_json(event: dict[str, Any]) -> str:
    """Return the event as a line for the inspector.

    Live objects are only named, since their text could be huge or hold a key.
    """
    try:
        shown = _without_secret_props(event)
        return json.dumps(shown, ensure_ascii=False, separators=(",", ":"), skipkeys=True, default=_summarize)
    except (ValueError, RecursionError):
        keys = ", ".join(str(key) for key in event)
        return f"({keys})"


def _without_secret_props(event: Any) -> Any:
    """Return the event with the credentials in `invocation_state` hidden, at any depth of sub-agents."""
    if not isinstance(event, dict):
        return event
    if has_invocation_state(event):
        return redact(event)
    return {key: _without_secret_props(value) for key, value in event.items()}


def _file_part(block: Any) -> dict[str, Any] | None:
    match block:
        case {"image": {"source": {"bytes": bytes(data)}} as image}:
            return file_part(mime_type_of("image", image.get("format")), data)
        case {"document": {"source": {"bytes": bytes(data)}} as document}:
            extension = document.get("format")
            name = str(document.get("name") or "document").removesuffix(f".{extension}")
            return file_part(mime_type_of("document", extension), data, f"{name}.{extension}")
    return None


def _block_text(block: Any) -> str:
    if not isinstance(block, dict) or not block:
        return str(block)
    if "text" in block:
        return str(block["text"])
    if "json" in block:
        return to_json(block["json"])
    kind = next(iter(block))
    return f"[{kind}]"


def _summarize(value: Any) -> Any:
    if isinstance(value, AgentResult):
        return {"stop_reason": value.stop_reason}
    if isinstance(value, Interrupt):
        return {"id": value.id, "name": value.name, "reason": value.reason}
    return f"<{type(value).__name__}>"
