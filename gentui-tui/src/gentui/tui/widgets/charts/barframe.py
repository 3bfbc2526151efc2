"""The grid of an upright bar chart, and the bars on it.

These bars are drawn here, in eighths of a row. plotext's move in half rows, so on a plot ten rows tall it gives 1 and
4 out of 100 the same height.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.colors import RGB
from gentui.tui.widgets.charts.scales import number, vertical_scale
from gentui.tui.widgets.charts.sheet import MIN_COLUMNS, Sheet

_RISING = " ▁▂▃▄▅▆▇█"
_FALLING = " ▔▔▀▀▀▀██"  # Common fonts have no other blocks that hang from the top.


class Part(NamedTuple):
    """One series' share of a bar."""

    value: float
    color: RGB


class BarFrame:
    """A plot with values up its left side. Its rows count from the bottom."""

    def __init__(self, sheet: Sheet, low: float, high: float, *, whole: bool) -> None:
        self._sheet = sheet
        self._rows = sheet.height - 1
        self._scale = vertical_scale(low, high, self._rows - 1, whole=whole)
        self._zero_row = round(self._scale.at(0))
        self._bottom = 0
        self.left = max(len(tick.label) for tick in self._scale.ticks) + 1
        self.columns = sheet.width - self.left
        if self.columns < MIN_COLUMNS:
            raise TooNarrow

    def draw_grid(self, caption: str, columns: int) -> None:
        """Draw the ticks and their lines, `columns` wide. A line lies at the foot of its row, where a bar starts."""
        sheet = self._sheet
        sheet.caption(caption)
        self.columns = columns
        self._bottom = sheet.canvas.height + self._rows - 1
        for place, label in self._scale.ticks:
            row = round(place)
            sheet.canvas.write(self._bottom - row, self.left - 1 - len(label), label, sheet.colors.muted)
            self._put(row, 0, "_" * columns, sheet.rule_color(label))

    def draw_bar(self, column: int, thickness: int, parts: Sequence[Part]) -> int:
        """Stack parts of one sign outwards from zero. Returns how many of them were too thin to get a cell."""
        if not parts or parts[0].value == 0:
            return 0
        totals = accumulate(part.value for part in parts)
        edges = [0.0, *map(self._rows_from_zero, totals)]
        eighths = _eighths(edges[-1])
        shown = set()
        for step in range(math.ceil(eighths / 8)):
            # A cell has one colour: that of the part which fills most of it.
            shares = [min(end, step + 1) - max(start, step) for start, end in pairwise(edges)]
            index = shares.index(max(shares))
            shown.add(index)
            filled = min(eighths - step * 8, 8)
            if parts[0].value > 0:
                self._put(self._zero_row + step, column, _RISING[filled] * thickness, parts[index].color)
            else:
                self._put(self._zero_row - 1 - step, column, _FALLING[filled] * thickness, parts[index].color)
        return len(parts) - len(shown)

    def write_value(self, column: int, thickness: int, value: float) -> None:
        """Write a value above its bar, or above zero if the bar hangs from it."""
        row = self._zero_row
        if value > 0:
            row += math.ceil(_eighths(self._rows_from_zero(value)) / 8)
        label = number(value)
        self._put(row, column + (thickness - len(label)) // 2, label, self._sheet.colors.text)

    def _rows_from_zero(self, value: float) -> float:
        return abs(self._scale.at(value) - self._zero_row)

    def _put(self, row: int, column: int, glyphs: str, color: RGB) -> None:
        if 0 <= row < self._rows:
            self._sheet.canvas.put(self._bottom - row, self.left + column, glyphs, color)


def _eighths(rows: float) -> int:
    """Round the height of a bar to eighths of a row. The smallest bar still gets one."""
    return max(round(rows * 8), 1)
