"""The card for `show_chart`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rich.segment import Segment

from gentui.tui.kit.draw.deferred import Deferred, drawing_note
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, span, width_of
from gentui.tui.widgets.charts.colors import ChartColors
from gentui.tui.widgets.charts.draw import draw_chart
from gentui.tui.widgets.generic import GenericCard
from gentui_core.contract import Chart, read_chart
from gentui_core.text import one_line

_MAX_WIDTH = 120
_MIN_HEIGHT = 10
_MAX_HEIGHT = 18
_MOST_POINTS_AT_ONCE = 2000


class ChartCard(GenericCard):
    """Shows a call as a chart once its arguments are complete, and as any other call until then."""

    _chart: Chart | None = None

    def __init__(self, call_id: str = "", tool_name: str = "", **widget: Any) -> None:
        super().__init__(call_id, tool_name, **widget)
        self._plot: Deferred[list[Line]] = Deferred(self.view)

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
        console = self.app.console

        def draw() -> list[Line]:
            texts = draw_chart(chart, min(width, _MAX_WIDTH), height, _chart_colors(ink))
            return [Line(list(text.render(console))) for text in texts]

        points = sum(len(series.values) for series in chart.series)
        is_small = points <= _MOST_POINTS_AT_ONCE
        lines = self._plot.get((chart, width, height, ink), draw, is_quick=is_small, is_slow=not is_small)
        if lines is None or (self._plot.is_late and max(width_of(line.segments) for line in lines) > width):
            # A plot that is cut at the edge would mislead.
            return [drawing_note(self.view, ink), *[BLANK] * height]
        return lines


def _chart_colors(ink: Ink) -> ChartColors:
    distinct = dict.fromkeys(color.rgb for color in ink.colors)
    return ChartColors(
        series=tuple(distinct),
        text=ink.foreground.rgb,
        muted=ink.muted_color.rgb,
        background=ink.background.rgb,
    )
