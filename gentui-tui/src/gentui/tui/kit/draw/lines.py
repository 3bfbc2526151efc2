"""Styled text, wrapped into the rows of a screen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style

from gentui_core.text import visible


class Line(NamedTuple):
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
    """Anyone's text as part of one row."""
    return Segment(visible(text).replace("\n", " ").replace("\t", " "), style)


def width_of(segments: Iterable[Segment]) -> int:
    return sum(cell_len(segment.text) for segment in segments)


def plain(text: str, width: int, style: Style | None = None, *, strict: bool = False) -> list[Line]:
    """Anyone's text, made visible and wrapped. With `strict`, no space is lost at a wrap either."""
    return [
        Line((Segment(row[start:end], style),), glue)
        for row in visible(text, strict=strict).expandtabs(4).split("\n")
        for start, end, glue in _breaks(row, width, keep_spaces=strict)
    ]


def wrap(segments: Sequence[Segment], width: int, *, keep_spaces: bool = False) -> list[Line]:
    """Wrap segments that are already safe, and hold no line break."""
    text = "".join([segment.text for segment in segments])
    lines, index, offset = [], 0, 0
    for start, end, glue in _breaks(text, width, keep_spaces):
        row = []
        while index < len(segments) and offset < end:
            piece, style, _ = segments[index]
            if part := piece[max(start - offset, 0) : end - offset]:
                row.append(Segment(part, style))
            if offset + len(piece) > end:
                break
            index, offset = index + 1, offset + len(piece)
        lines.append(Line(row, glue))
    return lines


def split_rows(segments: Iterable[Segment]) -> list[list[Segment]]:
    rows: list[list[Segment]] = [[]]
    for text, style, _ in segments:
        first, *others = text.split("\n")
        rows[-1].append(Segment(first, style))
        rows.extend([Segment(other, style)] for other in others)
    return rows


def indent(lines: Iterable[Line], first: Segment, rest: Segment | None = None, *, copied: bool = False) -> list[Line]:
    """Put `first` before the first row, and `rest` or as many spaces before the others.

    What is `copied` is part of the text, as a list's bullets are, except on a row that only continues a wrapped one.
    """
    rest = rest or Segment(" " * cell_len(first.text))
    indented, prefix, continued = [], first, False
    for line in lines:
        margin = 0 if copied and not continued and not line.margin else line.margin + len(prefix.text)
        indented.append(Line((prefix, *line.segments), line.glue, margin, line.fill))
        prefix, continued = rest, line.glue != "\n"
    return indented


def clip(segments: Sequence[Segment], width: int) -> list[Segment]:
    """At most `width` cells, ending in an ellipsis if there was more."""
    if width_of(segments) <= width:
        return list(segments)
    if width < 1:
        return []
    kept = Segment.adjust_line_length(list(segments), width - 1, pad=False)
    return [*kept, Segment("…", kept[-1].style if kept else None)]


def spread(left: Sequence[Segment], right: Sequence[Segment], width: int) -> Line:
    """One row with `right` at its right edge. `left` gives way."""
    right = clip(right, width)
    left = clip(left, width - width_of(right) - bool(right))
    return Line([*left, Segment(" " * (width - width_of(left) - width_of(right))), *right] if right else left)


def _breaks(text: str, width: int, keep_spaces: bool) -> Iterator[tuple[int, int, str]]:
    width, start, narrow = max(width, 2), 0, text.isascii()
    while True:
        end = start + width
        if not narrow and start < len(text):
            end = start + max(len(chop_cells(text[start : start + width * 3], width)[0]), 1)
        if end >= len(text):
            yield start, len(text), "\n"
            return
        space = text.rfind(" ", start + 1, end + (not keep_spaces))
        if space < start + (end - start) // 3:
            yield start, end, ""
            start = end
        else:
            yield (start, space + 1, "") if keep_spaces else (start, space, " ")
            start = space + 1
