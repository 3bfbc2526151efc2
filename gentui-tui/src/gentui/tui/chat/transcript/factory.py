"""Which widget shows which item."""

from __future__ import annotations

from textual.widget import Widget

from gentui.tui.chat.questions.panel import QuestionCard
from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript import views
from gentui.tui.chat.transcript.card import ToolCard
from gentui_core.approvals.question import Question
from gentui_core.conversation.items import Item, Message, Notice, Step, Subagent, ToolCall

_BY_ROLE: dict[str, tuple[type[views.ItemView[Message]], str]] = {
    "user": (views.UserView, "user"),
    "assistant": (views.AssistantView, "assistant"),
    "reasoning": (views.ThoughtView, "thinking"),
    "activity": (views.ActivityView, "activity"),
}


def view_for(item: Item, settings: ViewSettings) -> Widget:
    """A widget with a `sync()` that brings it up to date with its item."""
    if isinstance(item, Message):
        view, classes = _BY_ROLE.get(item.role, (views.InstructionView, "system"))
        return view(item, settings, classes)
    if isinstance(item, ToolCall):
        return ToolCard(item, settings)
    if isinstance(item, Question):
        return QuestionCard(item, settings)
    if isinstance(item, Step):
        return views.StepView(item, settings, "step")
    if isinstance(item, Subagent):
        return views.SubagentView(item, settings, "subagent")
    assert isinstance(item, Notice)
    return views.NoticeView(item, settings, f"notice {item.level}")
