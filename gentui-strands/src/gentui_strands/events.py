"""Reads Strands' events and results, most of which are untyped dictionaries."""

from __future__ import annotations

import json
from typing import Any

from strands.agent import AgentResult
from strands.interrupt import Interrupt

from gentui_core.adapter import to_json


def is_from_agent(data: dict[str, Any]) -> bool:
    """Return whether a dictionary that a tool yields is a sub-agent's event, and not one of the tool's own."""
    if "init_event_loop" in data or "tool_stream_event" in data or "tool_interrupt_event" in data:
        return True
    if "delta" in data and "agent" in data:
        return True
    if str(data.get("type")).startswith("multiagent_"):
        return True
    return len(data) == 1 and isinstance(data.get("event") or data.get("message"), dict)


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
        return json.dumps(event, ensure_ascii=False, separators=(",", ":"), skipkeys=True, default=_summarize)
    except (ValueError, RecursionError):
        keys = ", ".join(str(key) for key in event)
        return f"({keys})"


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
