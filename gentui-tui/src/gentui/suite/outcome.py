"""What happened in one turn of a test."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gentui_core import Item, Message, Question, Run, ToolCall


@dataclass(frozen=True)
class Outcome:
    """The result of one message and of all the runs that it led to."""

    run: Run
    """The last of those runs."""
    items: list[Item]
    questions: list[Question]
    state: Any
    seconds: float
    tokens: int | None
    """None if the backend reported no usage."""
    limit: float
    """The seconds after which it was, or would have been, stopped."""
    refusal: str = ""
    """Why the suite's answer could not be given."""

    @property
    def reply(self) -> str:
        return "\n".join(replies(self.items))


def replies(items: Iterable[Item]) -> list[str]:
    """Return the text of each message of the main agent.

    If it has none, those of the sub-agents stand in, since a graph or a swarm speaks only through them.
    """
    messages = [item for item in items if isinstance(item, Message) and item.role == "assistant"]
    of_main_agent = [message for message in messages if message.owner is None]
    if of_main_agent:
        messages = of_main_agent
    return [message.text.strip() for message in messages]


def tool_calls(items: Iterable[Item]) -> list[ToolCall]:
    return [item for item in items if isinstance(item, ToolCall)]
