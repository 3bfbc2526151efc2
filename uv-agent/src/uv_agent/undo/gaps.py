"""The words for what undo cannot take back. The model gets them as they are, and the app translates them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gentui_core.text import visible_name
from uv_agent.english import in_english
from uv_agent.threads.change_records import Gap
from uv_agent.undo.bulk import EMPTY_OUTLINE
from uv_agent.undo.ledger import FILE_GAPS


def losses_among(gaps: Sequence[Gap]) -> list[Gap]:
    """Return the gaps in which something may have been destroyed. An install, a commit or a rename is not one."""
    renamed = _renames(gaps)
    losses = [gap for gap in gaps if _is_loss(gap) and gap.path not in renamed]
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


def _renames(gaps: Sequence[Gap]) -> dict[str, str]:
    """Return each renamed file's new path, by its old one. A rename keeps the mode, size and time that mark a file."""
    files = [gap for gap in gaps if gap.kind in ("too_large", "over_limit")]
    created: dict[str | None, list[str]] = {}
    for gap in files:
        if gap.old is None:
            created.setdefault(gap.new, []).append(gap.path)
    renames = {}
    for gap in files:
        if gap.new is None and created.get(gap.old):
            renames[gap.path] = created[gap.old].pop(0)
    return renames


def describe_gaps(gaps: Sequence[Gap], say: Callable[..., str] = in_english) -> list[str]:
    """Say what has changed, and why that stands. Each gap gets a line, but the two of a rename share one."""
    renames = _renames(gaps)
    new_paths = set(renames.values())
    lines = []
    for gap in gaps:
        if gap.kind in FILE_GAPS and gap.path in renames:
            names = (visible_name(gap.path), visible_name(renames[gap.path]))
            lines.append(say("{} was renamed to {} ({})", *names, _reason(gap, say)))
        elif gap.kind not in FILE_GAPS or gap.path not in new_paths:
            lines.append(_describe_gap(gap, say))
    return lines


def _describe_gap(gap: Gap, say: Callable[..., str]) -> str:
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


def _reason(gap: Gap, say: Callable[..., str]) -> str:
    reasons = {
        "too_large": say("too large"),
        "over_limit": say("past the limit for ignored files"),
        "unreadable": say("cannot be read"),
        "special": say("a pipe, socket or device"),
        "dependencies": say("dependencies or a build"),
        "too_many": say("too many files"),
        "repository": say("a git repository"),
    }
    return reasons[gap.kind]


def _describe_path(gap: Gap, say: Callable[..., str]) -> str:
    name = visible_name(gap.path)
    reason = _reason(gap, say)
    if gap.old is None:
        return say("{} was created ({})", name, reason)
    if gap.new is None:
        return say("{} was deleted ({})", name, reason)
    if _is_emptied(gap):
        return say("{} was emptied ({})", name, reason)
    return say("{} was changed ({})", name, reason)
