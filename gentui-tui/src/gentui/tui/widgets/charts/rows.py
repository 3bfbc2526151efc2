"""Charts that lie on their side, with a name before each row: level bars and box plots."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal

from gentui.tui.widgets.charts.axes import MIN_COLUMNS, name_gutter, write_name, write_ticks
from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.colors import faded
from gentui.tui.widgets.charts.scales import Scale, extent, level_scale, number
from gentui.tui.widgets.charts.sheet import Sheet
from gentui.tui.widgets.charts.slots import fit_slots

_RIGHTWARD = " ▏▎▍▌▋▊▉"
_LEFTWARD = " ▕▕▐▐▐▐█"  # Common fonts have no other blocks that start from the right.
_WHISKER_REACH = 1.5


def hbar(sheet: Sheet) -> None:
    series = sheet.series()
    most_rows = sheet.height * 2
    slots = fit_slots(sheet, series, max(most_rows // len(series), 1), merge=False)
    numbers = [0.0, *(value for values in slots.values for value in values if value is not None)]
    gutter = name_gutter(sheet, slots.labels)
    columns = sheet.width - gutter - max(len(number(value)) for value in numbers) - 2
    if columns < MIN_COLUMNS:
        raise TooNarrow
    start, end = extent(min(numbers), max(numbers))
    # With bars on both sides, one column is spare, since zero moves to the edge of a cell.
    unit = (end - start) / (columns - 1 if start else columns)
    scale, zero = Scale(Decimal(0), unit), gutter + math.ceil(-start / unit)
    spaced = len(slots.labels) * (len(series) + 1) <= (most_rows if len(series) > 1 else sheet.height + 2)
    # Bars of one colour that touch would read as one shape.
    striped = len(series) == 1 and not spaced
    canvas = sheet.canvas
    sheet.caption(sheet.chart.x_label)
    for slot, label in enumerate(slots.labels):
        if slot and spaced:
            canvas.put(canvas.height, zero, "│", sheet.grid_color)
        for index, values in enumerate(slots.values):
            row, value = canvas.height, values[slot]
            canvas.put(row, zero, "│", sheet.grid_color)
            write_name(sheet, row, gutter, "" if index else label)
            glyphs, color = "", faded(sheet.colors, sheet.color(index), 0.75 if striped and slot % 2 else 1)
            if value:
                whole, part = divmod(max(round(abs(scale.at(value)) * 8), 1), 8)
                glyphs = "█" * whole + (_RIGHTWARD if value > 0 else _LEFTWARD)[part].strip()
                if value < 0:
                    canvas.put(row, zero - len(glyphs), glyphs[::-1], color)
                    glyphs = ""
                canvas.put(row, zero + 1, glyphs, color)
            canvas.put(row, zero + 2 + len(glyphs), "–" if value is None else number(value), sheet.colors.muted)
    sheet.footer(sheet.chart.y_label, gutter, columns)
    sheet.legend(series, gutter)


def box(sheet: Sheet) -> None:
    series = sheet.series(sheet.height * 2)
    sheet.note_gaps(series)
    samples = [sorted(value for value in one.values if value is not None) for one in series]
    medians = [number(_quantile(values, 0.5)) for values in samples]
    gutter = name_gutter(sheet, [one.name for one in series])
    aside = max(len("median"), *map(len, medians)) + 2 if sheet.width >= 40 else 0
    columns = sheet.width - gutter - aside
    if columns < MIN_COLUMNS:
        raise TooNarrow
    scale = level_scale(min(values[0] for values in samples), max(values[-1] for values in samples), columns)
    tall = len(series) * 3 <= sheet.height + 3
    canvas, muted = sheet.canvas, sheet.colors.muted
    sheet.caption(sheet.chart.x_label)
    if aside:
        canvas.put(0, sheet.width - aside, "median".rjust(aside), muted)
    for index, (one, values) in enumerate(zip(series, samples, strict=True)):
        top = canvas.height
        for row in range(top, top + (3 if tall else 1)):
            for place, _ in scale.ticks:
                canvas.put(row, gutter + round(place), "│", sheet.grid_color)
        write_name(sheet, top + tall, gutter, one.name)
        _draw_box(sheet, top + tall, index, [gutter + scale.at(value) for value in values], tall)
        if aside:
            canvas.put(top + tall, sheet.width - aside, medians[index].rjust(aside), sheet.colors.text)
    write_ticks(sheet, gutter, scale.ticks)
    sheet.footer(sheet.chart.y_label, gutter, columns)


def _draw_box(sheet: Sheet, row: int, index: int, places: Sequence[float], tall: bool) -> None:
    """The box spans the middle half of the samples. Those beyond the whiskers are drawn one by one."""
    lower, median, upper = (_quantile(places, share) for share in (0.25, 0.5, 0.75))
    reach = (upper - lower) * _WHISKER_REACH
    near = [lower, upper, *(place for place in places if lower - reach <= place <= upper + reach)]
    first, left, middle, right, last = map(round, (min(near), lower, median, upper, max(near)))
    put, color = sheet.canvas.put, sheet.color(index)
    for column in set(map(round, places)):
        put(row, column, "•", color)
    put(row, first, "├" + "─" * (last - first - 1) + "┤" * (last > first), color)
    body = faded(sheet.colors, color, 0.6)
    for offset, glyph in ((-1, "▄"), (0, "█"), (1, "▀")) if tall else ((0, "■"),):
        put(row + offset, left, glyph * (right - left + 1), body if tall else color)
        put(row + offset, middle, glyph if tall else "┃", color if tall else sheet.colors.text)


def _quantile(ordered: Sequence[float], share: float) -> float:
    index, part = divmod((len(ordered) - 1) * share, 1)
    below, above = ordered[int(index)], ordered[math.ceil(index + part)]
    return min(max(below * (1 - part) + above * part, below), above)
