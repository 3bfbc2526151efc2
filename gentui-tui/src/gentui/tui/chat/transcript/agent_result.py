"""The end of a sub-agent's card: what came of the work above it."""

from __future__ import annotations

from collections.abc import Sequence

from rich.segment import Segment

from gentui.tui.chat.settings import ViewSettings
from gentui.tui.chat.transcript.bars import bar_style
from gentui.tui.chat.transcript.card import ToolCard
from gentui.tui.chat.transcript.views import Collapsible
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, indent, plain
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.widgets.generic import GenericCard
from gentui_core.conversation.entries import AgentResult
from gentui_core.conversation.items import Question


class AgentResultView(Collapsible[AgentResult]):
    """Shows what a sub-agent itself returned, or why it failed, where there is no call's result to go with it."""

    def mark(self, ink: Ink) -> Segment:
        return Segment("└ ", bar_style(self))

    def body(self, width: int, ink: Ink) -> Sequence[Line]:
        return self.shortened(_agent_lines(self.item, width, ink, app_of(self)), ink)


class ResultBody(GenericCard):
    """Draws a card's result alone. The name, the status and the arguments are in the heading above the work."""

    @property
    def entry(self) -> AgentResult:
        assert isinstance(self.parent, ResultCard)
        return self.parent.entry

    def result_lines(self, width: int, ink: Ink) -> Sequence[Line]:
        if self.entry.repeats_reply and not self.state.expanded:
            return [Line([Segment("└ "), Segment(app_of(self).say("returned its last reply"), ink.muted)], margin=2)]
        return self.outcome(width, ink, whole=self.state.expanded)

    def draw_card(self, width: int, ink: Ink) -> Sequence[Line]:
        style = bar_style(self)
        lines = [_with_bar_style(line, self) for line in self.result_lines(width, ink)]
        own = _agent_lines(self.entry, width - 2, ink, app_of(self))
        first_mark, other_marks = ("├ ", "│ ") if lines else ("└ ", "  ")
        own = indent(own, Segment(first_mark, style), Segment(other_marks, style))
        return [*own, *lines, *indent(self._traceback_lines(width - 2, ink), Segment("  "))]

    def _traceback_lines(self, width: int, ink: Ink) -> list[Line]:
        if not self.call.traceback:
            return []
        if self.state.expanded:
            return plain(self.call.traceback, width, ink.muted)
        return [Line([Segment(app_of(self).say("… click or enter for the traceback"), ink.muted)])]


class ResultCard(ToolCard):
    """Shows the result of a call that ran a sub-agent, with the keys and the files of any card."""

    def __init__(self, entry: AgentResult, settings: ViewSettings, body: type[ResultBody] = ResultBody) -> None:
        assert entry.call is not None
        super().__init__(entry.call, settings, widget=body)
        self.entry = entry
        self._entry_revision = entry.revision

    def allow_focus(self) -> bool:
        # While the call runs, there may be nothing to draw.
        return self.size.height > 0

    def sync(self) -> None:
        super().sync()
        if self._entry_revision != self.entry.revision:
            self._entry_revision = self.entry.revision
            for view in self.query(LinesView):
                view.redraw()

    def _question_for_panel(self) -> Question | None:
        """A question about the call is an entry of its own."""
        return None


def _agent_lines(entry: AgentResult, width: int, ink: Ink, app: SafeApp) -> list[Line]:
    text = entry.agent_text
    if not text:
        return []
    if entry.heading.status == "failed":
        return plain(app.translate(text), width, ink.error)
    return plain(text, width, ink.muted)


def _with_bar_style(line: Line, widget: GenericCard) -> Line:
    """Give the bar at the start of a row the colour of the one beside the work."""
    if not line.segments or line.segments[0].text not in ("│ ", "└ "):
        return line
    first, *rest = line.segments
    return line._replace(segments=(Segment(first.text, bar_style(widget)), *rest))
