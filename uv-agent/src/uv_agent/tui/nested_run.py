"""The two ends of the card of a script that asks other agents. Their work stands between them."""

from __future__ import annotations

from collections.abc import Sequence

from rich.segment import Segment

from gentui.tui.chat.transcript.agent_heading import AgentHeadingView, agent_line
from gentui.tui.chat.transcript.agent_result import ResultBody
from gentui.tui.kit.draw.data import data_lines, status_mark
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, indent, span, width_of
from gentui.tui.kit.draw.view import app_of
from gentui_core.text import duration
from uv_agent.tui.run_card import RunCard, ending_of, summary_of


class RunHeading(AgentHeadingView):
    def mark(self, ink: Ink) -> Segment:
        color = {"failed": ink.error, "waiting": ink.warning}.get(self.item.status, ink.primary)
        return Segment("▾ " if self.expanded else "◆ ", color)

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        heading = self.item
        call = heading.call
        assert call is not None
        status, words = ending_of(call, app_of(self).say)
        if heading.seconds is not None:
            words += f" · {duration(heading.seconds)}"
        ending = [Segment("  "), status_mark(status, ink), Segment(f" {words}", ink.muted)]
        title = [Segment("python", BOLD), span(f"  {summary_of(call)}", ink.muted)]
        lines = [Line([*clip(title, width - width_of(ending)), *ending])]
        if self.expanded:
            lines += data_lines(call.args or call.arguments, width, ink)
        if heading.agent is not None:
            lines.append(agent_line(self, heading.agent, width, ink))
            lines += indent(self.brief(heading.agent.description, width - 2, ink), Segment("  "))
        return lines


class RunResult(ResultBody, RunCard):
    def result_lines(self, width: int, ink: Ink) -> Sequence[Line]:
        return self.whole(width, ink) if self.state.expanded else self.preview(width, ink)
