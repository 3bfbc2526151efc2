"""A change of plan. The checklist itself stays in view above the prompt."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span
from gentui.tui.widgets.generic import GenericCard
from gentui_core.contract import Task, read_todos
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


class PlanCard(GenericCard):
    _tasks: list[Task] | None = None

    def on_end(self, args: dict[str, Any]) -> None:
        self._tasks = read_todos(args)

    def title(self, width: int, ink: Ink) -> list[Segment]:
        if self._tasks is None:
            return super().title(width, ink)
        done = sum(task.status == "completed" for task in self._tasks)
        return [Segment("Plan", BOLD), Segment(f" {done} of {len(self._tasks)} done", ink.muted)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        return super().preview(width, ink) if self._tasks is None or self.call.status == "failed" else []

    def whole(self, width: int, ink: Ink) -> Sequence[Line]:
        return [*task_lines(self._tasks or [], width, ink), *super().whole(width, ink)]
