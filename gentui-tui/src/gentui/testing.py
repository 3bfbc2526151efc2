"""What a `python:` check in a suite is given."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gentui_core import GentuiError, Question, ToolCall

__all__ = ["Turn"]


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One message, and all that it led to. With a simulated user, it is the whole conversation."""

    say: str
    reply: str
    json: Any
    """The structured answer, or None if the reply is not JSON."""
    tool_calls: list[ToolCall]
    questions: list[Question]
    state: Any
    error: GentuiError | None
    seconds: float
    tokens: int | None
    cost: float | None
    """In US dollars. Like `tokens`, it is None if it is unknown."""
    trace: list[dict[str, Any]]
    """The spans, as `gentui run --json` gives them."""
    row: dict[str, Any]
    """The cells of the test's row, by column. It is empty in a test without `cases`."""
