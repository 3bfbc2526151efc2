"""Draws the tasks of a plan."""

from __future__ import annotations

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span
from gentui_core.contract import Task
from gentui_core.text import one_line


def task_lines(tasks: Sequence[Task], width: int, ink: Ink) -> list[Line]:
    looks = {
        "completed": (Segment("✓ ", ink.success), ink.muted + Style(strike=True)),
        "in_progress": (Segment("▸ ", ink.primary), BOLD),
        "pending": (Segment("○ ", ink.muted), None),
    }
    lines = []
    for task in tasks:
        mark, style = looks.get(task.status, (span(f"{one_line(task.status, 20)}: ", ink.warning), None))
        lines.append(Line(clip([mark, span(one_line(task.content, width), style)], width)))
    return lines
