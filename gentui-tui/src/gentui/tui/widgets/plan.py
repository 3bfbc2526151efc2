"""A change of plan. The checklist itself stays in view above the prompt."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rich.segment import Segment

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line
from gentui.tui.widgets.generic import GenericCard
from gentui.tui.widgets.tasks import task_lines
from gentui_core.contract import Task, read_todos


class PlanCard(GenericCard):
    """Says how many of the tasks are done, and lists them when expanded."""

    _tasks: list[Task] | None = None

    def on_end(self, args: dict[str, Any]) -> None:
        self._tasks = read_todos(args)

    def title(self, width: int, ink: Ink) -> list[Segment]:
        if self._tasks is None:
            return super().title(width, ink)
        completed = [task for task in self._tasks if task.status == "completed"]
        return [Segment("Plan", BOLD), Segment(f" {len(completed)} of {len(self._tasks)} done", ink.muted)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        if self._tasks is None or self.call.status == "failed":
            return super().preview(width, ink)
        return []

    def whole(self, width: int, ink: Ink) -> Sequence[Line]:
        return [*task_lines(self._tasks or [], width, ink), *super().whole(width, ink)]
