"""One call's result on its card: read once, drawn when something has changed, and folded by the user."""

from __future__ import annotations

import re
from functools import lru_cache, partial
from typing import NamedTuple

from rich.segment import Segment

from gentui.reading.results import Object, Result, read_result, summary_of
from gentui.reading.results.outline import Node, Path
from gentui.reading.results.values import size_of
from gentui.tui.kit.draw.deferred import Deferred, drawing_note
from gentui.tui.kit.draw.lines import Line, clip, span, wrap
from gentui.tui.kit.draw.long_text import LONGEST_AT_ONCE, SURELY_SLOW
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.widgets.results.pen import Pen, is_single_value
from gentui.tui.widgets.results.preview import preview_lines
from gentui.tui.widgets.results.tree import Row, TreeBuilder
from gentui.tui.widgets.state import ViewState

_VALUE: Path = (0,)
_BESIDE: Path = (1,)
_RAW: Path = (2,)
_LONG_TEXT = 100_000

# A card is built again whenever it scrolls back into view, and a long result is not worth reading twice.
_read_long_result = lru_cache(maxsize=2)(read_result)


class _Roots(NamedTuple):
    """A result, and the outlines of its value and of what came beside that."""

    result: Result
    value: Node
    beside: Node


class ResultDisplay:
    """Draws `text` as data, and `sent` as it is. They differ where a file's data has given way to its label.

    A long result is read and drawn in a thread, and `view` is redrawn when that is done.
    """

    def __init__(self, text: str, sent: str, state: ViewState, view: LinesView) -> None:
        self.text = text
        self.sent = sent
        self.may_be_an_error = "isError" in text
        self._state = state
        self._view = view
        self._is_short = len(text or sent) <= LONGEST_AT_ONCE
        self._reading: Deferred[Result] = Deferred(view)
        self._preview: Deferred[list[Line]] = Deferred(view)
        self._rows: Deferred[list[Row]] = Deferred(view)
        self._look: object = None
        """All that the rows were last asked for with, except the folds."""
        self._roots: _Roots | None = None
        self._raw = Node(_RAW, None, sent)

    @property
    def result(self) -> Result | None:
        """None while it is being read."""
        size = len(self.text)
        read = partial(read_result if size < _LONG_TEXT else _read_long_result, self.text)
        return self._reading.get(None, read, is_quick=size <= LONGEST_AT_ONCE, is_slow=size > SURELY_SLOW)

    def preview(self, width: int, pen: Pen) -> list[Line]:
        result = self.result
        lines = None
        if result is not None:
            draw = partial(preview_lines, result, width, pen)
            lines = self._preview.get((width, pen.ink, pen.failed), draw, is_quick=self._is_short)
        return [drawing_note(self._view, pen.ink)] if lines is None else lines

    def rows(self, width: int, pen: Pen) -> list[Row]:
        """Draw the whole result as far as it is open: as a tree, or raw if the state says so."""
        raw = self._state.raw
        folds = dict(self._state.folds)
        roots = None if raw else self._read_roots()

        def draw() -> list[Row]:
            builder = TreeBuilder(folds, width, pen, raw=raw)
            if roots is None:
                builder.add_contents(self._raw)
            else:
                _add_result(builder, roots, width, pen)
            return builder.rows

        rows = None
        if raw or roots is not None:
            look = (width, pen.ink, pen.failed, raw)
            # A fold is drawn at once, since the next key may already be meant for the rows that it opens.
            is_quick = self._is_short or look == self._look
            if not self._rows.is_late:
                self._look = look
            rows = self._rows.get((look, folds), draw, is_quick=is_quick)
        return [Row(drawing_note(self._view, pen.ink), ())] if rows is None else rows

    def reveal(self, pattern: re.Pattern[str], *, has_tree: bool) -> Path | None:
        """Open the way to the first match, and return its path. One that only the raw text has is shown there."""
        roots = self._read_roots() if has_tree and not self._state.raw else None
        searched = [self._raw] if roots is None else [roots.value, roots.beside, self._raw]
        for root in searched:
            if path := root.path_to(pattern):
                self._state.raw = root is self._raw
                for length in range(1, len(path) + 1):
                    self._state.folds[path[:length]] = True
                return path
        return None

    def _read_roots(self) -> _Roots | None:
        if self._roots is None and (result := self.result) is not None:
            beside = Node(_BESIDE, None, Object(list(result.beside)))
            self._roots = _Roots(result, Node(_VALUE, None, result.value), beside)
        return self._roots


def _add_result(builder: TreeBuilder, roots: _Roots, width: int, pen: Pen) -> None:
    result = roots.result
    heading = pen.notes(result.notes)[1:]
    if size_of(result.value):
        heading = [span(summary_of(result.value, pen.count), pen.ink.muted), *pen.notes(result.notes)]
    lines = wrap(heading, width) if heading else []
    if is_single_value(result):
        lines += wrap(pen.inline(result.value), width)
    elif result.value == "":
        lines.append(Line(clip([Segment(pen.say("(empty)"), pen.note_style)], width)))
    builder.rows += [Row(line, ()) for line in lines]
    if result.value and not is_single_value(result):
        builder.add_contents(roots.value)
    if result.beside:
        builder.add_titled(roots.beside, pen.say("beside the content"))
