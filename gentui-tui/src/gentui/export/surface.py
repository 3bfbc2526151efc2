"""What an export shows of a surface, for either format to draw. It is slow, so call it off the event loop."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from gentui.a2ui import require_library
from gentui.a2ui.nodes import Node
from gentui.export.cards import Code, Part, Remark
from gentui.export.entries import SurfaceCopy
from gentui_core.errors import UsageError
from gentui_core.text import count, one_line

_PROBLEMS_LISTED = 20


@dataclass(frozen=True)
class Reading:
    root: Node | None = None
    parts: list[Part] = field(default_factory=list)
    """What stands in the place of a surface that is not drawn."""
    problems: list[str] = field(default_factory=list)


def read_surface(surface: SurfaceCopy) -> Reading:
    if surface.deleted:
        return Reading(parts=[Remark("The agent removed this surface.")])
    try:
        require_library()
    except UsageError as error:
        return _as_json(surface, f"{error.title}. {error.fix}")
    from gentui.a2ui.tree import tree_of

    try:
        tree = tree_of(surface.messages)
    except Exception as error:
        # One surface that the library cannot take must not cost the whole export.
        return _as_json(surface, f"It cannot be drawn: {one_line(f'{type(error).__name__}: {error}')}")
    problems = [problem.text for problem in tree.problems if problem.kind != "incomplete" or not surface.building]
    if len(problems) > _PROBLEMS_LISTED:
        problems[_PROBLEMS_LISTED:] = [f"… and {count(len(problems) - _PROBLEMS_LISTED, 'more problem')}."]
    return Reading(tree.root, problems=problems)


def _as_json(surface: SurfaceCopy, reason: str) -> Reading:
    messages = json.dumps(surface.messages, indent=2, ensure_ascii=False)
    return Reading(parts=[Remark(reason), Code("Messages", messages, "json")])
