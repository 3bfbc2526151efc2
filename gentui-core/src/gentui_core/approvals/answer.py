"""One shape for every answer that a user gives to a question."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

VERDICT_WORDS = {
    "approve": "Approved",
    "edit": "Approved with changes",
    "reject": "Rejected",
    "cancel": "Cancelled",
    "custom": "Answered",
}
"""How each decision is told to a reader."""


@dataclass(frozen=True)
class Answer:
    """The user's decision on a question.

    `edit` approves with the arguments in `value`. `custom` sends `value` as it is. `reject` may give a reason.
    """

    decision: Literal["approve", "reject", "edit", "custom", "cancel"]
    value: Any = None
