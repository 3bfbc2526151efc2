"""One chart's axes and marks, while it is being laid out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from gentui.tui.widgets.charts.colors import ChartColors
from gentui.tui.widgets.charts.scales import Tick, horizontal_scale, vertical_scale
from gentui.tui.widgets.charts.sheet import Sheet
from gentui.tui.widgets.charts.times import DAY, period, time_ticks
from gentui.tui.widgets.charts.xaxis import XAxis
from gentui_core.contract import Chart, Series

Point = tuple[float, float]
Place = Callable[[float], float]
"""Gives a value's place along an axis, in percent."""

# The page has colours of its own.
_NO_COLORS = ChartColors((), (0, 0, 0), (0, 0, 0), (0, 0, 0))
_ROWS = 20
_PLOT_PIXELS = 220
_PIXELS_PER_BAR = 12
_PIXELS_BETWEEN_ROWS = 12
_MOST_NAMES = 12
_LONGEST_SHORT_NAME = 4


class Plot:
    COLUMNS = 48
    """Ticks are chosen as for a terminal of this width, which is about that of a phone."""

    def __init__(self, chart: Chart) -> None:
        self.sheet = Sheet(chart, self.COLUMNS, _ROWS, _NO_COLORS)
        self.x_label = chart.x_label
        self.y_label = chart.y_label
        self.x_ticks: list[tuple[float, str]] = []
        self.legend: list[list[Any]] = []
        self.slices: list[list[float]] = []
        self._y_ticks: list[tuple[float, str]] = []
        self._rows: Sequence[str] = ()
        self._columns: list[list[Any]] = []
        self._height = _PLOT_PIXELS
        self._boxes: list[list[Any]] = []
        self._paths: list[list[Any]] = []
        self._dots: list[list[Any]] = []

    def describe(self) -> dict[str, Any]:
        common = {"legend": self.legend, "notes": " ".join(self.sheet.notes)}
        if self.slices:
            return {**common, "slices": self.slices}
        return {
            **common,
            "height": self._height,
            "xLabel": self.x_label,
            "yLabel": self.y_label,
            "xTicks": [[_rounded(place), label] for place, label in self.x_ticks],
            "yTicks": [[_rounded(place), label] for place, label in self._y_ticks],
            "rows": list(self._rows),
            "columns": self._columns,
            "boxes": self._boxes,
            "paths": self._paths,
            "dots": self._dots,
        }

    def scale_up(self, values: Sequence[float]) -> Place:
        """Fit the vertical axis to these values."""
        scale = vertical_scale(min(values), max(values), _ROWS, whole=_are_whole(values))
        self._y_ticks = _in_percent(scale.ticks, _ROWS)
        return lambda value: 100 * scale.at(value) / _ROWS

    def scale_across(self, values: Sequence[float]) -> Place:
        """Fit the horizontal axis to these values."""
        scale = horizontal_scale(min(values), max(values), self.COLUMNS + 1, whole=_are_whole(values))
        self.x_ticks = _in_percent(scale.ticks, self.COLUMNS)
        return lambda value: 100 * scale.at(value) / self.COLUMNS

    def scale_along(self, x: XAxis, order: Sequence[tuple[float, int]]) -> Place:
        """Fit the horizontal axis to a chart's x. `order` holds each place, sorted, with the index of its value."""
        places = [place for place, _ in order]
        if x.kind == "numbers":
            return self.scale_across(places)
        if x.kind == "names":
            names = [x.label(next(same)[1]) for _, same in groupby(order, lambda entry: entry[0])]
            self.name_columns(names)
            return lambda place: 100 * (place + 0.5) / len(names)
        low = places[0]
        high = places[-1]
        whole_days = x.kind == "dates" and all(place % DAY == 0 for place in places)
        self.x_ticks = _in_percent(time_ticks(low, high, self.COLUMNS + 1, whole_days=whole_days), self.COLUMNS)
        dates = period(low, high) if x.kind == "dates" else ""
        self.x_label = " · ".join(part for part in (self.x_label, dates, x.zone) if part)
        return lambda place: 100 * (place - low) / (high - low) if high > low else 50

    def name_columns(self, names: Sequence[str]) -> None:
        """Write names under even slots. Of many, only some are written, each with the room of its neighbours."""
        are_short = max(map(len, names)) <= _LONGEST_SHORT_NAME
        stride = math.ceil(len(names) / (_MOST_NAMES if are_short else _MOST_NAMES * 2 / 3))
        if len(names) <= _MOST_NAMES:
            stride = 1
        pitch = 100 / len(names)
        for slot in range(stride // 2, len(names), stride):
            self._columns.append([_rounded(pitch * (slot + 0.5 - stride / 2)), _rounded(pitch * stride), names[slot]])

    def name_rows(self, names: Sequence[str], bars_per_row: int) -> None:
        """Write names beside even rows. As in the terminal, `x_label` names them, and `y_label` their values."""
        self._rows = names
        self._height = len(names) * (bars_per_row * _PIXELS_PER_BAR + _PIXELS_BETWEEN_ROWS)
        chart = self.sheet.chart
        if chart.type != "heatmap":
            self.x_label = chart.y_label
            self.y_label = chart.x_label

    def name_series(self, series: Sequence[Series]) -> None:
        self.legend = [[position, one.name] for position, one in enumerate(series) if one.name]

    def box(self, series: int, across: Point, up: Point, hint: str, strength: float = 1) -> None:
        """Add a rectangle between two places on each axis. One of no size is not drawn."""
        left, right = sorted(across)
        bottom, top = sorted(up)
        if left < right and bottom < top:
            sizes = map(_rounded, (left, bottom, right - left, top - bottom, strength))
            self._boxes.append([series, *sizes, hint])

    def dot(self, series: int, x: float, y: float, hint: str) -> None:
        self._dots.append([series, _rounded(x), _rounded(y), hint])

    def path(self, series: int, kind: str, points: Sequence[Point]) -> None:
        if len(points) > 1:
            self._paths.append([series, kind, "M" + "L".join(map(_in_svg, points))])

    def cloud(self, series: int, points: Sequence[Point]) -> None:
        """Add dots with no hints, as one path."""
        distinct = dict.fromkeys(map(_in_svg, points))
        if distinct:
            self._paths.append([series, "cloud", "".join(f"M{point}h0" for point in distinct)])


def _are_whole(values: Sequence[float]) -> bool:
    return max(values) > min(values) and all(value % 1 == 0 for value in values)


def _in_percent(ticks: Sequence[Tick], cells: int) -> list[tuple[float, str]]:
    return [(100 * place / cells, label) for place, label in ticks]


def _rounded(place: float) -> float:
    return round(place, 2)


def _in_svg(point: Point) -> str:
    x, y = point
    return f"{_rounded(x):g} {_rounded(100 - y):g}"
