"""Chooses the items of the transcript that uv-agent shows in its own way."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from rich.segment import Segment
from textual.widget import Widget

from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.agent_heading import AgentHeadingView, agent_line
from gentui.tui.chat.transcript.agent_result import ResultBody, ResultCard
from gentui.tui.chat.transcript.card import ToolCard
from gentui.tui.chat.transcript.views import NoticeView
from gentui.tui.kit.draw.data import status_mark
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, clip, indent, plain, width_of
from gentui.tui.kit.draw.view import app_of
from gentui.tui.widgets.arguments import argument_lines, arguments_text
from gentui.tui.widgets.generic import GenericCard
from gentui_core.conversation.entries import AgentHeading, AgentResult
from gentui_core.conversation.items import Item, Message, Notice, ToolCall
from uv_agent.engine.tool import RUN_PYTHON
from uv_agent.threads.views import CHANGES_ACTIVITY
from uv_agent.tui.call_result import result_of
from uv_agent.tui.changes_card import ChangesCard
from uv_agent.tui.run_card import AgentHost, RunCard, ending_of, title_of
from uv_agent.tui.script_runs import script_seconds


class StoppedNotice(NoticeView):
    """Says "Stopped." where core says that a backend cancelled the run. Only the user's stop makes the engine do so."""

    def words(self) -> str:
        return app_of(self).say("Stopped.")


class RunHeading(AgentHeadingView):
    """The top of the card of a script that asks other agents. Their work follows, and then its RunResult."""

    @property
    def status(self) -> str:
        assert self.item.call is not None
        return ending_of(self.item.call, app_of(self).say).status

    def mark(self, ink: Ink) -> Segment:
        color = {"failed": ink.error, "waiting": ink.warning}.get(self.status, ink.primary)
        return Segment("▾ " if self.expanded else "◆ ", color)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        heading = self.item
        call = heading.call
        assert call is not None
        status, words = ending_of(call, app_of(self).say)
        seconds = script_seconds(cast(AgentHost, self.app).agent.runs, call)
        if seconds is not None:
            words += f" · {app_of(self).duration(seconds)}"
        ending = [Segment("  "), status_mark(status, ink), Segment(f" {words}", ink.muted)]
        title = title_of(call, ink, script_is_shown=False)
        lines = [Line([*clip(title, width - width_of(ending)), *ending])]
        if self.expanded:
            lines += argument_lines(arguments_text(call), width, ink)
        if heading.agent is not None:
            lines.append(agent_line(self, heading.agent, width, ink))
            lines += indent(self.brief(heading.agent.description, width - 2, ink), Segment("  "))
        return lines


class RunResult(ResultBody, RunCard):
    def result_lines(self, width: int, ink: Ink) -> Sequence[Line]:
        return self.whole(width, ink) if self.state.expanded else self.preview(width, ink)


class UnknownToolCard(GenericCard):
    """The card of a call to a tool that is not there. Its result can only be the engine's error."""

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        result = result_of(self.call)
        if "error" not in result:
            return super().preview(width, ink)
        bar = Segment("│ ", ink.faint)
        return indent(plain(app_of(self).translate(result["error"]), width - 2, ink.error), bar, bar)


def view_for(item: Item, settings: ViewSettings) -> Widget | None:
    """Make our own widget for an item, or return None to leave it to the usual one."""
    if isinstance(item, ToolCall):
        return ToolCard(item, settings, widget=RunCard if item.name == RUN_PYTHON.name else UnknownToolCard)
    if isinstance(item, AgentHeading | AgentResult) and item.call is not None and item.call.name == RUN_PYTHON.name:
        if isinstance(item, AgentHeading):
            return RunHeading(item, settings, classes="subagent")
        return ResultCard(item, settings, RunResult)
    if isinstance(item, Message) and item.fields.get("activityType") == CHANGES_ACTIVITY:
        return ChangesCard(item, settings, classes="changes")
    if isinstance(item, Notice) and item.kind == "cancelled":
        return StoppedNotice(item, settings, classes="notice info")
    return None
