"""Reads one end of a program's output, at a cost that hardly grows with the rest of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gentui.reading.terminal import read_terminal
from gentui.reading.terminal.row import Run
from gentui.reading.terminal.screen import HEIGHT
from gentui.reading.terminal.sequences import SEQUENCE

_MOST_READ = 70_000
"""How much is read of output that moves between rows. It is more than a running tool keeps."""
_CHARACTERS_PER_CELL = 12
"""Leaves room for the styles among the text of a long line."""
_LAST_FRAMES = 1500
"""How many characters are read at the end of a line that is drawn again and again."""
_LONGEST_SEQUENCE = 2000
_LONGEST_BLANK_LINE = 500

_ROW_CHANGE = re.compile(r"\x1b(?:\[[0-9;]{0,128}[ABEFHJdfu]|[8Mc])")
_FRAME_START = re.compile(r"\r(?!$)|\x1b\[[01]?G|\x1b\[[0-9]{2,9}D")
_STYLE = re.compile(r"\x1b\[[0-9;:]{0,128}m")
_RESETS = ("\x1b[0m", "\x1b[m", "\x1b[00m")


class Excerpt(NamedTuple):
    rows: list[list[Run]]
    is_tail: bool
    """Whether the rows are the last ones. They may be though the first were asked for, if those cannot be known."""
    is_whole: bool
    row_count: int | None
    """How many rows the whole has, or None if that would take too long to find out."""


def read_excerpt(text: str, rows: int, cells: int, *, tail: bool) -> Excerpt:
    """Read the first or last `rows` rows, without blank ones around them. A row may be cut once it has `cells`."""
    if "\x1b" in text and _ROW_CHANGE.search(text):
        return _read_moving_rows(text, rows, tail=tail)

    start, end = _without_blank_lines(text)
    row_count = text.count("\n", start, end) + 1
    parts: list[str] = []
    room = cells * _CHARACTERS_PER_CELL
    first_start = start
    is_cut = False
    for line_start, line_end in _line_ranges(text, start, end, backwards=tail):
        part, is_cut = _shortened_line(text, line_start, line_end, room, tail=tail)
        parts.append(part)
        first_start = line_start if tail else start
        if is_cut or len(parts) == rows:
            break
    if tail:
        parts.reverse()
    # An unfinished sequence is dropped only at the very end of the output, so a line keeps its line feed.
    ends_the_text = end == len(text) and (tail or len(parts) == row_count)
    kept = "\n".join(parts) if ends_the_text else "\n".join([*parts, ""])
    shown = read_terminal(_styles_between(text, 0, first_start) + kept)[: len(parts)]
    return Excerpt(shown, tail, not is_cut and len(parts) == row_count, row_count)


def without_blank_end(rows: list[list[Run]]) -> list[list[Run]]:
    """Return the rows up to the last that shows something, and at least one."""
    end = len(rows)
    while end > 1 and _is_blank(rows[end - 1]):
        end -= 1
    return rows[:end]


def _is_blank(row: list[Run]) -> bool:
    return all(run.text.isspace() and not run.style.shows_on_a_space for run in row)


def _read_moving_rows(text: str, rows: int, *, tail: bool) -> Excerpt:
    """Read output that moves between rows, as several progress bars do. Its line feeds do not tell its rows."""
    if len(text) <= _MOST_READ:
        every_row = without_blank_end(read_terminal(text))
        shown = every_row[-rows:] if tail else every_row[:rows]
        return Excerpt(shown, tail, len(every_row) <= rows, len(every_row))

    if not tail:
        first_rows = read_terminal(text[: _outside_sequence(text, _MOST_READ)])
        if len(first_rows) > rows + HEIGHT:
            return Excerpt(first_rows[:rows], is_tail=False, is_whole=False, row_count=None)

    start = _outside_sequence(text, len(text) - _MOST_READ)
    last_rows = without_blank_end(read_terminal(_styles_between(text, 0, start) + text[start:]))
    return Excerpt(last_rows[-rows:], is_tail=True, is_whole=False, row_count=None)


def _without_blank_lines(text: str) -> tuple[int, int]:
    """Return the start of the first line that shows something, and the end of the last."""
    start = len(text) - len(text.lstrip("\n"))
    end = max(len(text.rstrip("\n")), start)
    for line_start, line_end in islice(_line_ranges(text, start, end, backwards=True), HEIGHT):
        end = line_end
        line, is_cut = _shortened_line(text, line_start, line_end, _LONGEST_BLANK_LINE, tail=False)
        if is_cut or not _is_blank(read_terminal(line + text[line_end : line_end + 1])[0]):
            break
    return start, end


def _line_ranges(text: str, start: int, end: int, *, backwards: bool) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each line between `start` and `end`."""
    if backwards:
        while (feed := text.rfind("\n", start, end)) >= 0:
            yield feed + 1, end
            end = feed
    else:
        while (feed := text.find("\n", start, end)) >= 0:
            yield start, feed
            start = feed + 1
    yield start, end


def _shortened_line(text: str, start: int, end: int, room: int, *, tail: bool) -> tuple[str, bool]:
    """Return what needs to be read of one line, and whether that leaves out some of what it shows."""
    if end - start > 2 * _LAST_FRAMES:
        first_frame_end = _FRAME_START.search(text, start + 1, start + _LAST_FRAMES)
        last_frames = _FRAME_START.search(text, end - _LAST_FRAMES, end)
        if first_frame_end and last_frames:
            skipped_styles = _styles_between(text, first_frame_end.start(), last_frames.start())
            return text[start : first_frame_end.start()] + skipped_styles + text[last_frames.start() : end], False
    if end - start <= room:
        return text[start:end], False
    if tail:
        cut = _outside_sequence(text, end - room)
        return _styles_between(text, start, cut) + text[cut:end], True
    return text[start : _outside_sequence(text, start + room)], True


def _outside_sequence(text: str, position: int) -> int:
    """Return `position`, or the end of the sequence that it is in."""
    for match in SEQUENCE.finditer(text, max(position - _LONGEST_SEQUENCE, 0), position + _LONGEST_SEQUENCE):
        if match.end() > position:
            return match.end() if match.start() < position else position
    return position


def _styles_between(text: str, start: int, end: int) -> str:
    """Return the sequences that set the style in force at `end`, for a reader that skips there from `start`."""
    last_sequence = text.rfind("\x1b[", start, end)
    if last_sequence < 0:
        return ""
    start = max(start, last_sequence - _MOST_READ)
    for reset in _RESETS:
        start = max(start, text.rfind(reset, start, end))
    # A sequence sets the same things each time, so only its last use matters.
    newest_first = dict.fromkeys(reversed(_STYLE.findall(text, start, end)))
    return "".join(reversed(newest_first))
