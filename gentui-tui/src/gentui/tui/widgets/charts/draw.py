"""From a chart's type to its drawing."""

from __future__ import annotations

from collections.abc import Callable

from rich.text import Text

from gentui.tui.widgets.charts.bars import bar, stacked_bar
from gentui.tui.widgets.charts.box import box
from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.colors import ChartColors
from gentui.tui.widgets.charts.hbar import hbar
from gentui.tui.widgets.charts.heatmap import heatmap
from gentui.tui.widgets.charts.histogram import histogram
from gentui.tui.widgets.charts.pie import pie
from gentui.tui.widgets.charts.points import area, line, scatter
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
_MIN_HEIGHT = 5
_MIN_WIDTH_FOR_WORDS = 6


def draw_chart(chart: Chart, width: int, height: int, colors: ChartColors) -> list[Text]:
    """Draw a chart as lines of at most `width` cells.

    They hold a plot about `height` rows tall, its legend, and notes on what was left out or merged.
    Raises `Misfit` if the data cannot be drawn. Too little room is no fault of the data, and only gets a note.
    """
    if chart.type not in _PAINTERS:
        raise Misfit(f'"type" is {one_line(chart.type, 30)}, not one of {", ".join(_PAINTERS)}')
    width = max(width, 1)
    height = max(height, _MIN_HEIGHT)
    sheet = Sheet(chart, width, height, colors)
    try:
        _PAINTERS[chart.type](sheet)
    except TooNarrow:
        sheet = Sheet(chart, width, height, colors)
        sheet.note("Too narrow to draw." if width >= _MIN_WIDTH_FOR_WORDS else "…")
    return sheet.lines()
