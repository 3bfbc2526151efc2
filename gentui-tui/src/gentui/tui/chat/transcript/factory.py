"""Chooses the widget that shows each entry of a conversation."""

from __future__ import annotations

from textual.widget import Widget

from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript import views
from gentui.tui.chat.transcript.activity import ActivityView
from gentui.tui.chat.transcript.agent_heading import AgentHeadingView, OwnWidgetCard
from gentui.tui.chat.transcript.agent_result import AgentResultView, ResultCard
from gentui.tui.chat.transcript.card import ToolCard
from gentui.tui.chat.transcript.own_widget import has_own_widget
from gentui_core.conversation.entries import AgentHeading, AgentResult, QuickSteps, Surface
from gentui_core.conversation.items import Item, Message, Notice, Question, Step, ToolCall


def view_for(item: Item, settings: ViewSettings) -> Widget:
    """Make the widget for an entry. It has a `sync()` that brings it up to date with that entry."""
    if isinstance(item, Message):
        return _message_view(item, settings)
    if isinstance(item, ToolCall):
        return OwnWidgetCard(item, settings) if has_own_widget(item) else ToolCard(item, settings)
    if isinstance(item, Question):
        from gentui.tui.chat.questions.panel import QuestionCard

        return QuestionCard(item, settings)
    if isinstance(item, Surface):
        from gentui.tui.widgets.a2ui.view import SurfaceView

        return SurfaceView(item, settings.of(item))
    if isinstance(item, Step):
        return views.StepView(item, settings, classes="step")
    if isinstance(item, QuickSteps):
        return views.QuickStepsView(item, settings, classes="step")
    if isinstance(item, AgentHeading):
        return _heading_view(item, settings)
    if isinstance(item, AgentResult):
        if item.call is None or has_own_widget(item.call):
            return AgentResultView(item, settings, classes="subagent")
        return ResultCard(item, settings)
    assert isinstance(item, Notice)
    return views.NoticeView(item, settings, classes=f"notice {item.level}")


def _heading_view(heading: AgentHeading, settings: ViewSettings) -> Widget:
    if heading.call is None or not has_own_widget(heading.call):
        return AgentHeadingView(heading, settings, classes="subagent")
    card = OwnWidgetCard(heading.call, settings)
    card.take_over(heading)
    return card


def _message_view(message: Message, settings: ViewSettings) -> Widget:
    if message.action is not None:
        return views.ActionView(message, settings, classes="user")
    if message.role == "user":
        return views.UserView(message, settings, classes="user")
    if message.role == "assistant":
        return views.AssistantView(message, settings, classes="assistant")
    if message.role == "reasoning":
        return views.ThoughtView(message, settings, classes="thinking")
    if message.role == "activity":
        return ActivityView(message, settings, classes="activity")
    return views.InstructionView(message, settings, classes="system")
