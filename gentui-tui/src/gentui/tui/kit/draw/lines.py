"""Styled text, wrapped into the rows of a screen."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style

from gentui_core.text import visible

TAB_SIZE = 4
NARROWEST_ROW = 2
"""A character can take two cells, and every row must hold at least one."""
# Each of these takes one cell. Looking up a width is slow.
_LATIN = re.compile("[ -~\u00c0-\u024f]*")


class Line(NamedTuple):
    """One row of the screen."""

    segments: Sequence[Segment] = ()
    glue: str = "\n"
    """What joins it to the next row when copied: a wrapped line is copied whole."""
    margin: int = 0
    """How many characters at its start are decoration, and are not copied."""
    fill: Style | None = None
    """The style of the rest of the row."""

    @property
    def text(self) -> str:
        return "".join([segment.text for segment in self.segments])


BLANK = Line()


def span(text: str, style: Style | None = None) -> Segment:
    """Make anyone's text safe to draw as part of one row."""
    return Segment(visible(text).replace("\n", " ").replace("\t", " "), style)


def width_of(segments: Iterable[Segment]) -> int:
    """Return the number of cells that the segments take."""
    return sum(cell_len(segment.text) for segment in segments)


def plain(text: str, width: int, style: Style | None = None, *, strict: bool = False) -> list[Line]:
    """Make anyone's text visible, and wrap it. With `strict`, no space is lost at a wrap either."""
    lines = []
    for paragraph in visible(text, strict=strict).expandtabs(TAB_SIZE).split("\n"):
        for start, end, glue in _row_ranges(paragraph, width, keep_spaces=strict):
            lines.append(Line((Segment(paragraph[start:end], style),), glue))
    return lines


def wrap(segments: Sequence[Segment], width: int, *, keep_spaces: bool = False) -> list[Line]:
    """Wrap segments that are already safe, and hold no line break."""
    text = "".join([segment.text for segment in segments])
    lines = []
    index = 0
    segment_start = 0
    for row_start, row_end, glue in _row_ranges(text, width, keep_spaces):
        row = []
        while index < len(segments) and segment_start < row_end:
            segment_text, style, _ = segments[index]
            part = segment_text[max(row_start - segment_start, 0) : row_end - segment_start]
            if part:
                row.append(Segment(part, style))
            segment_end = segment_start + len(segment_text)
            if segment_end > row_end:
                # The rest of this segment belongs to the next row.
                break
            index += 1
            segment_start = segment_end
        lines.append(Line(row, glue))
    return lines


def flow(segments: Iterable[Segment], gap: int, width: int, *, keep_spaces: bool = False) -> list[Line]:
    """Put segments side by side, `gap` cells apart. One that does not fit starts a new row."""
    rows: list[list[Segment]] = []
    for segment in segments:
        with_gap = [Segment(" " * gap), segment]
        if rows and width_of(rows[-1]) + width_of(with_gap) <= width:
            rows[-1] += with_gap
        else:
            rows.append([segment])
    return [line for row in rows for line in wrap(row, width, keep_spaces=keep_spaces)]


def split_rows(segments: Iterable[Segment]) -> list[list[Segment]]:
    """Split segments at their line breaks."""
    rows: list[list[Segment]] = [[]]
    for text, style, _ in segments:
        first, *others = text.split("\n")
        rows[-1].append(Segment(first, style))
        for other in others:
            rows.append([Segment(other, style)])
    return rows


def indent(lines: Iterable[Line], first: Segment, rest: Segment | None = None, *, copied: bool = False) -> list[Line]:
    """Put `first` before the first row, and `rest` or as many spaces before the others.

    What is `copied` is part of the text, as a list's bullets are, except on a row that only continues a wrapped one.
    """
    if not rest:
        rest = Segment(" " * cell_len(first.text))
    indented = []
    prefix = first
    continues_a_row = False
    for line in lines:
        prefix_is_copied = copied and not continues_a_row and not line.margin
        margin = 0 if prefix_is_copied else line.margin + len(prefix.text)
        indented.append(Line((prefix, *line.segments), line.glue, margin, line.fill))
        prefix = rest
        continues_a_row = line.glue != "\n"
    return indented


def clip(segments: Sequence[Segment], width: int) -> list[Segment]:
    """Cut segments to at most `width` cells, ending in an ellipsis if there was more."""
    if width_of(segments) <= width:
        return list(segments)
    if width < 1:
        return []
    kept = Segment.adjust_line_length(list(segments), width - 1, pad=False)
    last_style = kept[-1].style if kept else None
    return [*kept, Segment("…", last_style)]


def spread(left: Sequence[Segment], right: Sequence[Segment], width: int) -> Line:
    """Draw one row with `right` at its right edge. If both do not fit, `left` is cut."""
    right = clip(right, width)
    if not right:
        return Line(clip(left, width))
    room = width - width_of(right)
    left = clip(left, room - 1)
    gap = Segment(" " * (room - width_of(left)))
    return Line([*left, gap, *right])


def _row_ranges(text: str, width: int, keep_spaces: bool) -> Iterator[tuple[int, int, str]]:
    """Wrap a text that has no line break, and yield the start, the end and the glue of each row.

    A row ends at its last space, unless that would leave two thirds of it empty. The space itself is dropped, or
    with `keep_spaces` stays at the end of the row.
    """
    width = max(width, NARROWEST_ROW)
    one_cell_each = text.isascii() or _LATIN.fullmatch(text) is not None
    start = 0
    while True:
        end = start + width
        if not one_cell_each and start < len(text):
            # Some characters take no cell, so a row can hold more characters than it has cells.
            candidates = text[start : start + width * 3]
            chopped = chop_cells(candidates, width)
            # Rich returns nothing for a text in which no character takes a cell.
            fitting = chopped[0] if chopped else candidates
            end = start + max(len(fitting), 1)
        if end >= len(text):
            yield start, len(text), "\n"
            return

        # A space that will be dropped may lie just past the end of the row.
        search_end = end if keep_spaces else end + 1
        space = text.rfind(" ", start + 1, search_end)
        if space < start + (end - start) // 3:
            yield start, end, ""
            start = end
        elif keep_spaces:
            yield start, space + 1, ""
            start = space + 1
        else:
            yield start, space, " "
            start = space + 1
