"""Chooses the items of the transcript that uv-agent shows in its own way."""

from __future__ import annotations

from textual.widget import Widget

from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.agent_result import ResultCard
from gentui.tui.chat.transcript.card import ToolCard
from gentui.tui.chat.transcript.views import NoticeView
from gentui.tui.kit.draw.view import app_of
from gentui_core.conversation.entries import AgentHeading, AgentResult
from gentui_core.conversation.items import Item, Message, Notice, ToolCall
from uv_agent.engine.tool import RUN_PYTHON
from uv_agent.threads.views import CHANGES_ACTIVITY
from uv_agent.tui.changes_card import ChangesCard
from uv_agent.tui.nested_run import RunHeading, RunResult
from uv_agent.tui.run_card import RunCard


class StoppedNotice(NoticeView):
    """Says "Stopped." where core says that a backend cancelled the run. Only the user's stop makes the engine do so."""

    def words(self) -> str:
        return app_of(self).say("Stopped.")


def view_for(item: Item, settings: ViewSettings) -> Widget | None:
    """Make our own widget for an item, or return None to leave it to the usual one."""
    if isinstance(item, ToolCall) and item.name == RUN_PYTHON.name:
        return ToolCard(item, settings, widget=RunCard)
    if isinstance(item, AgentHeading | AgentResult) and item.call is not None and item.call.name == RUN_PYTHON.name:
        if isinstance(item, AgentHeading):
            return RunHeading(item, settings, classes="subagent")
        return ResultCard(item, settings, RunResult)
    if isinstance(item, Message) and item.fields.get("activityType") == CHANGES_ACTIVITY:
        return ChangesCard(item, settings, classes="changes")
    if isinstance(item, Notice) and item.kind == "cancelled":
        return StoppedNotice(item, settings, classes="notice info")
    return None
