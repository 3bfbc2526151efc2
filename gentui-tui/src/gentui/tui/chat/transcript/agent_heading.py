"""The top of a sub-agent's card: its name, its status and what it was asked."""

from __future__ import annotations

from collections.abc import Sequence

from rich.segment import Segment
from textual.widget import Widget

from gentui.reading.results.calls import heading_status
from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.bars import bar_style
from gentui.tui.chat.transcript.card import ToolCard
from gentui.tui.chat.transcript.views import Collapsible
from gentui.tui.kit.draw.data import status_mark
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, indent, plain, span, width_of
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.widgets.arguments import argument_lines, arguments_text
from gentui_core.conversation.entries import AgentHeading
from gentui_core.conversation.items import Item, Subagent, ToolCall
from gentui_core.text import one_line

_TASK_ROWS = 4
_LONGEST_NAME = 80


class AgentHeadingView(Collapsible[AgentHeading]):
    """Expanded, it shows all of the call's arguments."""

    @property
    def status(self) -> str:
        """The heading's status, unless the result says that it is an error, as an MCP tool's may."""
        return heading_status(self.item)

    def mark(self, ink: Ink) -> Segment:
        color = {"failed": ink.error, "waiting": ink.warning}.get(self.status, ink.secondary)
        return Segment("▾ " if self.expanded else "◈ ", color)

    def gutter_for(self, y: int, ink: Ink) -> Segment:
        return self.mark(ink) if y == 0 else Segment("│ ", bar_style(self))

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        heading = self.item
        status = status_segments(self, self.status, heading.seconds, ink)
        lines = [Line([*clip(self._names(ink), width - width_of(status)), *status])]
        if heading.agent is not None and heading.agent.description:
            lines += self.brief(heading.agent.description, width, ink)
        if heading.call is not None:
            lines += self._task_lines(heading.call, width, ink)
        return lines

    def brief(self, text: str, width: int, ink: Ink) -> list[Line]:
        """Draw a text that is cut to a few rows until the heading is expanded."""
        if not self.expanded:
            text = text[: (_TASK_ROWS + 2) * (width + 1)]
        return self._cut_short(plain(text.strip(), width, ink.muted), ink)

    def _cut_short(self, lines: list[Line], ink: Ink) -> list[Line]:
        if self.expanded or len(lines) <= _TASK_ROWS:
            return lines
        note = Line([Segment("… " + app_of(self).say("click or enter to expand"), ink.muted)])
        return [*lines[: _TASK_ROWS - 1], note]

    def _names(self, ink: Ink) -> list[Segment]:
        """Draw the sub-agent's name and, if the tool has another, that too."""
        heading = self.item
        names = [span(one_line(app_of(self).translate(heading.name), _LONGEST_NAME), ink.secondary + BOLD)]
        if heading.call is not None and heading.call.name != heading.name:
            tool = one_line(heading.call.name, _LONGEST_NAME)
            names.append(span("  " + app_of(self).say("via {}", tool), ink.muted))
        return names

    def _task_lines(self, call: ToolCall, width: int, ink: Ink) -> list[Line]:
        """Draw the arguments. Collapsed, a single text goes without its name, as the message that it is."""
        args = call.args
        inner = width - 2
        values = list((args or {}).values())
        if args == {}:
            return []
        if len(values) == 1 and isinstance(values[0], str) and not self.expanded:
            lines = self.brief(values[0], inner, ink)
        else:
            lines = self._cut_short(argument_lines(arguments_text(call), inner, ink), ink)
        return indent(lines, Segment("❯ ", ink.muted))


class OwnWidgetCard(ToolCard):
    """The card of a tool that has a widget of its own. If the tool runs a sub-agent, this serves as the heading.

    The widget is kept, and goes on showing the call's question and its result, since we cannot take it apart.
    """

    def __init__(self, call: ToolCall, settings: ViewSettings) -> None:
        super().__init__(call, settings)
        self._heading: AgentHeading | None = None
        self._heading_revision = -1
        self._agent_view: LinesView | None = None

    def take_over(self, entry: Item) -> bool:
        if isinstance(entry, AgentHeading):
            self._heading = entry
        return self._heading is entry

    def on_mount(self) -> None:
        self.call_later(self._sync_agent)

    def sync(self) -> None:
        super().sync()
        self._sync_agent()

    def _sync_agent(self) -> None:
        if self._heading is None or self._heading.revision == self._heading_revision or not self.is_mounted:
            return
        self._heading_revision = self._heading.revision
        if self._agent_view is None or self._agent_view.parent is not self:
            self._agent_view = LinesView(self._draw_agent)
            self.mount(self._agent_view)
        else:
            self._agent_view.redraw()

    def _draw_agent(self, width: int, ink: Ink) -> list[Line]:
        agent = self._heading.agent if self._heading else None
        if agent is None:
            return []
        description = plain(agent.description, width - 2, ink.muted) if agent.description else []
        return [agent_line(self, agent, width, ink), *indent(description, Segment("  "))]


def agent_line(widget: Widget, agent: Subagent, width: int, ink: Ink) -> Line:
    """Draw a sub-agent's mark, name and status, for a card whose first row is that of the tool."""
    seconds = None if agent.ended is None else agent.ended - agent.started
    name = span(one_line(app_of(widget).translate(agent.name), _LONGEST_NAME), ink.secondary + BOLD)
    status = status_segments(widget, agent.status, seconds, ink)
    return Line(clip([Segment("◈ ", ink.secondary), name, *status], width))


def status_segments(widget: Widget, status: str, seconds: float | None, ink: Ink) -> list[Segment]:
    words = ""
    if status != "done":
        words = " " + app_of(widget).say("writing" if status == "streaming" else status)
    if seconds is not None:
        words += f" {app_of(widget).duration(seconds)}"
    return [Segment("  "), status_mark(status, ink), Segment(words, ink.muted)]
