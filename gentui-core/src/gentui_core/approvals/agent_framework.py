"""Microsoft Agent Framework asks with a standard interrupt, and adds a call of its own that no model made."""

from __future__ import annotations

from collections.abc import Mapping

from gentui_core.conversation.items import ToolCall


def is_made_up(call: ToolCall, calls: Mapping[str, ToolCall]) -> bool:
    """A real tool may have the same name, so the call must also point at another one and name it rightly."""
    if call.name != "confirm_changes":
        return False
    args = call.args or {}
    subject = calls.get(str(args.get("function_call_id")))
    return subject is not None and subject is not call and subject.name == args.get("function_name")
