"""A ring of slices, with their names and shares beside it. plotext has no such chart."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate

from rich.cells import cell_len

from gentui.tui.widgets.charts.canvas import TooNarrow, clean, shorten
from gentui.tui.widgets.charts.colors import RGB
from gentui.tui.widgets.charts.scales import number
from gentui.tui.widgets.charts.sheet import MAX_SERIES, Sheet
from gentui.tui.widgets.charts.xaxis import note_unlabelled, read_x
from gentui_core.contract import Misfit
from gentui_core.text import count

_QUARTER_BLOCKS = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"
"""Indexed by a bit for each filled quarter of a cell, in the order of `_QUARTER_CENTRES`."""
_QUARTER_CENTRES = ((0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75))
_HOLE_RADIUS = 0.52
_COLUMNS_PER_ROW = 2  # A cell is about twice as tall as it is wide.

_MIN_ROWS_BESIDE_TABLE = 7
_MAX_ROWS_BESIDE_TABLE = 14
_MAX_ROWS_ABOVE_TABLE = 10
_TABLE_GAP = 4
_MARK_WIDTH = 2
_SHARE_WIDTH = 7
_MIN_NAME_WIDTH = 3
_RESERVED_NAME_WIDTH = 16
_MIN_WIDTH_FOR_AMOUNTS = 30
_SLICES_AT_ANY_HEIGHT = 6


@dataclass(frozen=True)
class Slice:
    name: str
    amount: Decimal
    """A decimal, so that a sum of amounts cannot overflow."""
    color: RGB


def pie(sheet: Sheet) -> None:
    """Draw the ring with its table beside it, or under it if the sheet is narrow."""
    slices = read_slices(sheet)
    table = _Table(sheet, slices)
    if sheet.width < table.fixed_width + _MIN_NAME_WIDTH:
        raise TooNarrow
    table_width = table.fixed_width + min(table.widest_name, _RESERVED_NAME_WIDTH)
    ring_width = sheet.width - table_width - _TABLE_GAP
    rows = min(sheet.height, _MAX_ROWS_BESIDE_TABLE, ring_width // _COLUMNS_PER_ROW)
    if rows >= _MIN_ROWS_BESIDE_TABLE:
        table.draw(top=max((rows - len(slices)) // 2, 0), left=rows * _COLUMNS_PER_ROW + _TABLE_GAP)
    else:
        rows = min(sheet.height, _MAX_ROWS_ABOVE_TABLE, sheet.width // _COLUMNS_PER_ROW)
        table.draw(top=rows + 1, left=0)
    _draw_ring(sheet, rows, slices)


def read_slices(sheet: Sheet) -> list[Slice]:
    """Make a slice of each positive value in the first series. If there are too many, the smallest share one."""
    series = sheet.series(1)
    values = sheet.chart.series[0].values
    if all(value is None for value in values):
        raise Misfit("a pie draws the first series, which holds no numbers")
    x = read_x(sheet, series)
    note_unlabelled(sheet, x)
    amounts = {index: value for index, value in enumerate(values) if value is not None and value > 0}
    if not amounts:
        raise Misfit("a pie needs a value above zero in its first series")
    if left_out := len(values) - len(amounts):
        sheet.note(f"Left out: {count(left_out, 'value')} missing, zero or negative.")

    limit = min(MAX_SERIES, max(sheet.height - 2, _SLICES_AT_ANY_HEIGHT))
    kept = list(amounts)
    merged = []
    if len(amounts) > limit:
        ranked = sorted(amounts, key=lambda index: amounts[index], reverse=True)
        kept = ranked[: limit - 1]
        merged = ranked[limit - 1 :]
    slices = []
    for position, index in enumerate(kept):
        slices.append(Slice(x.label(index), Decimal(amounts[index]), sheet.color(position)))
    if merged:
        sheet.note(f"The {len(merged):,} smallest slices are added together.")
        total = sum((Decimal(amounts[index]) for index in merged), Decimal(0))
        slices.append(Slice(f"{len(merged):,} others", total, sheet.colors.muted))
    return slices


def shares_of(slices: Sequence[Slice]) -> list[float]:
    total = sum(one.amount for one in slices)
    return [float(one.amount / total) for one in slices]


class _Table:
    """A row for each slice: its colour, name, share and, if there is room, amount."""

    def __init__(self, sheet: Sheet, slices: Sequence[Slice]) -> None:
        self._sheet = sheet
        self._slices = slices
        self._amount_width = 0
        if sheet.width >= _MIN_WIDTH_FOR_AMOUNTS:
            self._amount_width = max(len(number(one.amount)) for one in slices) + 2
        self.fixed_width = _MARK_WIDTH + _SHARE_WIDTH + self._amount_width
        self.widest_name = max(cell_len(one.name) for one in slices)

    def draw(self, top: int, left: int) -> None:
        sheet = self._sheet
        canvas = sheet.canvas
        name_width = min(self.widest_name, sheet.width - left - self.fixed_width)
        if top > 0 and self._amount_width:
            self._write_unit(top - 1, left, name_width + self.fixed_width)
        share_column = left + _MARK_WIDTH + name_width
        for row, (one, share) in enumerate(zip(self._slices, shares_of(self._slices), strict=True), top):
            canvas.put(row, left, "■", one.color)
            canvas.write(row, left + _MARK_WIDTH, shorten(one.name, name_width), sheet.colors.text)
            canvas.put(row, share_column, _percent(share).rjust(_SHARE_WIDTH), sheet.colors.text)
            if self._amount_width:
                amount = number(one.amount).rjust(self._amount_width)
                canvas.put(row, share_column + _SHARE_WIDTH, amount, sheet.colors.muted)

    def _write_unit(self, row: int, left: int, width: int) -> None:
        """Say what the amounts measure, above them."""
        sheet = self._sheet
        unit = shorten(clean(sheet.chart.y_label or sheet.chart.series[0].name), width)
        sheet.canvas.write(row, left + width - cell_len(unit), unit, sheet.colors.muted)


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.0005 else "<0.1%"


def _draw_ring(sheet: Sheet, rows: int, slices: Sequence[Slice]) -> None:
    """Draw the slices clockwise from the top. A cell takes the colour of the slice that has most of its quarters."""
    boundaries = list(accumulate(shares_of(slices)))[:-1]
    for row in range(rows):
        for column in range(rows * _COLUMNS_PER_ROW):
            filled = 0
            quarters_by_slice = Counter[int]()
            for bit, (across, down) in enumerate(_QUARTER_CENTRES):
                # From the middle of the ring, whose radius is 1.
                x = (column + across) / rows - 1
                y = 1 - (row + down) / rows * 2
                if _HOLE_RADIUS <= math.hypot(x, y) <= 1:
                    filled |= 1 << bit
                    turn = math.atan2(x, y) / math.tau % 1
                    quarters_by_slice[bisect_right(boundaries, turn)] += 1
            if filled:
                [(index, _)] = quarters_by_slice.most_common(1)
                sheet.canvas.put(row, column, _QUARTER_BLOCKS[filled], slices[index].color)
