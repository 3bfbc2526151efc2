"""One drawing in progress: the plot, and the legend and notes under it."""

from __future__ import annotations

from collections.abc import Sequence

from rich.cells import cell_len, chop_cells
from rich.text import Text

from gentui.tui.widgets.charts.canvas import Canvas, clean, shorten, style_of
from gentui.tui.widgets.charts.colors import RGB, ChartColors, faded, series_color
from gentui_core.contract import Chart, Misfit, Series
from gentui_core.text import count

MAX_SERIES = 12
"""More colours than this cannot be told apart."""


class Sheet:
    def __init__(self, chart: Chart, width: int, height: int, colors: ChartColors) -> None:
        self.chart = chart
        self.width = width
        self.height = height
        self.colors = colors
        self.grid_color = faded(colors, colors.muted, 0.28)
        self.canvas = Canvas(width)
        self.notes: list[str] = []

    def color(self, index: int) -> RGB:
        return series_color(self.colors, index)

    def series(self, limit: int = MAX_SERIES) -> list[Series]:
        """The first series that hold numbers, under names that are safe to draw."""
        filled = [
            (index, one)
            for index, one in enumerate(self.chart.series, 1)
            if any(value is not None for value in one.values)
        ]
        if not filled:
            raise Misfit('"series" holds no numbers')
        if empty := len(self.chart.series) - len(filled):
            self.notes.append(f"Left out: {empty:,} series with no numbers.")
        self.note_first(limit, len(filled), "series")
        several = len(self.chart.series) > 1
        return [
            Series(clean(one.name) or (f"series {index}" if several else ""), one.values)
            for index, one in filled[:limit]
        ]

    def note_first(self, shown: int, total: int, things: str) -> None:
        if shown < total:
            self.notes.append(f"Showing the first {shown:,} of {total:,} {things}.")

    def note_gaps(self, series: Sequence[Series]) -> None:
        """For charts in which a gap leaves no hole to see."""
        if gaps := sum(one.values.count(None) for one in series):
            self.notes.append(f"Left out: {count(gaps, 'value')} with no number.")

    def caption(self, label: str) -> None:
        """Name the upright axis, above it."""
        self.canvas.write(self.canvas.height, 0, clean(label), self.colors.muted)

    def footer(self, label: str, left: int, columns: int) -> None:
        """Name the level axis, under its middle."""
        label = shorten(clean(label), self.width)
        column = min(left + (columns - cell_len(label)) // 2, self.width - cell_len(label))
        self.canvas.write(self.canvas.height, max(column, 0), label, self.colors.muted)

    def legend(self, series: Sequence[Series], left: int, marks: str = "■") -> None:
        row, column = self.canvas.height, left
        room = self.width - left - 2
        for index, one in enumerate(series):
            if name := shorten(one.name, room if len(series) <= 4 else min(room, 30)):
                if column > left and column + 2 + cell_len(name) > self.width:
                    row, column = row + 1, left
                self.canvas.put(row, column, marks[index % len(marks)], self.color(index))
                self.canvas.write(row, column + 2, name, self.colors.text)
                column += cell_len(name) + 5

    def lines(self) -> list[Text]:
        muted = style_of(self.colors.muted)
        notes = [Text.assemble((line, muted), no_wrap=True, end="") for line in wrap(" ".join(self.notes), self.width)]
        lines = [*self.canvas.lines(), *notes]
        for line in lines:
            # Odd runs of marks and selectors can measure wider on a line than they did alone.
            while line.cell_len > self.width:
                line.right_crop(1)
        return lines


def wrap(text: str, width: int) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and cell_len(lines[-1]) + 1 + cell_len(word) <= width:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, width)
    return lines
