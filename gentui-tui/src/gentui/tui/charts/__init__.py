"""Charts as lines of coloured text. Nothing here knows of Textual."""

from gentui.tui.charts.colors import RGB, ChartColors
from gentui.tui.charts.draw import draw_chart

__all__ = ["RGB", "ChartColors", "draw_chart"]
