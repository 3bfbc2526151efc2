"""The card for `show_chart`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rich.segment import Segment

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, span
from gentui.tui.widgets.charts.colors import ChartColors
from gentui.tui.widgets.charts.draw import draw_chart
from gentui.tui.widgets.generic import GenericCard
from gentui_core.contract import Chart, read_chart
from gentui_core.text import one_line

_MAX_WIDTH = 120
_MIN_HEIGHT = 10
_MAX_HEIGHT = 18


class ChartCard(GenericCard):
    """Shows a call as a chart once its arguments are complete, and as any other call until then."""

    _chart: Chart | None = None
    _plot: Sequence[Line] = ()
    _plot_key: object = None

    def on_end(self, args: dict[str, Any]) -> None:
        self._chart = read_chart(args)

    def title(self, width: int, ink: Ink) -> list[Segment]:
        if self._chart is None:
            return super().title(width, ink)
        title = one_line(self._chart.title, width) or f"{self._chart.type} chart"
        return [span(title, BOLD)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        if self._chart is None:
            return super().preview(width, ink)
        lines = list(self._draw_plot(self._chart, width, ink))
        if self.call.status == "failed":
            lines.extend(self.outcome(width, ink))
        return lines

    def _draw_plot(self, chart: Chart, width: int, ink: Ink) -> Sequence[Line]:
        """Draw the chart about half a screen tall. The drawing is kept until the chart, size or theme changes."""
        height = min(max(self.app.size.height // 2 - 1, _MIN_HEIGHT), _MAX_HEIGHT)
        key = (id(chart), width, height, ink)
        if key != self._plot_key:
            texts = draw_chart(chart, min(width, _MAX_WIDTH), height, _chart_colors(ink))
            self._plot = [Line(list(text.render(self.app.console))) for text in texts]
            self._plot_key = key
        return self._plot


def _chart_colors(ink: Ink) -> ChartColors:
    distinct = dict.fromkeys(color.rgb for color in ink.colors)
    return ChartColors(
        series=tuple(distinct),
        text=ink.foreground.rgb,
        muted=ink.muted_color.rgb,
        background=ink.background.rgb,
    )
