"""The card for any tool call, on which the built-in widgets are built too."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from rich.segment import Segment
from rich.style import Style
from textual.app import ComposeResult

from gentui.reading.results.calls import sent_text, text_to_read
from gentui.reading.results.outline import Path
from gentui.tui.kit.draw.data import status_mark
from gentui.tui.kit.draw.deferred import Deferred, drawing_note
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lazy import indented, joined
from gentui.tui.kit.draw.lines import Line, clip, indent, plain, span, width_of
from gentui.tui.kit.draw.long_text import LONGEST_AT_ONCE, SURELY_SLOW, LongText
from gentui.tui.kit.draw.terminal import terminal_excerpt
from gentui.tui.kit.draw.view import app_of
from gentui.tui.widgets.arguments import argument_lines, arguments_summary, arguments_text, streaming_lines
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.results.display import ResultDisplay
from gentui.tui.widgets.results.pen import Pen
from gentui.tui.widgets.results.preview import TEXT_ROWS
from gentui.tui.widgets.results.view import CardView
from gentui.tui.widgets.state import ViewState
from gentui_core.a2ui.sources import RENDER_TOOL
from gentui_core.conversation.items import ToolCall
from gentui_core.files.contents import contents_of
from gentui_core.text import one_line

_OUTPUT_CUT = "… earlier output is not kept here"


class GenericCard(ToolWidget):
    """Draws a heading, and under it a preview of the call, or all of it when expanded.

    Subclasses change `title` and `preview`.
    """

    def __init__(self, call_id: str = "", tool_name: str = "", **widget: Any) -> None:
        super().__init__(call_id, tool_name, **widget)
        self.state = ViewState()
        self.view = CardView(self._draw_view, lambda: self.state, self._reveal)
        self.heading_only = False
        """Whether a plugin's widget draws the call, so that this card leaves out its preview."""
        self.surface_note: str | None = None
        """What stands for the preview if the call has brought a surface, which is drawn apart from the card."""
        self._result_display: ResultDisplay | None = None
        self._result_revision = -1
        self._arguments: Deferred[list[Line]] = Deferred(self.view)
        self._outputs: defaultdict[str, LongText] = defaultdict(partial(LongText, self.view))

    @property
    def call(self) -> ToolCall:
        assert self._call is not None
        return self._call

    @property
    def asking(self) -> bool:
        """Whether a question about the call awaits its answer. Meanwhile, its panel shows the arguments."""
        question = self.call.question
        return question is not None and question.open and question.answer is None

    @property
    def status(self) -> str:
        """The status that the heading shows. A subclass may read it from the result."""
        display = self._displayed_result() if self.call.status == "done" else None
        if display is None or not display.may_be_an_error:
            return self.call.status
        result = display.result
        if result is None:
            return "running"
        return "failed" if result.is_error else self.call.status

    @property
    def raw_text(self) -> str | None:
        """The result as it was sent or, until there is one, what the tool has printed. None if there is neither."""
        display = self._displayed_result()
        return None if display is None else display.sent

    def compose(self) -> ComposeResult:
        yield self.view

    def title(self, width: int, ink: Ink) -> list[Segment]:
        """Draw the part of the heading between its mark and the status."""
        name = span(one_line(self.call.name, 80) or app_of(self).say("unknown tool"), BOLD)
        if self.asking or self.state.expanded or (self.surface_note is not None and self.call.name == RENDER_TOOL):
            return [name]
        return [name, span(f"({arguments_summary(self.call, width)})", ink.muted)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        """Draw what is under the heading while the card is collapsed."""
        call = self.call
        if call.status == "streaming" and len(call.arguments) > width // 2:
            return streaming_lines(call, width, ink, app_of(self).translate)
        lines = self.outcome(width, ink)
        if self.asking:
            return lines
        heading_width = width_of(self.title(width, ink)) + width_of(self.status_segments(ink))
        if heading_width > width:
            note = app_of(self).say("… arguments shortened · click or enter to expand")
            return [*lines, Line([Segment(note, ink.muted)])]
        return lines

    def outcome(self, width: int, ink: Ink, *, whole: bool = False) -> Sequence[Line]:
        """Draw the result, or until there is one, what the tool has printed. Only `whole` draws all of it."""
        call = self.call
        display = self._displayed_result()
        if display is None:
            return []
        if not whole and _result_is_our_answer(call):
            # The question's panel already shows it.
            return []

        inner = width - 2
        if call.result is None:
            lines = self._live_output_lines(inner, ink, whole=whole)
        elif not display.text and contents_of(call).files:
            # They have rows of their own, under the card.
            return []
        elif whole:
            return self.view.take_tree(display.rows(inner, self._pen(ink)), ink)
        else:
            lines = display.preview(inner, self._pen(ink))
        return indent(lines, Segment("└ ", ink.faint))

    def whole(self, width: int, ink: Ink) -> Sequence[Line]:
        """Draw what is under the heading while the card is expanded: all the arguments, and all the result."""
        arguments = [] if self.asking else self._argument_lines(width, ink)
        return joined(arguments, self.outcome(width, ink, whole=True))

    def output_lines(self, name: str, text: str, width: int, ink: Ink, style: Style | None = None) -> Sequence[Line]:
        """Draw all of a program's output, of any size. `name` tells it from any other on this card."""
        return self._outputs[name].terminal(text, width, ink, style)

    def draw_card(self, width: int, ink: Ink) -> Sequence[Line]:
        inner = width - 2
        heading = self._card_heading(inner, ink)
        parts = [self._card_body(inner, ink)]
        if self.call.status == "stopped" and _may_have_run(self.call):
            parts.append(plain(app_of(self).say("No result came, but it may have run."), inner, ink.warning))
        if error := _error_beside_the_result(self.call):
            parts.append(self._error_lines(error, inner, ink))
        if self.state.failure:
            parts.append(plain(app_of(self).translate(self.state.failure), inner, ink.warning))
        return joined([heading], indented(joined(*parts), Segment("  ")))

    def _argument_lines(self, width: int, ink: Ink) -> Sequence[Line]:
        text = arguments_text(self.call)
        draw = partial(argument_lines, text, width, ink)
        is_short = len(text) <= LONGEST_AT_ONCE
        lines = self._arguments.get((text, width, ink), draw, is_quick=is_short, is_slow=len(text) > SURELY_SLOW)
        return [drawing_note(self.view, ink)] if lines is None else lines

    def _draw_view(self, width: int, ink: Ink) -> Sequence[Line]:
        """Draw the card, or in place of any subclass's drawing, the raw result."""
        display = self._displayed_result() if self.state.raw else None
        if display is None:
            self.state.raw = False
            return self.draw_card(width, ink)
        app = app_of(self)
        inner = width - 2
        what = app.say("raw output" if self.call.result is None else "raw result")
        size = app.count(len(display.sent), "{} character", "{} characters")
        body = plain(f"{what} · {size}", inner, ink.muted)
        if self.call.result is None and self.call.output_cut:
            body += plain(app.say(_OUTPUT_CUT), inner, ink.muted)
        if display.sent:
            body += self.view.take_tree(display.rows(inner - 2, self._pen(ink)), ink)
        return [self._card_heading(inner, ink), *indent(body, Segment("  "))]

    def _displayed_result(self) -> ResultDisplay | None:
        """Return what draws the result, or the output so far. It is kept for as long as its text is the same."""
        call = self.call
        if call.revision == self._result_revision:
            return self._result_display
        self._result_revision = call.revision
        sent = sent_text(call)
        if sent is None:
            self._result_display = ResultDisplay("", call.output, self.state, self.view) if call.output else None
            return self._result_display
        text = text_to_read(call)
        kept = self._result_display
        if kept is None or (kept.text, kept.sent) != (text, sent):
            self._result_display = ResultDisplay(text, sent, self.state, self.view)
        return self._result_display

    def _pen(self, ink: Ink) -> Pen:
        return Pen(app_of(self), ink, failed=self.status == "failed")

    def _reveal(self, text: str) -> Path | None:
        display = self._displayed_result()
        if display is None:
            return None
        return display.reveal(re.compile(re.escape(text), re.IGNORECASE), has_tree=bool(self.view.tree_rows))

    def _live_output_lines(self, width: int, ink: Ink, *, whole: bool) -> Sequence[Line]:
        """Draw what a tool has printed so far, or only the end of it."""
        call = self.call
        if not whole:
            return terminal_excerpt(call.output, TEXT_ROWS, width, ink, tail=True, translate=app_of(self).translate)
        note = plain(app_of(self).say(_OUTPUT_CUT), width, ink.muted) if call.output_cut else []
        return joined(note, self.output_lines("live", call.output, width, ink))

    def _error_lines(self, error: str, width: int, ink: Ink) -> Sequence[Line]:
        if self.state.expanded:
            return self.output_lines("error", error, width, ink, ink.error)
        return terminal_excerpt(error, TEXT_ROWS, width, ink, ink.error, tail=True, translate=app_of(self).translate)

    def _card_heading(self, width: int, ink: Ink) -> Line:
        """Draw a mark, and after it the title and the status within `width`."""
        color = {"failed": ink.error, "waiting": ink.warning}.get(self.status, ink.primary)
        mark = Segment("▾ " if self.state.expanded or self.state.raw else "◆ ", color)
        status = self.status_segments(ink)
        title = clip(self.title(width, ink), width - width_of(status))
        return Line([mark, *title, *status], margin=len(mark.text))

    def _card_body(self, width: int, ink: Ink) -> Sequence[Line]:
        traceback = self.call.traceback
        if self.state.expanded:
            whole = self.whole(width, ink)
            if traceback:
                return joined(whole, self.output_lines("traceback", traceback, width, ink, ink.muted))
            return whole
        lines: Sequence[Line] = []
        if not self.heading_only and self.surface_note is None:
            lines = self.preview(width, ink)
        elif self.status == "failed":
            lines = self.outcome(width, ink)
        elif self.surface_note:
            lines = plain(self.surface_note, width, ink.muted)
        if traceback:
            return [*lines, Line([Segment(app_of(self).say("… click or enter for the traceback"), ink.muted)])]
        return lines

    def status_segments(self, ink: Ink) -> list[Segment]:
        """Draw the end of the heading: the status, and how long a finished call took."""
        call = self.call
        status = self.status
        words = app_of(self).say("writing" if status == "streaming" else status)
        if call.ended and call.status in ("done", "failed"):
            words += f" {app_of(self).duration(call.ended - call.started)}"
        return [Segment("  "), status_mark(status, ink), Segment(f" {words}", ink.muted)]


def _result_is_our_answer(call: ToolCall) -> bool:
    """Whether the call itself was a question, and the user's answer went as its result."""
    if call.question is None or call.result is None:
        return False
    return call.result.local and call.question.interrupt is None


def _error_beside_the_result(call: ToolCall) -> str:
    """Return the `error` of a tool message that has other content too, unless that says the same."""
    error: str = call.result.fields.get("error", "") if call.result else ""
    return "" if error in (call.result_text or "") else error


def _may_have_run(call: ToolCall) -> bool:
    """Whether the backend could have run a call that was stopped: it was whole, and not waiting for an answer."""
    if call.args is None:
        return False
    question = call.question
    return question is None or question.refused or question.answer is not None
