"""A hook that makes tools wait for the user."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from strands.hooks import BeforeToolCallEvent

APPROVAL = "gentui-approval"


def rejection(tool: str) -> str:
    return f"The user rejected running {tool}."


def is_approval(answer: Any) -> bool:
    return isinstance(answer, dict) and answer.get("approved") is True


def approval_hook(
    *names: str, message: str | Callable[[str, dict[str, Any]], str] | None = None
) -> Callable[[BeforeToolCallEvent], None]:
    """A hook for `agent.add_hook` that pauses before the named tools, or before every tool if none is named.

    `message` is the question, or a function from the tool's name and input to it.
    """
    for name in names:
        if not isinstance(name, str):
            # It would match no call, and the tool would run unasked.
            raise TypeError(f'approval_hook takes tool names, as in approval_hook("delete_file"), not {name!r}')

    def ask(event: BeforeToolCallEvent) -> None:
        tool, input = event.tool_use["name"], event.tool_use["input"]
        if (names and tool not in names) or event.cancel_tool:
            return
        question = message(tool, input) if callable(message) else message or f"Run {tool}?"
        # Strands refuses two interrupts of one name, which two of these hooks on one tool would otherwise be.
        answer = event.interrupt(f"{APPROVAL}:{_position(event, ask)}", reason={"message": question})
        if not is_approval(answer):
            event.cancel_tool = rejection(tool)
        elif isinstance(answer.get("editedArgs"), dict):
            event.tool_use = {**event.tool_use, "input": answer["editedArgs"]}

    return ask


def _position(event: BeforeToolCallEvent, hook: object) -> int:
    hooks = list(event.agent.hooks.get_callbacks_for(event))
    return next((index for index, other in enumerate(hooks) if other is hook), 0)
