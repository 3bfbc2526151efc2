"""The agent's checklist, kept in view above the prompt."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rich.segment import Segment

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line
from gentui.tui.kit.draw.view import LinesView
from gentui_core.conversation.chat import Chat, ChatListener
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Item, ToolCall
from gentui_core.protocol.document import Version

if TYPE_CHECKING:
    # The first screen has no plan, so it does not wait for the contract's classes.
    from gentui_core.contract import Task


class PlanTracker(ChatListener):
    """Follows the state's `plan` or the last `todo_write`, whichever changed last."""

    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._conversation: Conversation | None = None
        self._tasks: list[Task] = []
        self._changed_in_turn = 0
        self._state_version: Version | None = None
        self._plan_in_state: Any = None
        self._last_call: ToolCall | None = None

    @property
    def tasks(self) -> list[Task]:
        """The tasks to show. A plan that is finished goes away with the next turn."""
        if self._conversation is None:
            return []
        finished = all(task.status == "completed" for task in self._tasks)
        if finished and self._conversation.turn > self._changed_in_turn:
            return []
        return self._tasks

    def changed(self, item: Item | None) -> None:
        assert self._chat.session is not None
        conversation = self._chat.session.conversation
        if conversation is not self._conversation:
            self._conversation = conversation
            self._tasks = []
            self._plan_in_state = None
        if conversation.state_document.version is not self._state_version:
            self._read_state(conversation)
        if isinstance(item, ToolCall) and item.name == "todo_write" and item.status in ("running", "done"):
            self._read_call(item, conversation)

    def _read_state(self, conversation: Conversation) -> None:
        self._state_version = conversation.state_document.version
        plan = conversation.state_document.read_member("plan")
        if plan is self._plan_in_state or plan == self._plan_in_state:
            return
        from gentui_core.contract import read_plan

        self._plan_in_state = plan
        self._tasks = read_plan(plan) if isinstance(plan, list) else []
        self._changed_in_turn = conversation.turn

    def _read_call(self, call: ToolCall, conversation: Conversation) -> None:
        from gentui_core.contract import read_todos

        if call is self._last_call:
            return
        self._last_call = call
        tasks = read_todos(call.args or {})
        if tasks is not None:
            self._tasks = tasks
            self._changed_in_turn = conversation.turn


class PlanView(LinesView):
    DEFAULT_CSS = "PlanView { padding: 0 2; }"

    def __init__(self, chat: Chat) -> None:
        super().__init__(id="plan")
        self._tracker = PlanTracker(chat)
        self._shown_tasks: list[Task] = []
        self.display = False
        chat.listen(self._tracker)

    def sync(self) -> None:
        tasks = self._tracker.tasks
        if tasks != self._shown_tasks:
            self._shown_tasks = tasks
            self.display = bool(tasks)
            self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        """Draw as many tasks as fit in a sixth of the screen, from the one before the first that is not done."""
        from gentui.tui.widgets.tasks import task_lines

        tasks = self._shown_tasks
        room = max(self.app.size.height // 6, 2)
        unfinished = [index for index, task in enumerate(tasks) if task.status != "completed"]
        current = unfinished[0] if unfinished else len(tasks)
        top = max(min(current - 1, len(tasks) - room), 0)
        note = f"{len(tasks) - len(unfinished)} of {len(tasks)} done"
        if len(tasks) > room:
            note += f" · showing {top + 1}–{top + room}"
        heading = [
            Segment("Plan", ink.secondary + BOLD),
            Segment(f" {note} ", ink.muted),
            Segment("─" * width, ink.faint),
        ]
        return [Line(heading), *task_lines(tasks[top : top + room], width, ink)]
