"""Box plots: a row for each series, with its name before it and its median after it."""

from __future__ import annotations

import math
from collections.abc import Sequence

from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.colors import RGB, faded
from gentui.tui.widgets.charts.figure import Figure, draw_figure, nearest_cell
from gentui.tui.widgets.charts.labels import name_gutter, write_name
from gentui.tui.widgets.charts.scales import horizontal_scale, number
from gentui.tui.widgets.charts.sheet import MIN_COLUMNS, Sheet

_WHISKER_REACH = 1.5
"""How far a whisker may reach, in lengths of the box."""
_BODY_STRENGTH = 0.6
_MEDIAN_HEADING = "median"
_MIN_WIDTH_FOR_MEDIANS = 40


def box(sheet: Sheet) -> None:
    """Draw a box for each series, with empty rows around it if there is room."""
    series = sheet.series(sheet.height * 2)
    sheet.note_gaps(series)
    samples = []
    for one in series:
        samples.append(sorted(value for value in one.values if value is not None))
    medians = [number(quantile(values, 0.5)) for values in samples]
    median_width = 0
    if sheet.width >= _MIN_WIDTH_FOR_MEDIANS:
        median_width = max(map(len, [_MEDIAN_HEADING, *medians])) + 2
    gutter = name_gutter(sheet, [one.name for one in series])
    columns = sheet.width - gutter - median_width
    if columns < MIN_COLUMNS:
        raise TooNarrow
    low = min(values[0] for values in samples)
    high = max(values[-1] for values in samples)
    scale = horizontal_scale(low, high, columns)
    spaced = len(series) * 2 < sheet.height
    if spaced:
        rows = len(series) * 2 + 1
        box_rows = range(1, rows, 2)
    else:
        rows = len(series)
        box_rows = range(rows)

    canvas = sheet.canvas
    sheet.caption(sheet.chart.x_label)
    if median_width:
        canvas.put(0, gutter + columns, _MEDIAN_HEADING.rjust(median_width), sheet.colors.muted)
    top = canvas.height
    with draw_figure(sheet, gutter, columns, rows) as figure:
        figure.add_x_axis(scale.ticks)
        for index, row in enumerate(box_rows):
            places = [scale.at(value) for value in samples[index]]
            _draw_box(sheet, figure, rows - 1 - row, places, sheet.color(index), spaced)
    for row, one, median in zip(box_rows, series, medians, strict=True):
        write_name(sheet, top + row, gutter, one.name)
        if median_width:
            canvas.put(top + row, gutter + columns, median.rjust(median_width), sheet.colors.text)
    sheet.footer(sheet.chart.y_label, gutter, columns)


def _draw_box(sheet: Sheet, figure: Figure, row: int, places: Sequence[float], color: RGB, spaced: bool) -> None:
    """Draw a box over the middle half of the samples, its whiskers, and each sample beyond them."""
    lower = quantile(places, 0.25)
    upper = quantile(places, 0.75)
    first, last = map(nearest_cell, whisker_ends(places))
    left = nearest_cell(lower)
    middle = nearest_cell(quantile(places, 0.5))
    right = nearest_cell(upper)

    outliers = [(column, row) for column in set(map(nearest_cell, places)) if not first <= column <= last]
    figure.marks(outliers, "•", color)
    # Full blocks on neighbouring rows would touch.
    glyph = "█" if spaced else "■"
    body_color = faded(sheet.colors, color, _BODY_STRENGTH)
    figure.box(row, [first, left, middle, right, last], glyph, body_color)
    figure.marks([(middle, row)], "█" if spaced else "┃", color)
    if first < left:
        figure.marks([(first, row)], "├", body_color)
    if last > right:
        figure.marks([(last, row)], "┤", body_color)


def whisker_ends(ordered: Sequence[float]) -> tuple[float, float]:
    """Return the lowest and the highest sample that a whisker reaches."""
    lower = quantile(ordered, 0.25)
    upper = quantile(ordered, 0.75)
    reach = (upper - lower) * _WHISKER_REACH
    within_reach = [place for place in ordered if lower - reach <= place <= upper + reach]
    return min([lower, *within_reach]), max([upper, *within_reach])


def quantile(ordered: Sequence[float], share: float) -> float:
    """Return the value that `share` of the samples lie below, interpolated in a way that cannot overflow."""
    position = (len(ordered) - 1) * share
    below = ordered[math.floor(position)]
    above = ordered[math.ceil(position)]
    weight = position % 1
    interpolated = below * (1 - weight) + above * weight
    return min(max(interpolated, below), above)
