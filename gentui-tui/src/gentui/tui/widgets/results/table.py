"""The first rows of a list of objects, as a table that fits its card."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rich.segment import Segment

from gentui.reading.results import Bare, ResultTable, key_text
from gentui.reading.results.values import Key
from gentui.tui.kit.draw.grid import SEPARATOR, Cell, grid_row, grid_rule
from gentui.tui.kit.draw.lines import Line, width_of
from gentui.tui.widgets.results.pen import Pen

_NARROWEST_COLUMN = 12


class DrawnTable(NamedTuple):
    lines: list[Line]
    columns_left_out: int
    has_cut_cells: bool


class _Column(NamedTuple):
    cells: list[list[Segment]]
    """The heading comes first."""
    width: int
    has_numbers: bool


def draw_table(table: ResultTable, width: int, pen: Pen) -> DrawnTable:
    """Draw a table within `width`. The widest columns are cut first, and then the last ones are left out."""
    columns = [_column(table, key, width, pen) for key in table.columns]
    widths = _fit([column.width for column in columns], width)
    shown = list(zip(columns, widths, strict=False))
    lines = []
    for row in range(len(table.rows) + 1):
        cells = [Cell(column.cells[row], cut_width, column.has_numbers) for column, cut_width in shown]
        lines.append(grid_row(cells, pen.ink))
    lines.insert(1, grid_rule(widths, pen.ink))
    has_cut_cells = any(cut_width < column.width for column, cut_width in shown)
    return DrawnTable(lines, len(columns) - len(shown), has_cut_cells)


def _column(table: ResultTable, key: Key, width: int, pen: Pen) -> _Column:
    """Draw a column's cells. Only a missing key leaves one blank."""
    heading = [Segment(key_text(key, width), pen.ink.primary)]
    cells = [heading, *(pen.inline(row[key], width) if key in row else [] for row in table.rows)]
    values = [row[key] for row in table.rows if row.get(key) is not None]
    has_numbers = bool(values) and all(isinstance(value, Bare) and value.is_number for value in values)
    return _Column(cells, max(map(width_of, cells)), has_numbers)


def _fit(widths: Sequence[int], room: int) -> list[int]:
    """Return the widths of as many of the first columns as can be read in `room`."""
    kept = list(widths)
    while len(kept) > 1 and _total(kept, _NARROWEST_COLUMN) > room:
        kept.pop()
    widest = room
    while widest > 1 and _total(kept, widest) > room:
        widest -= 1
    return [min(width, widest) for width in kept]


def _total(widths: Sequence[int], widest: int) -> int:
    return sum(min(width, widest) for width in widths) + len(SEPARATOR) * (len(widths) - 1)
