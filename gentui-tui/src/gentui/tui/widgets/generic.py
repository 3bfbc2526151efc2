"""The card for any tool call, on which the built-in widgets are built too."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from rich.segment import Segment
from textual.app import ComposeResult

from gentui.tui.kit.draw.data import data_lines, excerpt, pretty, status_mark
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, indent, plain, span, width_of
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.state import ViewState
from gentui_core.contract import unwrap
from gentui_core.conversation.items import ToolCall
from gentui_core.files.contents import contents_of
from gentui_core.text import duration, one_line

_RESULT_ROWS = 5
_STREAMING_ROWS = 3
# Past this, a result is shown as it came, without being parsed and laid out.
_LONGEST_PARSED = 200_000


class GenericCard(ToolWidget):
    """Draws a heading, and under it a preview of the call, or all of it when expanded.

    Subclasses change `title` and `preview`.
    """

    def __init__(self, call_id: str = "", tool_name: str = "", **widget: Any) -> None:
        super().__init__(call_id, tool_name, **widget)
        self.state = ViewState()
        self.view = LinesView(self.draw_card)
        self.heading_only = False
        """Whether a plugin's widget draws the call, so that this card leaves out its preview."""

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
        return self.call.status

    def compose(self) -> ComposeResult:
        yield self.view

    def title(self, width: int, ink: Ink) -> list[Segment]:
        """Draw the part of the heading between its mark and the status."""
        name = span(one_line(self.call.name, 80) or "unknown tool", BOLD)
        if self.asking or self.state.expanded:
            return [name]
        return [name, span(f"({_summarize_arguments(self.call, width)})", ink.muted)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        """Draw what is under the heading while the card is collapsed."""
        call = self.call
        if call.status == "streaming" and len(call.arguments) > width // 2:
            return excerpt(call.arguments, _STREAMING_ROWS, width, ink, ink.muted, tail=True)
        lines = self.outcome(width, ink)
        if self.asking:
            return lines
        heading_width = width_of(self.title(width, ink)) + width_of(self.status_segments(ink))
        if heading_width > width:
            return [*lines, Line([Segment("… arguments shortened · click or enter to expand", ink.muted)])]
        return lines

    def outcome(self, width: int, ink: Ink, *, whole: bool = False) -> list[Line]:
        """Draw the result, or until there is one, what the tool has printed. Only `whole` draws all of it."""
        call = self.call
        result = call.result_text
        if result is None and not call.output:
            return []
        if not whole and _result_is_our_answer(call):
            # The question's panel already shows it.
            return []

        if result is not None:
            result, files = contents_of(call)
            if files and not result:
                # They have rows of their own, under the card.
                return []

        inner = width - 2
        if result is None:
            lines = _live_output_lines(call, inner, ink, whole=whole)
        elif whole:
            style = ink.error if call.status == "failed" else None
            lines = plain(_format_result(result), inner, style)
        elif call.delegated and call.status == "done":
            lines = [Line(clip([span(one_line(_unquoted(result), width), ink.muted)], inner))]
        else:
            failed = call.status == "failed"
            style = ink.error if failed else ink.muted
            lines = excerpt(_unquoted(result) or "(empty)", _RESULT_ROWS, inner, ink, style, tail=failed)
        return indent(lines, Segment("└ ", ink.faint))

    def whole(self, width: int, ink: Ink) -> Sequence[Line]:
        """Draw what is under the heading while the card is expanded: all the arguments, and all the result."""
        args = self.call.args
        if self.asking or args == {}:
            arguments = []
        elif args is None:
            arguments = data_lines(self.call.arguments, width, ink)
        else:
            arguments = data_lines(args, width, ink)
        return [*arguments, *self.outcome(width, ink, whole=True)]

    def draw_card(self, width: int, ink: Ink) -> Sequence[Line]:
        inner = width - 2
        heading = self._card_heading(inner, ink)
        body = list(self._card_body(inner, ink))
        if self.call.status == "stopped" and _may_have_run(self.call):
            body += plain(app_of(self).say("No result came, but it may have run."), inner, ink.warning)
        if self.state.failure:
            body += plain(self.state.failure, inner, ink.warning)
        return [heading, *indent(body, Segment("  "))]

    def _card_heading(self, width: int, ink: Ink) -> Line:
        """Draw a mark, and after it the title and the status within `width`."""
        color = {"failed": ink.error, "waiting": ink.warning}.get(self.status, ink.primary)
        mark = Segment("▾ " if self.state.expanded else "◆ ", color)
        status = self.status_segments(ink)
        title = clip(self.title(width, ink), width - width_of(status))
        return Line([mark, *title, *status], margin=len(mark.text))

    def _card_body(self, width: int, ink: Ink) -> Sequence[Line]:
        traceback = self.call.traceback
        if self.state.expanded:
            whole = self.whole(width, ink)
            return [*whole, *plain(traceback, width, ink.muted)] if traceback else whole
        lines: Sequence[Line] = []
        if not self.heading_only:
            lines = self.preview(width, ink)
        elif self.call.status == "failed":
            lines = self.outcome(width, ink)
        if traceback:
            return [*lines, Line([Segment("… click or enter for the traceback", ink.muted)])]
        return lines

    def status_segments(self, ink: Ink) -> list[Segment]:
        """Draw the end of the heading: the status, and how long a finished call took."""
        call = self.call
        status = self.status
        words = app_of(self).say("writing" if status == "streaming" else status)
        if call.ended and call.status in ("done", "failed"):
            words += f" {duration(call.ended - call.started)}"
        return [Segment("  "), status_mark(status, ink), Segment(f" {words}", ink.muted)]


def _summarize_arguments(call: ToolCall, width: int) -> str:
    """Return the arguments on one line, as `key=value`. Unfinished or very long ones are shown as they came."""
    worth_parsing = call.status != "streaming" and len(call.arguments) < width * 20
    args = call.args if worth_parsing else None
    if args is None:
        return one_line(call.arguments, width)
    pairs = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in args.items()]
    return one_line(", ".join(pairs), width)


def _result_is_our_answer(call: ToolCall) -> bool:
    """Whether the call itself was a question, and the user's answer went as its result."""
    if call.question is None or call.result is None:
        return False
    return call.result.local and call.question.interrupt is None


def _may_have_run(call: ToolCall) -> bool:
    """Whether the backend could have run a call that was stopped: it was whole, and not waiting for an answer."""
    if call.args is None:
        return False
    question = call.question
    return question is None or question.refused or question.answer is not None


def _live_output_lines(call: ToolCall, width: int, ink: Ink, *, whole: bool) -> list[Line]:
    """Draw what a tool has printed so far, or only the end of it."""
    output = call.output
    if call.output_cut:
        output = f"… earlier output is not kept here\n{output}"
    if whole:
        return plain(output.rstrip(), width)
    return excerpt(output, _RESULT_ROWS, width, ink, tail=True)


def _format_result(result: str) -> str:
    """Indent a result that is a JSON object or list. Any other is returned as text."""
    if len(result) < _LONGEST_PARSED:
        value = unwrap(result)
        if isinstance(value, dict | list):
            return pretty(value)
    return _unquoted(result)


def _unquoted(text: str) -> str:
    """Return the text inside a JSON string, or any other text as it is. Several frameworks quote a text result."""
    if text.startswith('"'):
        value = unwrap(text)
        if isinstance(value, str):
            return value
    return text
