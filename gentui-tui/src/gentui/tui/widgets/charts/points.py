"""Line, area and scatter charts: values placed along x."""

from __future__ import annotations

from collections.abc import Sequence

from gentui.tui.widgets.charts.colors import faded
from gentui.tui.widgets.charts.figure import DOTS_ACROSS, Dot, Figure, Layer, Vertex, cell_of, trace
from gentui.tui.widgets.charts.paths import cloud_path, fill_path, line_path, lone_dots
from gentui.tui.widgets.charts.sheet import Sheet
from gentui.tui.widgets.charts.xyplot import XYPlot

_MARKS = "●◆▲■▼○"
_MAX_MARKS = 250
"""A scatter with more points than this is drawn in dots."""
_FILL_STRENGTH = 0.55


def line(sheet: Sheet) -> None:
    plot = XYPlot(sheet)
    lines = [trace(path, plot.columns, plot.rows) for path in _line_paths(sheet, plot)]
    with plot.draw("━") as figure:
        _draw_lines(sheet, plot, figure, lines)


def area(sheet: Sheet) -> None:
    """Draw lines, filled to zero. Large areas go behind small ones."""
    plot = XYPlot(sheet, from_zero=True)
    fills = []
    edges = []
    for path in _line_paths(sheet, plot):
        fill = trace(fill_path(path, plot.dot_y(0)), plot.columns, plot.rows)
        outline = trace(path, plot.columns, plot.rows)
        fills.append(fill)
        edges.append({cell: bits | fill.get(cell, 0) for cell, bits in outline.items()})
    with plot.draw("■") as figure:
        for index in sorted(range(len(fills)), key=lambda index: len(fills[index]), reverse=True):
            figure.dots([fills[index]], [faded(sheet.colors, sheet.color(index), _FILL_STRENGTH)])
        _draw_lines(sheet, plot, figure, edges)


def scatter(sheet: Sheet) -> None:
    """Draw a mark for each point, or a dot if there are many, and note how many fall on another."""
    plot = XYPlot(sheet, share_names=True)
    clouds = []
    for dots in plot.dots:
        clouds.append([dot for dot in dots if dot is not None])
    if sum(map(len, clouds)) <= _MAX_MARKS:
        _scatter_marks(sheet, plot, clouds)
    else:
        _scatter_dots(sheet, plot, clouds)


def _scatter_marks(sheet: Sheet, plot: XYPlot, clouds: Sequence[Sequence[Dot]]) -> None:
    """Draw each series with a mark of its own."""
    # Within a name's slot, across means nothing, so series can stand side by side.
    side_by_side = plot.columns_per_name >= len(clouds) * 2
    marked = set()
    with plot.draw(_MARKS) as figure:
        for index, cloud in enumerate(clouds):
            shift = index - len(clouds) // 2 if side_by_side else 0
            cells = {(column + shift, row) for column, row in map(cell_of, cloud)}
            figure.marks(cells, _MARKS[index % len(_MARKS)], sheet.color(index))
            marked.update(cells)
    _note_overlap(sheet, clouds, len(marked))


def _scatter_dots(sheet: Sheet, plot: XYPlot, clouds: Sequence[Sequence[Dot]]) -> None:
    """Draw the series in dots. They are traced all at once, since a cell shows the dots of all in one colour."""
    all_dots = {dot for cloud in clouds for dot in cloud}
    traced = trace(cloud_path(all_dots), plot.columns, plot.rows)
    layers = []
    for cloud in clouds:
        layers.append({cell: traced[cell] for cell in map(cell_of, set(cloud))})
    with plot.draw("●") as figure:
        figure.dots(layers, [sheet.color(index) for index in range(len(layers))])
    _note_overlap(sheet, clouds, len(all_dots))


def _note_overlap(sheet: Sheet, clouds: Sequence[Sequence[Dot]], drawn: int) -> None:
    total = sum(map(len, clouds))
    if drawn < total:
        sheet.note(f"Overlapping: {total - drawn:,} of {total:,} points.")


def _line_paths(sheet: Sheet, plot: XYPlot) -> list[list[Vertex]]:
    longest = max(map(len, plot.dots))
    if longest > plot.columns * DOTS_ACROSS:
        sheet.note(f"{longest:,} points are merged to fit, keeping highs and lows.")
    return [line_path(dots) for dots in plot.dots]


def _draw_lines(sheet: Sheet, plot: XYPlot, figure: Figure, lines: Sequence[Layer]) -> None:
    figure.dots(lines, [sheet.color(index) for index in range(len(lines))])
    # A point with a gap on both sides would be a single dot, which is easily missed.
    for index, dots in enumerate(plot.dots):
        if len(dots) <= plot.columns:
            figure.marks([cell_of(dot) for dot in lone_dots(dots)], "●", sheet.color(index))
