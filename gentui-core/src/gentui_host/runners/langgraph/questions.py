"""Reads the questions of a graph, and writes their answers."""

from __future__ import annotations

from typing import Any

_WORDS_FOR_NO = {"no", "n", "false", "reject", "rejected", "deny", "denied", "decline", "declined", "cancel", "abort"}


class Rejection(dict[str, Any]):
    """The answer `{"approved": false}`, which is also a no to `if answer:` and to `if answer == "no":`.

    A graph that looks for a word would otherwise take this rejection for a yes, and go ahead.
    """

    def __bool__(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return other.lower() in _WORDS_FOR_NO
        return other is False or super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def false_if_rejection(answer: Any) -> Any:
    return Rejection(answer) if answer == {"approved": False} else answer


def is_call_approval(interrupt: Any) -> bool:
    """Return whether HumanInTheLoopMiddleware asks this in its `per_call` mode."""
    value = interrupt.value
    keys = {"type", "tool_call_id", "name", "args", "description"}
    return isinstance(value, dict) and value.keys() >= keys and value["type"] == "tool_approval"


def as_batch_of_one(approval: dict[str, Any], schema: Any) -> dict[str, Any]:
    """Write such a question as the middleware's default mode does. In that form the client offers Edit."""
    decisions = [schema, *schema.get("$defs", {}).values()]
    allowed = [decision.get("properties", {}).get("type", {}).get("const") for decision in decisions]
    return {
        "action_requests": [{key: approval[key] for key in ("name", "args", "description")}],
        "review_configs": [{"action_name": approval["name"], "allowed_decisions": list(filter(None, allowed))}],
    }
