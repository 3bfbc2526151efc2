"""Drawing with plotext. No other module calls it.

plotext is never given a chart's data. A NaN aborts the process in its kernel, so every position here is a whole number
of cells or dots. The only text that it gets is tick labels of our own making; `labels.py` says why.
"""

from __future__ import annotations

import math
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from gentui.tui.widgets.charts.colors import RGB
from gentui.tui.widgets.charts.scales import Tick
from gentui.tui.widgets.charts.sheet import Sheet

Cell = tuple[int, int]
"""A column and a row of the plot. Rows count from the bottom."""
Dot = tuple[int, int]
"""The x and y of a braille dot, from the bottom left of the plot."""
Layer = dict[Cell, int]
"""The dots that are set in each cell, as the bits of a braille character."""

DOTS_ACROSS = 2
DOTS_UP = 4
ROUNDING_NUDGE = 1e-6
"""Keeps float noise from putting a value and its own tick on different sides of an edge."""
_BLANK_BRAILLE = 0x2800
_X_AXIS_ROWS = 2  # The line, and the labels under it.
_LOCK = threading.Lock()  # plotext has one figure for the whole process.


class Vertex(NamedTuple):
    """A dot on a line."""

    x: int
    y: int
    joined: bool
    """Whether the line runs to it from the vertex before."""


def cell_of(dot: Dot) -> Cell:
    x, y = dot
    return x // DOTS_ACROSS, y // DOTS_UP


def nearest_cell(place: float) -> int:
    """Round a place on an axis. Halves go up, as they do for dots and labels."""
    return math.floor(place + 0.5 + ROUNDING_NUDGE)


def y_axis_width(ticks: Sequence[Tick]) -> int:
    """Return the columns that a y axis takes: its labels, a space and its line."""
    return max(len(tick.label) for tick in ticks) + 2


def trace(path: Sequence[Vertex], columns: int, rows: int) -> Layer:
    """Draw a dot at each vertex and a line between those that are joined, and return them for `Figure.dots`.

    Each series is drawn on its own. In one figure, the last would hide those in the same cells, and a dozen jagged
    lines would take hundreds of megabytes. Call this before `draw_figure`, since both need plotext's one figure.
    """
    with _cleared_plotext() as plotext:
        figure = plotext.figure
        figure.plot_size(columns, rows)
        figure.axes(False)
        _cell_ruler(figure, "x", columns).frequency(0)
        _cell_ruler(figure, "y", rows).frequency(0)
        across = [_column_at(vertex.x) for vertex in path]
        up = [_row_at(vertex.y) for vertex in path]
        signal = figure.signal(across, up, marker="braille")
        for index, vertex in enumerate(path):
            if vertex.joined:
                signal.line(index)
        figure.draw(signal)
        picture = figure.build().string(colorless=True)
    layer = {}
    for row, text in enumerate(reversed(picture.splitlines())):
        for column, glyph in enumerate(text):
            if glyph != " ":
                layer[column, row] = ord(glyph) - _BLANK_BRAILLE
    return layer


@contextmanager
def draw_figure(sheet: Sheet, left: int, columns: int, rows: int) -> Iterator[Figure]:
    """Give a figure to draw on, and then add it to the foot of the sheet, with its plot starting at column `left`."""
    with _cleared_plotext() as plotext:
        figure = Figure(plotext, sheet, columns, rows)
        yield figure
        figure.copy_to_sheet(left)


@contextmanager
def _cleared_plotext() -> Iterator[Any]:
    """Give plotext, with its figure empty and free to be larger than the terminal."""
    import plotext  # It is slow to import, and upright bars and pies still draw where its compiled part does not load.

    with _LOCK:
        plotext.terminal.limit(False, False)
        plotext.figure.clear()
        try:
            yield plotext
        finally:
            plotext.figure.clear()


class Figure:
    """A plot of `columns` by `rows` cells, and the axes that are added around it. Later marks cover earlier ones."""

    def __init__(self, plotext: Any, sheet: Sheet, columns: int, rows: int) -> None:
        self._plotext = plotext
        self._figure = plotext.figure
        self._sheet = sheet
        self._columns = columns
        self._rows = rows
        self._x_ticks: Sequence[Tick] = ()
        self._y_ticks: Sequence[Tick] = ()
        self._dotted: dict[Cell, tuple[str, RGB]] = {}

    def add_x_axis(self, ticks: Sequence[Tick]) -> None:
        """Add an axis under the plot. A tick with an empty label gets only its mark."""
        self._x_ticks = ticks

    def add_y_axis(self, ticks: Sequence[Tick]) -> None:
        """Add an axis to the left of the plot, with a grid line at each tick."""
        self._y_ticks = ticks
        for place, label in ticks:
            self._figure.line(nearest_cell(place), "horizontal", pixel=self._pixel(self._sheet.rule_color(label)))

    def vertical_rule(self, column: int) -> None:
        self._figure.line(column, "vertical", pixel=self._pixel(self._sheet.grid_color))

    def marks(self, cells: Collection[Cell], glyph: str, color: RGB) -> None:
        columns = [column for column, _ in cells]
        rows = [row for _, row in cells]
        self._figure.draw(self._figure.signal(columns, rows, marker=self._marker(glyph, color)))
        for cell in cells:
            self._dotted.pop(cell, None)

    def dots(self, layers: Sequence[Layer], colors: Sequence[RGB]) -> None:
        """Add layers of dots. A cell has one colour, so layers that share cells take turns: none is hidden."""
        layers_in_cell: defaultdict[Cell, list[int]] = defaultdict(list)
        for index, layer in enumerate(layers):
            for cell in layer:
                layers_in_cell[cell].append(index)
        for cell, indexes in layers_in_cell.items():
            bits = 0
            for index in indexes:
                bits |= layers[index][cell]
            column, _ = cell
            shown = indexes[column % len(indexes)]
            self._dotted[cell] = (chr(_BLANK_BRAILLE + bits), colors[shown])

    def horizontal_bar(self, row: int, first_x: int, last_x: int, color: RGB) -> None:
        """Fill a row from one column of dots to another, in half cells."""
        across = (_column_at(first_x), _column_at(last_x))
        up = (row - 0.25, row + 0.25)
        self._figure.draw(self._figure.rectangle(across, up, marker=self._marker("hd", color)))

    def box(self, row: int, columns: Sequence[int], glyph: str, color: RGB) -> None:
        """Draw a box with whiskers. The five `columns` are a whisker's end, the quartiles, and the other's end."""
        marker = self._marker(glyph, color)
        self._figure.draw(self._figure.box([row], [list(columns)], marker=marker, width=0, orientation="horizontal"))

    def heatmap(self, colors: Sequence[Sequence[RGB]]) -> None:
        """Fill every cell with its colour. The top row comes first."""
        self._figure.draw(self._figure.heatmap(colors))

    def copy_to_sheet(self, left: int) -> None:
        """Build the picture, and copy its glyphs and their colours, but no background, to the foot of the sheet."""
        picture = self._build()
        canvas = self._sheet.canvas
        top = canvas.height
        picture_left = left - (picture.width() - self._columns)
        for row, text in enumerate(picture.string(colorless=True).splitlines()):
            for column, glyph in enumerate(text):
                if glyph != " ":
                    color = picture.get(row, column).foreground() or self._sheet.colors.text
                    canvas.put(top + row, picture_left + column, glyph, color)
        bottom = top + self._rows - 1
        for (column, row), (glyph, color) in self._dotted.items():
            canvas.put(bottom - row, left + column, glyph, color)

    def _build(self) -> Any:
        width = self._columns
        if self._y_ticks:
            width += y_axis_width(self._y_ticks)
        height = self._rows
        if self._x_ticks:
            height += _X_AXIS_ROWS
        self._figure.plot_size(width, height)
        self._figure.axes(False)
        self._set_up_axis("x", self._columns, self._x_ticks)
        spaced_ticks = [Tick(place, f"{label} ") for place, label in self._y_ticks]
        self._set_up_axis("y", self._rows, spaced_ticks)
        return self._figure.build()

    def _set_up_axis(self, axis: str, cells: int, ticks: Sequence[Tick]) -> None:
        """Scale an axis to its cells, and show it if it has ticks."""
        muted = self._pixel(self._sheet.colors.muted)
        ruler = _cell_ruler(self._figure, axis, cells).pixel(muted)
        places = [min(max(nearest_cell(tick.place), 0), cells - 1) for tick in ticks]
        # plotext draws a stray block for a blank string, but not for a blank `colorize`.
        labels = [self._plotext.colorize(tick.label or " ") for tick in ticks]
        ruler.ticks(places, labels)
        self._figure.axes(bool(ticks), pixel=muted, axis=axis, side=0)

    def _marker(self, symbol: str, color: RGB) -> Any:
        return self._plotext.marker(symbol, self._pixel(color))

    def _pixel(self, color: RGB) -> Any:
        return self._plotext.pixel(foreground=color)


def _cell_ruler(figure: Any, axis: str, cells: int) -> Any:
    """Return plotext's ruler for an axis, set so that whole numbers fall at the centres of its cells."""
    return figure.ruler(axis).lim(-0.5, cells - 0.5).alignment(lim="edge")


def _column_at(x: int) -> float:
    """Return where the centre of a dot lies on plotext's x axis."""
    return (x + 0.5) / DOTS_ACROSS - 0.5


def _row_at(y: int) -> float:
    """Return where the centre of a dot lies on plotext's y axis."""
    return (y + 0.5) / DOTS_UP - 0.5
