"""The rows of a table, and the rule under its headings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.segment import Segment

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, clip, width_of

SEPARATOR = " │ "


class Cell(NamedTuple):
    segments: Sequence[Segment]
    width: int
    to_the_right: bool = False


def grid_row(cells: Iterable[Cell], ink: Ink) -> Line:
    """Draw one row, with each cell cut or padded to its width."""
    row: list[Segment] = []
    for cell in cells:
        if row:
            row.append(Segment(SEPARATOR, ink.faint))
        segments = clip(cell.segments, cell.width)
        padding = Segment(" " * (cell.width - width_of(segments)))
        row += [padding, *segments] if cell.to_the_right else [*segments, padding]
    return Line(row)


def grid_rule(widths: Iterable[int], ink: Ink) -> Line:
    return Line([Segment("─┼─".join("─" * width for width in widths), ink.faint)])
