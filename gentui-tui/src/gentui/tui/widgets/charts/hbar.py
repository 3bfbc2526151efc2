"""Horizontal bars, each with its name before it and its value after it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from decimal import Decimal

from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.colors import RGB, faded
from gentui.tui.widgets.charts.figure import DOTS_ACROSS, Figure, draw_figure
from gentui.tui.widgets.charts.labels import name_gutter, write_name
from gentui.tui.widgets.charts.scales import Scale, extent, number
from gentui.tui.widgets.charts.sheet import MIN_COLUMNS, Sheet
from gentui.tui.widgets.charts.slots import Slots, first_slots
from gentui.tui.widgets.charts.xaxis import note_unlabelled, read_x

_STRIPE_STRENGTH = 0.75


@dataclass(frozen=True)
class _Bar:
    row: int
    """Counted from the top."""
    name: str
    value: float | None
    color: RGB


def hbar(sheet: Sheet) -> None:
    """Draw a row for each value, with negative bars to the left of a line at zero."""
    series = sheet.series()
    x = read_x(sheet, series)
    note_unlabelled(sheet, x)
    max_rows = sheet.height * 2
    slots = first_slots(x, series, max(max_rows // len(series), 1))
    sheet.note(*slots.notes)
    numbers = [0.0, *slots.numbers()]
    gutter = name_gutter(sheet, slots.labels)
    # The line at zero takes a column, and so does the space before a value.
    columns = sheet.width - gutter - max(len(number(value)) for value in numbers) - 2
    if columns < MIN_COLUMNS:
        raise TooNarrow
    start, end = extent(min(numbers), max(numbers))
    # With bars on both sides, one column is spare, since zero moves to the edge of a cell.
    unit = (end - start) / (columns - 1 if start else columns)
    scale = Scale(Decimal(0), unit)
    zero_column = math.ceil(-start / unit)
    bars = _lay_out_bars(sheet, slots, max_rows)
    last_row = bars[-1].row

    sheet.caption(sheet.chart.x_label)
    top = sheet.canvas.height
    with draw_figure(sheet, gutter, columns + 1, last_row + 1) as figure:
        figure.vertical_rule(zero_column)
        for bar in bars:
            _draw_bar(figure, last_row - bar.row, zero_column, _length(scale, bar.value), bar.color)
    for bar in bars:
        write_name(sheet, top + bar.row, gutter, bar.name)
        cells_after_zero = math.ceil(max(_length(scale, bar.value), 0) / DOTS_ACROSS)
        label = "–" if bar.value is None else number(bar.value)
        sheet.canvas.put(top + bar.row, gutter + zero_column + cells_after_zero + 2, label, sheet.colors.muted)
    sheet.footer(sheet.chart.y_label, gutter, columns)
    sheet.legend(series, gutter)


def _lay_out_bars(sheet: Sheet, slots: Slots, max_rows: int) -> list[_Bar]:
    """Give each value a row and a colour, with an empty row between slots if there is room."""
    series_count = len(slots.values)
    room = max_rows if series_count > 1 else sheet.height + 2
    spaced = len(slots.labels) * (series_count + 1) <= room
    rows_per_slot = series_count + 1 if spaced else series_count
    bars = []
    for slot, label in enumerate(slots.labels):
        for index, values in enumerate(slots.values):
            color = sheet.color(index)
            # Bars of one colour that touch would read as one shape.
            if rows_per_slot == 1 and slot % 2:
                color = faded(sheet.colors, color, _STRIPE_STRENGTH)
            name = label if index == 0 else ""
            bars.append(_Bar(slot * rows_per_slot + index, name, values[slot], color))
    return bars


def _length(scale: Scale, value: float | None) -> int:
    """Return the length of a bar in half cells, with the sign of its value. The smallest bar still gets one."""
    if not value:
        return 0
    length = max(round(abs(scale.at(value)) * DOTS_ACROSS), 1)
    return length if value > 0 else -length


def _draw_bar(figure: Figure, row: int, zero_column: int, length: int, color: RGB) -> None:
    if length > 0:
        first = (zero_column + 1) * DOTS_ACROSS
        figure.horizontal_bar(row, first, first + length - 1, color)
    elif length < 0:
        end = zero_column * DOTS_ACROSS
        figure.horizontal_bar(row, end + length, end - 1, color)
