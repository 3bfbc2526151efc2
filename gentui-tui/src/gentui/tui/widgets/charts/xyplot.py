"""The axes of a line, area or scatter chart, and where each value falls between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.figure import (
    DOTS_ACROSS,
    DOTS_UP,
    ROUNDING_NUDGE,
    Dot,
    Figure,
    draw_figure,
    y_axis_width,
)
from gentui.tui.widgets.charts.labels import Categories, fit_categories, tick_marks, write_ticks
from gentui.tui.widgets.charts.placing import note_unplaced, order_along
from gentui.tui.widgets.charts.scales import Tick, horizontal_scale, vertical_scale
from gentui.tui.widgets.charts.sheet import MIN_COLUMNS, Sheet
from gentui.tui.widgets.charts.times import DAY, period, time_ticks
from gentui.tui.widgets.charts.xaxis import XAxis, read_x
from gentui_core.contract import Series

_Point = tuple[float, float | None]
"""A place on the x axis, and the value there, or None for a gap."""


@dataclass(frozen=True)
class _XLayout:
    """How the x axis is spread over the columns of the plot."""

    column_at: Callable[[float], float]
    ticks: Sequence[Tick]
    footer: str
    name_rows: Sequence[Sequence[Tick]] = ()
    columns_per_name: float = 0


class XYPlot:
    """A chart's series as dots on a plot. With `share_names`, values whose names are equal share a place."""

    def __init__(self, sheet: Sheet, *, from_zero: bool = False, share_names: bool = False) -> None:
        self._sheet = sheet
        self.series = sheet.series()
        x = read_x(sheet, self.series)
        order = order_along(sheet, x, share_names=share_names)
        points = [_points_in_order(one, order) for one in self.series]
        values = [value for one in points for _, value in one if value is not None]
        note_unplaced(sheet, self.series, len(values))

        low = min(values)
        high = max(values)
        if from_zero:
            low = min(low, 0)
            high = max(high, 0)
        whole = high > low and all(value % 1 == 0 for value in values)
        self.rows = sheet.height - 1
        self._y_scale = vertical_scale(low, high, self.rows - 1, whole=whole)
        self._left = y_axis_width(self._y_scale.ticks)
        self.columns = sheet.width - self._left
        if self.columns < MIN_COLUMNS:
            raise TooNarrow

        if x.kind == "names":
            self._x_layout = self._lay_out_names(x, order)
        elif x.kind == "numbers":
            self._x_layout = self._lay_out_numbers([place for place, _ in order])
        else:
            self._x_layout = self._lay_out_times(x, [place for place, _ in order])
        self.dots = [self._to_dots(one) for one in points]
        """For each series, its dots in the order of x, with None for a gap."""

    @property
    def columns_per_name(self) -> float:
        """The columns that each name has, or 0 if x does not hold names."""
        return self._x_layout.columns_per_name

    def dot_y(self, value: float) -> int:
        y = int((self._y_scale.at(value) + 0.5) * DOTS_UP + ROUNDING_NUDGE)
        return min(max(y, 0), self.rows * DOTS_UP - 1)

    @contextmanager
    def draw(self, legend_marks: str) -> Iterator[Figure]:
        """Give a figure with these axes to draw the series on, and then write the labels and legend under it."""
        sheet = self._sheet
        sheet.caption(sheet.chart.y_label)
        with draw_figure(sheet, self._left, self.columns, self.rows) as figure:
            figure.add_x_axis(self._x_layout.ticks)
            figure.add_y_axis(self._y_scale.ticks)
            yield figure
        write_ticks(sheet, self._left, *self._x_layout.name_rows)
        sheet.footer(self._x_layout.footer, self._left, self.columns)
        sheet.legend(self.series, self._left, legend_marks)

    def _to_dots(self, points: Sequence[_Point]) -> list[Dot | None]:
        column_at = self._x_layout.column_at
        last_x = self.columns * DOTS_ACROSS - 1
        dots: list[Dot | None] = []
        for place, value in points:
            if value is None:
                dots.append(None)
            else:
                x = int((column_at(place) + 0.5) * DOTS_ACROSS + ROUNDING_NUDGE)
                dots.append((min(max(x, 0), last_x), self.dot_y(value)))
        return dots

    def _lay_out_names(self, x: XAxis, order: Sequence[tuple[float, int]]) -> _XLayout:
        first_index_at: dict[float, int] = {}
        for place, index in order:
            first_index_at.setdefault(place, index)
        pitch = self.columns / len(first_index_at)
        categories = Categories(
            total=len(first_index_at),
            label=lambda place: x.label(first_index_at[place]),
            first=pitch / 2 - 0.5,
            pitch=pitch,
            are_names=True,
        )
        name_rows = fit_categories(self._sheet, self._left, categories)
        return _XLayout(
            column_at=lambda place: (place + 0.5) * pitch - 0.5,
            ticks=tick_marks(name_rows),
            footer=self._sheet.chart.x_label,
            name_rows=name_rows,
            columns_per_name=pitch,
        )

    def _lay_out_numbers(self, places: Sequence[float]) -> _XLayout:
        whole = all(place % 1 == 0 for place in places)
        scale = horizontal_scale(places[0], places[-1], self.columns, whole=whole)
        return _XLayout(scale.at, scale.ticks, self._sheet.chart.x_label)

    def _lay_out_times(self, x: XAxis, places: Sequence[float]) -> _XLayout:
        low = places[0]
        high = places[-1]

        def column_at(place: float) -> float:
            share = (place - low) / (high - low) if high > low else 0.5
            return (self.columns - 1) * share

        whole_days = x.kind == "dates" and all(place % DAY == 0 for place in places)
        ticks = time_ticks(low, high, self.columns, whole_days=whole_days)
        dates = period(low, high) if x.kind == "dates" else ""
        footer = " · ".join(part for part in (self._sheet.chart.x_label, dates, x.zone) if part)
        return _XLayout(column_at, ticks, footer)


def _points_in_order(series: Series, order: Sequence[tuple[float, int]]) -> list[_Point]:
    """Pair each value with its place. `order` holds each place and the index of its value."""
    return [(place, series.values[index]) for place, index in order if index < len(series.values)]
