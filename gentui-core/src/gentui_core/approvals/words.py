"""The words in which backends say yes and no."""

from __future__ import annotations

import re
from typing import Any, Literal, TypeAlias

Verdict: TypeAlias = Literal["yes", "no"]

# Where a schema offers several of a kind, the earliest one here is what Approve or Reject sends.
YES_WORDS = (
    "approved", "approve", "accepted", "accept", "confirmed", "confirm", "allowed", "allow", "granted", "grant",
    "approve_once", "allow_once", "proceed", "continue", "yes", "y", "true", "ok", "okay",
)  # fmt: skip
NO_WORDS = (
    "rejected", "reject", "denied", "deny", "declined", "decline", "refused", "refuse", "disallow", "disapprove",
    "reject_once", "deny_once", "no", "n", "false", "cancelled", "canceled", "cancel", "abort", "stop",
)  # fmt: skip
PLAIN_WORDS = ("yes", "y", "true", "ok", "okay", "no", "n", "false")
"""These answer whatever their field asks, so they approve nothing under a name such as `keep_backup`."""

APPROVAL_FIELDS = ("approval", "confirmation", "consent", "permission")
ANSWER_FIELDS = ("decision", "answer", "response", "verdict", "choice", "action", "outcome", "result", "value", "type")

_FIELD_PREFIX = re.compile(r"^(is|user|should)_")
# No word above is nearly this long, so the rest of a long text need not be read.
_LONGEST_WORD = 60


def normalized(word: object) -> str:
    """Return a word in snake case: `isApproved`, `IS-APPROVED` and `is approved` all become `is_approved`."""
    text = str(word)[:_LONGEST_WORD]
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    parts = re.split(r"[\s_-]+", spaced.strip())
    return "_".join(parts).lower()


def verdict_of(value: Any) -> Verdict | None:
    """Return what a boolean or a single word says."""
    if not isinstance(value, str | bool):
        return None
    word = normalized(value)
    if word in YES_WORDS:
        return "yes"
    if word in NO_WORDS:
        return "no"
    return None


def field_verdict(name: str) -> Verdict | None:
    """Return what `true` means in the field `name`: yes in `approved`, no in `rejected`, and neither in `dry_run`."""
    word = _FIELD_PREFIX.sub("", normalized(name))
    if word in APPROVAL_FIELDS:
        return "yes"
    if word in ("y", "n"):
        return None
    return verdict_of(word)


def verdict_in(name: str, value: Any) -> Verdict | None:
    """Return what `value` says as the content of the field `name`."""
    verdict = verdict_of(value)
    if verdict is None:
        return None
    depends_on_field = normalized(value) in PLAIN_WORDS and normalized(name) not in ANSWER_FIELDS
    if not depends_on_field:
        return verdict
    meaning = field_verdict(name)
    if meaning is None:
        return None
    return "yes" if verdict == meaning else "no"


def declines(values: Any) -> bool:
    """Whether the values of a form hold a no. Most of its fields are data, so only an unticked approval counts."""
    if not isinstance(values, dict):
        return values is False
    return any(value is False and field_verdict(name) == "yes" for name, value in values.items())


def says_no(answer: Any) -> bool:
    """Whether an answer to a question of yes or no holds a plain no, in any spelling."""
    if not isinstance(answer, dict):
        return verdict_of(answer) == "no"
    for name, value in answer.items():
        if field_verdict(name) is None and normalized(name) not in ANSWER_FIELDS:
            continue
        if verdict_in(name, value) == "no":
            return True
        if isinstance(value, dict) and says_no(value):
            return True
    return False
