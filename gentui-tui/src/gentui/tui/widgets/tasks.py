"""Draws the tasks of a plan."""

from __future__ import annotations

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span
from gentui_core.contract import Task
from gentui_core.text import one_line

_STRUCK_OUT = Style(strike=True)


def task_lines(tasks: Sequence[Task], width: int, ink: Ink) -> list[Line]:
    """Draw each task on one row, after a mark for its status."""
    lines = []
    for task in tasks:
        mark, text_style = _mark_and_style(task.status, ink)
        text = span(one_line(task.content, width), text_style)
        lines.append(Line(clip([mark, text], width)))
    return lines


def _mark_and_style(status: str, ink: Ink) -> tuple[Segment, Style | None]:
    """Return the mark for a status, and the style of the task's text. An unknown status is spelled out."""
    if status == "completed":
        return Segment("✓ ", ink.success), ink.muted + _STRUCK_OUT
    if status == "in_progress":
        return Segment("▸ ", ink.primary), BOLD
    if status == "pending":
        return Segment("○ ", ink.muted), None
    return span(f"{one_line(status, 20)}: ", ink.warning), None
