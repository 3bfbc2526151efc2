"""`show_chart`."""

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

_WIDEST = 120


class ChartCard(GenericCard):
    _chart: Chart | None = None
    _plot: tuple[object, list[Line]] = (None, [])

    def on_end(self, args: dict[str, Any]) -> None:
        self._chart = read_chart(args)

    def title(self, width: int, ink: Ink) -> list[Segment]:
        if self._chart is None:
            return super().title(width, ink)
        return [span(one_line(self._chart.title, width) or f"{self._chart.type} chart", BOLD)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        if self._chart is None:
            return super().preview(width, ink)
        return [
            *self._draw_plot(self._chart, width, ink),
            *(self.outcome(width, ink) if self.call.status == "failed" else ()),
        ]

    def _draw_plot(self, chart: Chart, width: int, ink: Ink) -> list[Line]:
        height = min(max(self.app.size.height // 2 - 1, 10), 18)
        key = (id(chart), width, height, ink)
        if key != self._plot[0]:
            series = tuple(dict.fromkeys(color.rgb for color in ink.colors))
            colors = ChartColors(series, ink.foreground.rgb, ink.muted_color.rgb, ink.background.rgb)
            texts = draw_chart(chart, min(width, _WIDEST), height, colors)
            self._plot = key, [Line(list(text.render(self.app.console))) for text in texts]
        return self._plot[1]
