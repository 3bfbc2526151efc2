"""Reading Strands' events and results, which are untyped dictionaries."""

from __future__ import annotations

import json
from typing import Any

from strands.agent import AgentResult
from strands.interrupt import Interrupt

from gentui_core.protocol.wire import to_json


def is_from_agent(data: dict[str, Any]) -> bool:
    """A tool may yield dictionaries of its own."""
    return (
        any(key in data for key in ("init_event_loop", "tool_stream_event", "tool_interrupt_event"))
        or all(key in data for key in ("delta", "agent"))
        or str(data.get("type")).startswith("multiagent_")
        or (len(data) == 1 and isinstance(data.get("event") or data.get("message"), dict))
    )


def is_repeat(event: Any) -> bool:
    """Whether it is the second form of a delta, at any depth of sub-agents."""
    while isinstance(event, dict) and "delta" not in event:
        event = event.get("tool_stream_event", {}).get("data") or (event.get("event") if "node_id" in event else None)
    return isinstance(event, dict)


def message_text(message: Any) -> str:
    return "".join(block.get("text") or "" for block in message["content"])


def result_text(result: Any) -> str:
    content = result.get("content")
    if not isinstance(content, list):
        return str(content)
    return "\n".join(map(_block_text, content))


def _block_text(block: Any) -> str:
    if not isinstance(block, dict) or not block:
        return str(block)
    if "text" in block:
        return str(block["text"])
    return to_json(block["json"]) if "json" in block else f"[{next(iter(block))}]"


def describe(event: dict[str, Any]) -> str:
    """For the inspector. Events hold live objects, whose text could be huge or hold a key."""
    try:
        return json.dumps(event, ensure_ascii=False, separators=(",", ":"), skipkeys=True, default=_summary)
    except (ValueError, RecursionError):
        return f"({', '.join(map(str, event))})"


def _summary(value: Any) -> Any:
    if isinstance(value, AgentResult):
        return {"stop_reason": value.stop_reason}
    if isinstance(value, Interrupt):
        return {"id": value.id, "name": value.name, "reason": value.reason}
    return f"<{type(value).__name__}>"
