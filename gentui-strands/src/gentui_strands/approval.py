"""A hook that makes tools wait for the user."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from strands.hooks import BeforeToolCallEvent
from strands.types.tools import ToolUse

_Message: TypeAlias = str | Callable[[str, dict[str, Any]], str]

APPROVAL_INTERRUPT = "gentui-approval"
"""The start of the name of each interrupt that `approval_hook` raises."""


def rejection_text(tool: str) -> str:
    """Return what the model reads in place of a rejected call's result."""
    return f"The user rejected running {tool}."


def is_approval(answer: Any) -> bool:
    return isinstance(answer, dict) and answer.get("approved") is True


def approval_hook(
    *names: str, message: str | Callable[[str, dict[str, Any]], str] | None = None
) -> Callable[[BeforeToolCallEvent], None]:
    """Return a hook for `agent.add_hook` that pauses before the named tools, or before every tool if none is named.

    `message` is the question, or a function from the tool's name and input to it.
    """
    for name in names:
        if not isinstance(name, str):
            # It would match no call, and the tool would run unasked.
            raise TypeError(f'approval_hook takes tool names, as in approval_hook("delete_file"), not {name!r}')

    def ask(event: BeforeToolCallEvent) -> None:
        tool = event.tool_use["name"]
        needs_approval = not names or tool in names
        if not needs_approval or event.cancel_tool:
            return
        question = _question_text(message, event.tool_use)
        # Strands refuses two interrupts of one name, which two of these hooks on one tool would otherwise be.
        interrupt_name = f"{APPROVAL_INTERRUPT}:{_position_among_hooks(event, ask)}"
        answer = event.interrupt(interrupt_name, reason={"message": question})
        if not is_approval(answer):
            event.cancel_tool = rejection_text(tool)
        elif isinstance(answer.get("editedArgs"), dict):
            event.tool_use = {**event.tool_use, "input": answer["editedArgs"]}

    return ask


def _question_text(message: _Message | None, use: ToolUse) -> str:
    if callable(message):
        return message(use["name"], use["input"])
    return message or f"Run {use['name']}?"


def _position_among_hooks(event: BeforeToolCallEvent, hook: object) -> int:
    for position, other in enumerate(event.agent.hooks.get_callbacks_for(event)):
        if other is hook:
            return position
    return 0
