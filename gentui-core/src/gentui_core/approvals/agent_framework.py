"""Microsoft Agent Framework asks with a standard interrupt, and adds a call of its own that no model made."""

from __future__ import annotations

from collections.abc import Mapping

from gentui_core.approvals.convention import Convention
from gentui_core.conversation.items import ToolCall


class AgentFramework(Convention):
    name = "agent_framework"
    helper_tool = "confirm_changes"
    words = ("function_call_id", "function_name")

    def is_helper(self, call: ToolCall, calls: Mapping[str, ToolCall]) -> bool:
        """Whether the call points at another one and names it rightly. A real tool may have the helper's name."""
        args = call.args or {}
        subject = calls.get(str(args.get("function_call_id")))
        return subject is not None and subject is not call and subject.name == args.get("function_name")
