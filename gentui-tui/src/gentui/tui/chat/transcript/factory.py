"""Chooses the widget that shows each item."""

from __future__ import annotations

from textual.widget import Widget

from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript import views
from gentui.tui.chat.transcript.card import ToolCard
from gentui_core.conversation.items import Item, Message, Notice, Question, Step, Subagent, ToolCall


def view_for(item: Item, settings: ViewSettings) -> Widget:
    """Make the widget for an item. It has a `sync()` that brings it up to date with that item."""
    if isinstance(item, Message):
        return _message_view(item, settings)
    if isinstance(item, ToolCall):
        return ToolCard(item, settings)
    if isinstance(item, Question):
        from gentui.tui.chat.questions.panel import QuestionCard

        return QuestionCard(item, settings)
    if isinstance(item, Step):
        return views.StepView(item, settings, classes="step")
    if isinstance(item, Subagent):
        return views.SubagentView(item, settings, classes="subagent")
    assert isinstance(item, Notice)
    return views.NoticeView(item, settings, classes=f"notice {item.level}")


def _message_view(message: Message, settings: ViewSettings) -> Widget:
    if message.role == "user":
        return views.UserView(message, settings, classes="user")
    if message.role == "assistant":
        return views.AssistantView(message, settings, classes="assistant")
    if message.role == "reasoning":
        return views.ThoughtView(message, settings, classes="thinking")
    if message.role == "activity":
        return views.ActivityView(message, settings, classes="activity")
    return views.InstructionView(message, settings, classes="system")
