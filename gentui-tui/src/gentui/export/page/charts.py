"""Lays a chart out for chart.js, with the scales, bins and notes of the terminal's charts.

Every place is a percentage of the plot, from its left or its bottom.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby, zip_longest
from typing import Any

from gentui.export.page.plot import Plot
from gentui.tui.widgets.charts.bars import merge_extra_series, require_finite, stack_ends
from gentui.tui.widgets.charts.box import quantile, whisker_ends
from gentui.tui.widgets.charts.histogram import count_samples, edge_ticks
from gentui.tui.widgets.charts.pie import read_slices, shares_of
from gentui.tui.widgets.charts.placing import note_unplaced, order_along
from gentui.tui.widgets.charts.scales import Scale, extent, number
from gentui.tui.widgets.charts.slots import Slots, first_slots, fit_slots
from gentui.tui.widgets.charts.xaxis import note_unlabelled, read_x
from gentui_core.contract import Chart, Series, as_text

_MOST_BARS = 200
_MOST_ROWS = 60
_MOST_DOTS = 250
# The points of a line get dots while they lie far enough apart.
_MOST_DOTS_ON_A_LINE = 31
# The share of its slot that a bar, or a group of bars, fills.
_BAR_SHARE = 0.72
_FAINTEST_TILE = 0.12


def describe_chart(chart: Chart) -> dict[str, Any]:
    """Raises Misfit if the data cannot be drawn."""
    plot = Plot(chart)
    _LAYOUTS[chart.type](plot)
    return {"type": "chart", **plot.describe(), "data": _data_of(chart)}


def _data_of(chart: Chart) -> dict[str, Any]:
    columns = [[_exact(value) for value in one.values] for one in chart.series]
    names = [one.name or f"series {position}" for position, one in enumerate(chart.series, 1)]
    if chart.x:
        columns.insert(0, [as_text(value) for value in chart.x])
        names.insert(0, chart.x_label or "x")
    return {"columns": names, "rows": [list(row) for row in zip_longest(*columns, fillvalue="")]}


def _exact(value: float | None) -> str:
    return "" if value is None else repr(value).removesuffix(".0")


def _hint(label: str, one: Series, value: float) -> str:
    return " · ".join(text for text in (label, one.name, _exact(value)) if text)


def _points(plot: Plot) -> None:
    """Lay out a line, an area or a scatter."""
    sheet = plot.sheet
    kind = sheet.chart.type
    series = sheet.series()
    x = read_x(sheet, series)
    order = order_along(sheet, x, share_names=kind == "scatter")
    rows = [[(place, index, one.values[index]) for place, index in order if index < len(one.values)] for one in series]
    values = [value for row in rows for _, _, value in row if value is not None]
    note_unplaced(sheet, series, len(values))

    up = plot.scale_up([*values, 0] if kind == "area" else values)
    across = plot.scale_along(x, order)
    has_dots = len(values) <= _MOST_DOTS if kind == "scatter" else len(order) <= _MOST_DOTS_ON_A_LINE
    for position, (one, row) in enumerate(zip(series, rows, strict=True)):
        # A gap ends a stretch of the line.
        for _, stretch in groupby(row, lambda point: point[2] is None):
            known = [(place, index, value) for place, index, value in stretch if value is not None]
            points = [(across(place), up(value)) for place, _, value in known]
            if has_dots:
                for (left, bottom), (_, index, value) in zip(points, known, strict=True):
                    plot.dot(position, left, bottom, _hint(x.label(index), one, value))
            elif kind == "scatter" or len(points) == 1:
                plot.cloud(position, points)
            if kind == "area" and points:
                plot.path(position, "fill", [(points[0][0], up(0)), *points, (points[-1][0], up(0))])
            if kind != "scatter":
                plot.path(position, "line", points)
    plot.name_series(series)


def _slots(plot: Plot, series: Sequence[Series], room: int, fit: Callable[..., Slots] = fit_slots) -> Slots:
    x = read_x(plot.sheet, series)
    note_unlabelled(plot.sheet, x)
    slots = fit(x, series, max(room, 1))
    plot.sheet.note(*slots.notes)
    return slots


def _band(slot: int, slots: int, position: int = 0, bars: int = 1, share: float = _BAR_SHARE) -> tuple[float, float]:
    """Return where one of the bars in a slot begins and ends."""
    pitch = 100 / slots
    thickness = pitch * share / bars
    start = pitch * (slot + (1 - share) / 2) + position * thickness
    return start, start + thickness


def _bars(plot: Plot, *, upright: bool) -> None:
    series = plot.sheet.series()
    if upright:
        slots = _slots(plot, series, _MOST_BARS // len(series))
        place = plot.scale_up([0, *slots.numbers()])
        plot.name_columns(slots.labels)
    else:
        slots = _slots(plot, series, _MOST_ROWS // len(series), first_slots)
        place = plot.scale_across([0, *slots.numbers()])
        plot.name_rows(slots.labels, len(series))
    for position, (one, values) in enumerate(zip(series, slots.values, strict=True)):
        for slot, value in enumerate(values):
            if value is None:
                continue
            band = _band(slot, len(values), position, len(series))
            length = (place(0), place(value))
            hint = _hint(slots.labels[slot], one, value)
            if upright:
                plot.box(position, band, length, hint)
            else:
                plot.box(position, length, _from_the_top(band), hint)
    plot.name_series(series)


def _from_the_top(band: tuple[float, float]) -> tuple[float, float]:
    return 100 - band[0], 100 - band[1]


def _stacked_bars(plot: Plot) -> None:
    sheet = plot.sheet
    series = merge_extra_series(sheet, sheet.series(len(sheet.chart.series)))
    slots = _slots(plot, series, _MOST_BARS)
    ends = stack_ends(slots)
    require_finite(ends)
    up = plot.scale_up([0, *ends])
    for slot, values in enumerate(zip(*slots.values, strict=True)):
        # The end of the stack above zero, and of that below.
        reached = {True: 0.0, False: 0.0}
        for position, value in enumerate(values):
            if not value:
                continue
            start = reached[value > 0]
            reached[value > 0] += value
            hint = _hint(slots.labels[slot], series[position], value)
            plot.box(position, _band(slot, len(slots.labels)), (up(start), up(start + value)), hint)
    plot.name_columns(slots.labels)
    plot.name_series(series)


def _samples(plot: Plot, series: Sequence[Series]) -> list[list[float]]:
    plot.sheet.note_gaps(series)
    return [sorted(value for value in one.values if value is not None) for one in series]


def _histogram(plot: Plot) -> None:
    series = plot.sheet.series()
    samples = _samples(plot, series)
    bins = plot.sheet.chart.bins
    start, end = extent(min(values[0] for values in samples), max(values[-1] for values in samples))
    width = (end - start) / bins
    counts = [count_samples(values, Scale(start, width), bins) for values in samples]
    up = plot.scale_up([0, *map(max, counts)])
    for position, amounts in enumerate(counts):
        for slot, amount in enumerate(amounts):
            if amount:
                label = f"{number(start + width * slot)} to {number(start + width * (slot + 1))}"
                band = _band(slot, bins, position, len(series), share=0.92)
                plot.box(position, band, (0, up(amount)), _hint(label, series[position], amount))
    pitch = plot.COLUMNS / bins
    plot.x_ticks = [(100 * place / plot.COLUMNS, label) for place, label in edge_ticks(start, width, bins, pitch)]
    plot.y_label = plot.y_label or "count"
    plot.name_series(series)


def _boxes(plot: Plot) -> None:
    series = plot.sheet.series(_MOST_ROWS)
    samples = _samples(plot, series)
    across = plot.scale_across([end for values in samples for end in (values[0], values[-1])])
    for position, values in enumerate(samples):
        places = [across(value) for value in values]
        band = _from_the_top(_band(position, len(series), share=0.5))
        middle = sum(band) / 2
        first, last = whisker_ends(places)
        lower, median, upper = (quantile(places, share) for share in (0.25, 0.5, 0.75))
        quartiles = ", ".join(number(quantile(values, share)) for share in (0.25, 0.5, 0.75))
        plot.box(position, (lower, upper), band, f"quartiles: {quartiles}", strength=0.45)
        plot.path(position, "line", [(first, middle), (lower, middle)])
        plot.path(position, "line", [(upper, middle), (last, middle)])
        plot.path(position, "line", [(median, band[0]), (median, band[1])])
        plot.cloud(position, [(place, middle) for place in places if not first <= place <= last])
    plot.name_rows([one.name for one in series], 2)


def _heatmap(plot: Plot) -> None:
    series = plot.sheet.series(_MOST_ROWS)
    slots = _slots(plot, series, _MOST_ROWS)
    low = min(slots.numbers(), default=0)
    high = max(slots.numbers(), default=0)
    start, end = extent(low, high)
    scale = Scale(start, end - start)
    for position, values in enumerate(slots.values):
        band = _from_the_top(_band(position, len(series), share=0.92))
        for slot, value in enumerate(values):
            if value is not None:
                strength = _FAINTEST_TILE + (1 - _FAINTEST_TILE) * scale.at(value)
                hint = _hint(slots.labels[slot], series[position], value)
                plot.box(0, _band(slot, len(values), share=0.97), band, hint, strength)
    plot.name_rows([one.name for one in series], 2)
    plot.name_columns(slots.labels)
    plot.sheet.note(f"The faintest tile is {number(low)}, and the strongest {number(high)}.")


def _pie(plot: Plot) -> None:
    slices = read_slices(plot.sheet)
    shares = [100 * share for share in shares_of(slices)]
    for position, (one, share) in enumerate(zip(slices, shares, strict=True)):
        plot.slices.append([position, round(math.fsum(shares[:position]), 2), round(share, 2)])
        plot.legend.append([position, one.name, f"{number(one.amount)} · {share:.1f}%"])


_LAYOUTS: dict[str, Callable[[Plot], None]] = {
    "line": _points,
    "area": _points,
    "scatter": _points,
    "bar": partial(_bars, upright=True),
    "hbar": partial(_bars, upright=False),
    "stacked_bar": _stacked_bars,
    "histogram": _histogram,
    "box": _boxes,
    "heatmap": _heatmap,
    "pie": _pie,
}
