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
MIN_COLUMNS = 6
"""With fewer columns for its data, a chart is too narrow to draw."""

_GRID_STRENGTH = 0.28
_MAX_SERIES_WITH_FULL_NAMES = 4
_SHORT_NAME_WIDTH = 30
_LEGEND_MARK_WIDTH = 2
_LEGEND_GAP = 3


class Sheet:
    """A chart, the room and colours that it has, and what has been drawn of it so far."""

    def __init__(self, chart: Chart, width: int, height: int, colors: ChartColors) -> None:
        self.chart = chart
        self.width = width
        self.height = height
        self.colors = colors
        self.grid_color = faded(colors, colors.muted, _GRID_STRENGTH)
        self.canvas = Canvas(width)
        self.notes: list[str] = []

    def color(self, index: int) -> RGB:
        return series_color(self.colors, index)

    def rule_color(self, tick_label: str) -> RGB:
        """Return the colour of the grid line at a tick. The line at zero is stronger."""
        return self.colors.muted if tick_label == "0" else self.grid_color

    def series(self, limit: int = MAX_SERIES) -> list[Series]:
        """Return the first series that hold numbers, under names that are safe to draw, and note the others."""
        filled = []
        for position, one in enumerate(self.chart.series, 1):
            if any(value is not None for value in one.values):
                filled.append((position, one))
        if not filled:
            raise Misfit('"series" holds no numbers')
        if empty := len(self.chart.series) - len(filled):
            self.note(f"Left out: {empty:,} series with no numbers.")
        if limit < len(filled):
            self.note(f"Showing the first {limit:,} of {len(filled):,} series.")
        shown = []
        for position, one in filled[:limit]:
            name = clean(one.name)
            if not name and len(self.chart.series) > 1:
                name = f"series {position}"
            shown.append(Series(name, one.values))
        return shown

    def note(self, *sentences: str) -> None:
        """Add to the notes under the chart."""
        self.notes.extend(sentences)

    def note_gaps(self, series: Sequence[Series]) -> None:
        """Note how many values are missing. It is for charts in which a gap leaves no hole to see."""
        if gaps := sum(one.values.count(None) for one in series):
            self.note(f"Left out: {count(gaps, 'value')} with no number.")

    def caption(self, label: str) -> None:
        """Name the vertical axis, above it."""
        self.canvas.write(self.canvas.height, 0, clean(label), self.colors.muted)

    def footer(self, label: str, left: int, columns: int) -> None:
        """Name the horizontal axis, under its middle."""
        label = shorten(clean(label), self.width)
        centred = left + (columns - cell_len(label)) // 2
        column = max(min(centred, self.width - cell_len(label)), 0)
        self.canvas.write(self.canvas.height, column, label, self.colors.muted)

    def legend(self, series: Sequence[Series], left: int, marks: str = "■") -> None:
        """List the series that have names, each after the next of `marks`, on as many rows as it takes."""
        room = self.width - left - _LEGEND_MARK_WIDTH
        if len(series) > _MAX_SERIES_WITH_FULL_NAMES:
            room = min(room, _SHORT_NAME_WIDTH)
        row = self.canvas.height
        column = left
        for index, one in enumerate(series):
            name = shorten(one.name, room)
            if not name:
                continue
            entry_width = _LEGEND_MARK_WIDTH + cell_len(name)
            if column > left and column + entry_width > self.width:
                row += 1
                column = left
            self.canvas.put(row, column, marks[index % len(marks)], self.color(index))
            self.canvas.write(row, column + _LEGEND_MARK_WIDTH, name, self.colors.text)
            column += entry_width + _LEGEND_GAP

    def lines(self) -> list[Text]:
        """Return the finished drawing, with the notes under it."""
        lines = self.canvas.lines()
        muted = style_of(self.colors.muted)
        for text in wrap(" ".join(self.notes), self.width):
            lines.append(Text.assemble((text, muted), no_wrap=True, end=""))
        for line in lines:
            # Odd runs of marks and selectors can measure wider on a line than they did alone.
            while line.cell_len > self.width:
                line.right_crop(1)
        return lines


def wrap(text: str, width: int) -> list[str]:
    """Break text into lines of at most `width` cells, between words where it can."""
    lines: list[str] = []
    for word in text.split():
        if lines and cell_len(lines[-1]) + 1 + cell_len(word) <= width:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, width)
    return lines
