"""The words for what undo cannot take back. The model gets them as they are, and the app translates them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gentui_core.text import visible_name
from uv_agent.english import in_english
from uv_agent.threads.change_records import Gap
from uv_agent.undo.bulk import EMPTY_OUTLINE
from uv_agent.undo.ledger import FILE_GAPS


def losses_among(gaps: Sequence[Gap]) -> list[Gap]:
    """Return the gaps in which something may have been destroyed. An install, a build or a commit is not one."""
    losses = [gap for gap in gaps if _is_loss(gap)]
    if losses:
        losses += [gap for gap in gaps if gap.kind == "more"]
    return losses


def _is_loss(gap: Gap) -> bool:
    if gap.old is None:
        return False
    if gap.kind in ("dependencies", "repository", "ref"):
        return gap.new is None or _is_emptied(gap)
    return gap.kind in ("too_large", "over_limit", "unreadable", "too_many")


def _is_emptied(gap: Gap) -> bool:
    if gap.old is None or gap.new is None:
        return False
    return gap.new.endswith(EMPTY_OUTLINE) and not gap.old.endswith(EMPTY_OUTLINE)


def describe_gap(gap: Gap, say: Callable[..., str] = in_english) -> str:
    """Say in one line what has changed, and why that stands."""
    if gap.kind in FILE_GAPS:
        return _describe_path(gap, say)
    if gap.kind == "index":
        return say("What is staged in git has changed")
    if gap.kind == "unrecorded":
        return say("A script ran with no snapshot, so its changes are not known")
    if gap.kind == "more":
        return say("There is more, which is not listed")
    return _describe_ref(gap, say)


def _describe_ref(gap: Gap, say: Callable[..., str]) -> str:
    name = visible_name(gap.path.removeprefix("refs/"))
    old = visible_name(gap.old or "")
    new = visible_name(gap.new or "")
    if not old:
        return say("git's {} was created, at {}", name, new)
    if not new:
        return say("git's {} was deleted; it was at {}", name, old)
    return say("git's {} moved from {} to {}", name, old, new)


def _describe_path(gap: Gap, say: Callable[..., str]) -> str:
    reasons = {
        "too_large": say("too large"),
        "over_limit": say("past the limit for ignored files"),
        "unreadable": say("cannot be read"),
        "special": say("a pipe, socket or device"),
        "dependencies": say("dependencies or a build"),
        "too_many": say("too many files"),
        "repository": say("a git repository"),
    }
    name = visible_name(gap.path)
    if gap.old is None:
        return say("{} was created ({})", name, reasons[gap.kind])
    if gap.new is None:
        return say("{} was deleted ({})", name, reasons[gap.kind])
    if _is_emptied(gap):
        return say("{} was emptied ({})", name, reasons[gap.kind])
    return say("{} was changed ({})", name, reasons[gap.kind])
