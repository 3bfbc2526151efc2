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
from gentui_core.text import duration, one_line

_RESULT_ROWS = 5
# Past this, a result is shown as it came, without being parsed and laid out.
_LONGEST_PARSED = 200_000


class GenericCard(ToolWidget):
    """A heading, and under it a part or the whole. Subclasses change `title` and `preview`."""

    def __init__(self, call_id: str = "", tool_name: str = "", **widget: Any) -> None:
        super().__init__(call_id, tool_name, **widget)
        self.state = ViewState()
        self.view = LinesView(self._draw)
        self.heading_only = False

    @property
    def call(self) -> ToolCall:
        assert self._call is not None
        return self._call

    @property
    def asking(self) -> bool:
        """While a question is open, its panel shows the arguments."""
        question = self.call.question
        return question is not None and question.open and question.answer is None

    @property
    def status(self) -> str:
        return self.call.status

    def compose(self) -> ComposeResult:
        yield self.view

    def title(self, width: int, ink: Ink) -> list[Segment]:
        name = span(one_line(self.call.name, 80) or "unknown tool", BOLD)
        return [name] if self.asking or self.state.expanded else [name, span(f"({self._summary(width)})", ink.muted)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        call, lines = self.call, []
        if call.status == "streaming" and len(call.arguments) > width // 2:
            return excerpt(call.arguments, 3, width, ink, ink.muted, tail=True)
        if not self.asking and width_of(self.title(width, ink)) + width_of(self._status(ink)) > width:
            lines = [Line([Segment("… arguments shortened · click or enter to expand", ink.muted)])]
        return [*self.outcome(width, ink), *lines]

    def outcome(self, width: int, ink: Ink, *, whole: bool = False) -> list[Line]:
        call = self.call
        text, style = call.result_text, ink.error if call.status == "failed" else None
        # The question's panel already shows an answer that went as the call's result.
        is_answer = call.question is not None and call.result is not None and call.result.local and not whole
        if (text is None and not call.output) or (is_answer and call.question and call.question.interrupt is None):
            return []
        if text is None:
            live = f"… earlier output is not kept here\n{call.output}" if call.output_cut else call.output
            lines = plain(live.rstrip(), width - 2) if whole else excerpt(live, _RESULT_ROWS, width - 2, ink, tail=True)
        elif whole:
            value = unwrap(text) if len(text) < _LONGEST_PARSED else text
            lines = plain(pretty(value) if isinstance(value, dict | list) else _unquoted(text), width - 2, style)
        elif call.delegated and call.status == "done":
            lines = [Line(clip([span(one_line(_unquoted(text), width), ink.muted)], width - 2))]
        else:
            lines = excerpt(
                _unquoted(text) or "(empty)", _RESULT_ROWS, width - 2, ink, style or ink.muted, tail=bool(style)
            )
        return indent(lines, Segment("└ ", ink.faint))

    def whole(self, width: int, ink: Ink) -> Sequence[Line]:
        args = self.call.args
        arguments = [] if self.asking or args == {} else data_lines(args or self.call.arguments, width, ink)
        return [*arguments, *self.outcome(width, ink, whole=True)]

    def _draw(self, width: int, ink: Ink) -> Sequence[Line]:
        status, inner = self._status(ink), width - 2
        color = {"failed": ink.error, "waiting": ink.warning}.get(self.status, ink.primary)
        mark = Segment("▾ " if self.state.expanded else "◆ ", color)
        heading = Line([mark, *clip(self.title(inner, ink), inner - width_of(status)), *status], margin=2)
        if self.state.expanded:
            body = list(self.whole(inner, ink))
        elif self.heading_only:
            body = self.outcome(inner, ink) if self.call.status == "failed" else []
        else:
            body = list(self.preview(inner, ink))
        if self.call.status == "stopped" and self._may_have_run():
            body += plain(app_of(self).say("No result came, but it may have run."), inner, ink.warning)
        if self.state.failure:
            body += plain(self.state.failure, inner, ink.warning)
        return [heading, *indent(body, Segment("  "))]

    def _may_have_run(self) -> bool:
        question = self.call.question
        return self.call.args is not None and (question is None or question.refused or question.answer is not None)

    def _status(self, ink: Ink) -> list[Segment]:
        call = self.call
        word = app_of(self).say("writing" if self.status == "streaming" else self.status)
        took = f" {duration(call.ended - call.started)}" if call.ended and call.status in ("done", "failed") else ""
        return [Segment("  "), status_mark(self.status, ink), Segment(f" {word}{took}", ink.muted)]

    def _summary(self, width: int) -> str:
        call = self.call
        args = call.args if call.status != "streaming" and len(call.arguments) < width * 20 else None
        if args is None:
            return one_line(call.arguments, width)
        return one_line(
            ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in args.items()), width
        )


def _unquoted(text: str) -> str:
    """Several frameworks send a text result as a JSON string."""
    value = unwrap(text) if text.startswith('"') else text
    return value if isinstance(value, str) else text
