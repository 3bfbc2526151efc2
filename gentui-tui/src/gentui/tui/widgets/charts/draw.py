"""From a chart's type to its drawing."""

from __future__ import annotations

from collections.abc import Callable

from rich.text import Text

from gentui.tui.widgets.charts.bars import bar, histogram, stacked_bar
from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.colors import ChartColors
from gentui.tui.widgets.charts.heatmap import heatmap
from gentui.tui.widgets.charts.pie import pie
from gentui.tui.widgets.charts.points import area, line, scatter
from gentui.tui.widgets.charts.rows import box, hbar
from gentui.tui.widgets.charts.sheet import Sheet
from gentui_core.contract import Chart, Misfit
from gentui_core.text import one_line

_PAINTERS: dict[str, Callable[[Sheet], None]] = {
    "line": line,
    "bar": bar,
    "scatter": scatter,
    "histogram": histogram,
    "hbar": hbar,
    "stacked_bar": stacked_bar,
    "area": area,
    "box": box,
    "heatmap": heatmap,
    "pie": pie,
}
_LEAST_HEIGHT = 5


def draw_chart(chart: Chart, width: int, height: int, colors: ChartColors) -> list[Text]:
    """Lines of at most `width` cells: a plot about `height` rows tall, its legend, and what was left out or merged.

    Raises `Misfit` if the data cannot be drawn. Too little room is no fault of the data, and only gets a note.
    """
    if chart.type not in _PAINTERS:
        raise Misfit(f'"type" is {one_line(chart.type, 30)}, not one of {", ".join(_PAINTERS)}')
    width, height = max(width, 1), max(height, _LEAST_HEIGHT)
    sheet = Sheet(chart, width, height, colors)
    try:
        _PAINTERS[chart.type](sheet)
    except TooNarrow:
        sheet = Sheet(chart, width, height, colors)
        sheet.notes.append("Too narrow to draw." if width >= 6 else "…")
    return sheet.lines()
