"""Draws single values, the same way in a preview, a table and a tree."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style

from gentui.reading.results import Bare, Object, Result, Value, key_text, text_of
from gentui.reading.results.values import Key, size_of
from gentui.reading.results.writing import needs_quotes, readable
from gentui.reading.terminal import without_styles
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import ITALIC, Ink
from gentui.tui.kit.draw.lines import Line, span
from gentui.tui.kit.draw.terminal import terminal_lines

_LONGEST_KEY = 1000
_LONGEST_QUOTED = 60
# Colours take characters and no cells, so this many characters are read for each cell that is to be filled.
_CHARACTERS_PER_CELL = 8
_SPACES = " \t\r\n"
_SPACE_MARKS = str.maketrans(_SPACES, "␣␉␍↵")


class Pen:
    """The colours and the words with which one result is drawn. A failure's strings are in the error's colour."""

    def __init__(self, app: SafeApp, ink: Ink, *, failed: bool) -> None:
        self.ink = ink
        self.say = app.say
        self.count = app.count
        self.translate = app.translate
        self.failed = failed
        self.note_style = ink.muted + ITALIC
        """For words of ours that could pass for the result's own."""
        self.text_style = ink.error if failed else None

    def label(self, key: Key) -> list[Segment]:
        return [Segment(key_text(key, _LONGEST_KEY), self.ink.primary), Segment(": ", self.ink.muted)]

    def notes(self, notes: Sequence[str]) -> list[Segment]:
        """Draw what a value was found in, to follow something else on its row."""
        segments = []
        for note in notes:
            segments += [Segment(" · ", self.ink.faint), Segment(self.say(note), self.note_style)]
        return segments

    def inline(self, value: Value, width: int | None = None) -> list[Segment]:
        """Draw a value on one line: all of it, or enough to fill `width` and an ellipsis if there is more."""
        limit = sys.maxsize if width is None else max(width, 1) * _CHARACTERS_PER_CELL
        if isinstance(value, str):
            return self._inline_string(value, limit)
        return [span(text_of(value, limit), self._style_of(value))]

    def _style_of(self, value: Value) -> Style | None:
        if isinstance(value, Object | list):
            return self.ink.muted
        if value is None or value == Bare("None"):
            return self.ink.muted
        return self.ink.warning

    def _inline_string(self, text: str, limit: int) -> list[Segment]:
        start = readable(text[:limit])
        # A tab or a line break would pass for a space.
        one_row = start.replace("\r\n", "↵").replace("\n", "↵").replace("\t", "␉")
        if one_row.endswith("\r"):
            one_row = one_row[:-1] + "␍"
        segments = _joined(terminal_lines(one_row, 2 * len(one_row) + _LONGEST_KEY, self.ink, self.text_style))
        shown = "".join(segment.text for segment in segments)
        if spaces := _end_spaces(one_row) - _end_spaces(shown):
            segments.append(Segment(" " * spaces))
        if len(text) > limit:
            segments.append(Segment("…", self.ink.muted))
        if needs_quotes(text) or needs_quotes(without_styles(one_row)):
            quote = Segment('"', self.ink.muted)
            return [quote, *segments, quote]
        return segments


def is_single_value(result: Result) -> bool:
    """Whether a result is drawn as one value: it is no text and has no parts, or is a string that needs its quotes."""
    value = result.value
    if not isinstance(value, str):
        return not size_of(value)
    was_quoted = result.wrappers[-1:] in (("string",), ("twice",))
    return was_quoted and len(value) <= _LONGEST_QUOTED and "\n" not in value and needs_quotes(value)


def with_ends_marked(text: str) -> str:
    """Put marks in the place of the spaces and line breaks at the ends of a text, where they could not be seen.

    The indent of the first of several lines can be seen, and a progress bar needs its spaces to wipe itself.
    """
    body = text.rstrip(_SPACES)
    end = text[len(body) :]
    if "\r " in end:
        return text
    if "\n" not in body:
        indent = len(body) - len(body.lstrip(_SPACES))
        body = body[:indent].translate(_SPACE_MARKS) + body[indent:]
    return body + end.translate(_SPACE_MARKS)


def _joined(lines: Sequence[Line]) -> list[Segment]:
    segments: list[Segment] = []
    for line in lines:
        segments += line.segments
        segments.append(Segment(line.glue.replace("\n", "↵")))
    return segments[:-1]


def _end_spaces(text: str) -> int:
    return len(text) - len(text.rstrip(" "))
