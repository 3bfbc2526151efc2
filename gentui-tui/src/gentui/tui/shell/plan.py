"""The agent's checklist, kept in view above the prompt."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rich.segment import Segment

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.widgets.plan import task_lines
from gentui_core.contract import Task, read_plan, read_todos
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Item, ToolCall


class PlanView(LinesView):
    """Shows the state's `plan` or the last `todo_write`, whichever changed last."""

    DEFAULT_CSS = "PlanView { padding: 0 2; }"

    def __init__(self) -> None:
        super().__init__(id="plan")
        self._conversation: Conversation | None = None
        self._tasks: list[Task] = []
        self._turn = 0
        self._state_revision = 0
        self._in_state: Any = None
        self._call: ToolCall | None = None
        self._painted: object = None

    def track(self, conversation: Conversation, item: Item | None) -> None:
        if conversation is not self._conversation:
            self._conversation, self._tasks, self._in_state, self._state_revision = conversation, [], None, 0
        if conversation.state_revision != self._state_revision:
            self._state_revision = conversation.state_revision
            plan = conversation.state.get("plan") if isinstance(conversation.state, dict) else None
            if plan != self._in_state:
                self._in_state, self._turn = plan, conversation.turn
                self._tasks = read_plan(plan) if isinstance(plan, list) else []
        if isinstance(item, ToolCall) and item.name == "todo_write" and item.status in ("running", "done"):
            tasks = None if self._call is item else read_todos(item.args or {})
            self._call = item
            if tasks is not None:
                self._tasks, self._turn = tasks, conversation.turn

    def sync(self) -> None:
        finished = all(task.status == "completed" for task in self._tasks)
        stale = finished and self._conversation is not None and self._conversation.turn > self._turn
        if (tasks := [] if stale else self._tasks) != self._painted:
            self._painted = tasks
            self.display = bool(tasks)
            self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        tasks, room = self._tasks, max(self.app.size.height // 6, 2)
        current = next((index for index, task in enumerate(tasks) if task.status != "completed"), len(tasks))
        top = max(min(current - 1, len(tasks) - room), 0)
        done = sum(task.status == "completed" for task in tasks)
        note = f" {done} of {len(tasks)} done" + f" · showing {top + 1}–{top + room} " * (len(tasks) > room)
        heading = [
            Segment("Plan", ink.secondary + BOLD),
            Segment(f"{note.rstrip()} ", ink.muted),
            Segment("─" * width, ink.faint),
        ]
        return [Line(heading), *task_lines(tasks[top : top + room], width, ink)]
