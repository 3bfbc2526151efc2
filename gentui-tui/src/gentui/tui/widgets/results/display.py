"""One call's result on its card: read once, drawn when something has changed, and folded by the user."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache

from rich.segment import Segment

from gentui.reading.results import Object, Result, read_result, summary_of
from gentui.reading.results.outline import Node, Path
from gentui.reading.results.values import size_of
from gentui.tui.kit.draw.lines import Line, clip, span, wrap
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


class ResultDisplay:
    """Draws `text` as data, and `sent` as it is. They differ where a file's data has given way to its label."""

    def __init__(self, text: str, sent: str, state: ViewState) -> None:
        self.text = text
        self.sent = sent
        self._state = state
        self._preview: list[Line] = []
        self._preview_key: object = None
        self._rows: list[Row] = []
        self._rows_key: object = None

    @cached_property
    def result(self) -> Result:
        return read_result(self.text) if len(self.text) < _LONG_TEXT else _read_long_result(self.text)

    def preview(self, width: int, pen: Pen) -> list[Line]:
        key = (width, pen.ink, pen.failed)
        if key != self._preview_key:
            self._preview = preview_lines(self.result, width, pen)
            self._preview_key = key
        return self._preview

    def rows(self, width: int, pen: Pen) -> list[Row]:
        """Draw the whole result as far as it is open: as a tree, or raw if the state says so."""
        state = self._state
        key = (width, pen.ink, pen.failed, state.raw, dict(state.folds))
        if key != self._rows_key:
            builder = TreeBuilder(state.folds, width, pen, raw=state.raw)
            if state.raw:
                builder.add_contents(self._raw)
            else:
                self._add_result(builder, width, pen)
            self._rows = builder.rows
            self._rows_key = key
        return self._rows

    def reveal(self, pattern: re.Pattern[str], *, has_tree: bool) -> Path | None:
        """Open the way to the first match, and return its path. One that only the raw text has is shown there."""
        roots = [self._value, self._beside] if has_tree and not self._state.raw else []
        for root in [*roots, self._raw]:
            if path := root.path_to(pattern):
                self._state.raw = root is self._raw
                for length in range(1, len(path) + 1):
                    self._state.folds[path[:length]] = True
                return path
        return None

    @cached_property
    def _value(self) -> Node:
        return Node(_VALUE, None, self.result.value)

    @cached_property
    def _beside(self) -> Node:
        return Node(_BESIDE, None, Object(list(self.result.beside)))

    @cached_property
    def _raw(self) -> Node:
        return Node(_RAW, None, self.sent)

    def _add_result(self, builder: TreeBuilder, width: int, pen: Pen) -> None:
        result = self.result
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
            builder.add_contents(self._value)
        if result.beside:
            builder.add_titled(self._beside, pen.say("beside the content"))
