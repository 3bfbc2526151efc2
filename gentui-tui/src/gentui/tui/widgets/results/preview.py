"""A result in a few rows, for a card that is collapsed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from rich.segment import Segment

from gentui.reading.results import Object, Result, ResultTable, Value, data_in, key_text, summary_of, table_of, text_of
from gentui.reading.results.shapes import size_text
from gentui.reading.results.values import Field, size_of
from gentui.reading.results.writing import readable
from gentui.reading.terminal.sequences import has_controls
from gentui.tui.kit.draw.lines import Line, clip, indent, span, width_of
from gentui.tui.kit.draw.terminal import terminal_excerpt
from gentui.tui.widgets.results.pen import Pen, is_single_value, with_ends_marked
from gentui.tui.widgets.results.table import draw_table

TEXT_ROWS = 5
_ITEM_ROWS = 4
_SMALL_OBJECT = 6
_FIELDS_BESIDE_A_TABLE = 3
_FIELD_TEXT_ROWS = 4
_MOST_TEXT_BLOCKS = 2
_FIELDS_SEARCHED_FOR_A_MESSAGE = 200
_LONGEST_KEY_IN_A_PATH = 40
_MESSAGE_KEY = re.compile("error|message|msg|detail|reason|exception", re.IGNORECASE)


def preview_lines(result: Result, width: int, pen: Pen) -> list[Line]:
    return _Preview(result, width, pen).draw()


class _Preview:
    """Gathers the rows, and what they leave out."""

    def __init__(self, result: Result, width: int, pen: Pen) -> None:
        self._result = result
        self._width = width
        self._pen = pen
        self._lines: list[Line] = []
        # Several frameworks put every text in a JSON string, which is not worth a row.
        self._notes = [] if result.wrappers == ("string",) else result.notes
        self._left_out: list[str] = []
        self._is_cut = False
        self._text_blocks = 0

    def draw(self) -> list[Line]:
        self._add_value(self._result.value)
        self._add_wrapping()
        if self._left_out or self._is_cut:
            words = " · ".join([*self._left_out, self._pen.say("click or enter to expand")])
            self._add_row([Segment(f"… {words}", self._pen.ink.muted)])
        return self._lines

    def _add_value(self, value: Value) -> None:
        if is_single_value(self._result):
            self._add_row(self._pen.inline(value, self._width))
        elif isinstance(value, str):
            self._add_text(value)
        elif self._pen.failed and isinstance(value, Object | list):
            self._add_failure(value)
        elif table := table_of(value, _ITEM_ROWS + 1):
            self._add_table(table)
        elif isinstance(value, Object):
            self._add_object(value)
        elif isinstance(value, list):
            self._add_list(value)

    def _add_row(self, segments: Sequence[Segment]) -> None:
        if width_of(segments) > self._width:
            self._is_cut = True
        self._lines.append(Line(clip(segments, self._width)))

    def _add_summary(self, value: Value, label: Sequence[Segment] = ()) -> None:
        """Say what a value is, and what the result was found in if there is room for that."""
        room = self._width - width_of(label)
        notes = self._pen.notes(self._notes)
        if width_of(notes) <= room // 2 and not self._result.beside:
            self._notes = []
        else:
            notes = []
        summary = clip([span(summary_of(value, self._pen.count), self._pen.ink.muted)], room - width_of(notes))
        self._add_row([*label, *summary, *notes])

    def _add_wrapping(self) -> None:
        """Say what the result was found in, and what came beside it."""
        pen = self._pen
        segments = pen.notes(self._notes)
        beside = sorted(self._result.beside, key=lambda field: field[0] != "isError")
        for key, value in beside[: self._width]:
            style = pen.ink.error if key == "isError" and self._result.is_error else pen.ink.muted
            text = f"{key_text(key, self._width)}: {text_of(value, self._width)}"
            segments += [Segment(" · ", pen.ink.faint), span(text, style)]
        if segments:
            self._add_row(segments[1:])

    def _add_text(self, text: str) -> None:
        pen = self._pen
        if not text:
            self._add_row([Segment(pen.say("(empty)"), pen.note_style)])
            return
        if text.isspace() or not ("\n" in text or has_controls(text.rstrip())):
            text = with_ends_marked(text)
        style = pen.text_style or pen.ink.muted
        # A terminal is left showing the end of a program's output, which is where a test run has its point.
        tail = pen.failed or has_controls(text)
        lines = terminal_excerpt(
            readable(text), TEXT_ROWS, self._width, pen.ink, style, tail=tail, translate=pen.translate
        )
        self._lines += _clipped(lines, self._width)

    def _add_table(self, table: ResultTable) -> None:
        self._add_fields(table.beside, _FIELDS_BESIDE_A_TABLE)
        self._add_summary(table.items, [] if table.name is None else self._pen.label(table.name))
        shown = self._how_many(len(table.items), _ITEM_ROWS, "{} more item", "{} more items")
        drawn = draw_table(table._replace(rows=table.rows[:shown]), self._width, self._pen)
        self._lines += drawn.lines
        if drawn.columns_left_out:
            self._left_out.append(self._pen.count(drawn.columns_left_out, "{} more column", "{} more columns"))
        if drawn.has_cut_cells:
            self._is_cut = True

    def _add_object(self, value: Object) -> None:
        if len(value.fields) <= _SMALL_OBJECT and not value.name:
            self._add_fields(value.fields, _SMALL_OBJECT)
        else:
            self._add_summary(value)
            self._add_fields(value.fields, _ITEM_ROWS)

    def _add_list(self, items: list[Value]) -> None:
        whole = self._pen.inline(items, self._width)
        if width_of(whole) <= self._width and "\\" not in whole[0].text:
            self._add_row(whole)
            return
        self._add_summary(items)
        shown = self._how_many(len(items), _ITEM_ROWS, "{} more item", "{} more items")
        for index, item in enumerate(items[:shown]):
            self._add_field([Segment(f"{index}: ", self._pen.ink.muted)], item)

    def _add_failure(self, value: Object | list[Value]) -> None:
        """Draw the innermost values under their paths, so that a message is not lost in an object that is cut."""
        leaves = list(islice(_leaves(value, ""), _FIELDS_SEARCHED_FOR_A_MESSAGE))
        if len(leaves) > _SMALL_OBJECT:
            leaves.sort(key=lambda leaf: not _is_message(*leaf))
            self._is_cut = True
        for path, leaf in leaves[:_SMALL_OBJECT]:
            self._add_field([Segment(path, self._pen.ink.primary), Segment(": ", self._pen.ink.muted)], leaf)

    def _add_fields(self, fields: Sequence[Field], most: int) -> None:
        shown = self._how_many(len(fields), most, "{} more key", "{} more keys")
        for key, value in fields[:shown]:
            self._add_field(self._pen.label(key), value)

    def _add_field(self, label: list[Segment], value: Value) -> None:
        pen = self._pen
        room = self._width - width_of(label)
        inner = data_in(value)
        notes = []
        if inner is not None and not pen.failed:
            value = inner.value
            notes = pen.notes(inner.field_notes)
        segments = pen.inline(value, room)
        fits = width_of([*segments, *notes]) <= room
        if isinstance(value, str) and self._wants_a_block(value, fits=fits):
            self._add_text_block(label, value)
            return
        if not fits:
            self._is_cut = True
        if not fits and isinstance(value, list):
            segments = [Segment(f"{size_text(value, pen.count)}  ", pen.ink.muted), *segments]
        self._add_row([*label, *clip(segments, room - width_of(notes)), *notes])

    def _wants_a_block(self, text: str, *, fits: bool) -> bool:
        if self._text_blocks == _MOST_TEXT_BLOCKS:
            return False
        return "\n" in text.strip() or (self._pen.failed and not fits)

    def _add_text_block(self, label: list[Segment], text: str) -> None:
        pen = self._pen
        self._text_blocks += 1
        rows = TEXT_ROWS if pen.failed else _FIELD_TEXT_ROWS
        # A traceback has its point at the end, and a message of one line at the start.
        tail = (pen.failed or has_controls(text)) and "\n" in text.strip()
        lines = terminal_excerpt(
            readable(text), rows, self._width - 2, pen.ink, pen.text_style, tail=tail, translate=pen.translate
        )
        bar = Segment("│ ", pen.ink.faint)
        self._add_row(label)
        self._lines += indent(_clipped(lines, self._width - 2), bar, bar)

    def _how_many(self, size: int, most: int, one: str, many: str) -> int:
        """Return how many parts to show, and note the rest. One more takes no more room than a note."""
        if size <= most + 1:
            return size
        self._left_out.append(self._pen.count(size - most, one, many))
        return most


def _clipped(lines: Sequence[Line], width: int) -> list[Line]:
    """Cut an excerpt's note, which is not wrapped, to a narrow card."""
    return [line._replace(segments=clip(line.segments, width)) for line in lines]


def _leaves(value: Value, path: str) -> Iterator[tuple[str, Value]]:
    """Yield each value that has no parts, with a path such as `error.details[0]`."""
    if not size_of(value):
        yield path, value
    elif isinstance(value, Object):
        for key, part in value.fields:
            name = key_text(key, _LONGEST_KEY_IN_A_PATH)
            yield from _leaves(part, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for index, part in enumerate(value):
            yield from _leaves(part, f"{path}[{index}]")


def _is_message(path: str, value: Value) -> bool:
    return isinstance(value, str) and _MESSAGE_KEY.search(path.rpartition(".")[2]) is not None
