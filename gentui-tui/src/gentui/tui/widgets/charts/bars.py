"""Upright bars, side by side or stacked."""

from __future__ import annotations

import math
from collections.abc import Sequence

from gentui.tui.widgets.charts.barframe import BarFrame, Part
from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.labels import Categories, fit_categories, write_ticks
from gentui.tui.widgets.charts.scales import number
from gentui.tui.widgets.charts.sheet import MAX_SERIES, Sheet
from gentui.tui.widgets.charts.slots import Slots, fit_slots
from gentui.tui.widgets.charts.xaxis import note_unlabelled, read_x
from gentui_core.contract import Misfit, Series
from gentui_core.text import count

_MAX_THICKNESS = 12
_MIN_WIDTH_PER_SERIES = 6


def bar(sheet: Sheet) -> None:
    """Draw a bar for each value, with the value above it if every value fits there."""
    series = sheet.series(min(MAX_SERIES, max(sheet.width // _MIN_WIDTH_PER_SERIES, 1)))
    layout = _Layout(sheet, series, stacked=False)
    frame = layout.frame
    frame.draw_grid(sheet.chart.y_label, layout.columns)
    room_for_value = layout.thickness
    if len(series) > 1 or layout.pitch == 1:
        room_for_value -= 1  # The bars touch, and their values must not.
    values_fit = all(len(number(value)) <= room_for_value for value in layout.slots.numbers())
    for index, values in enumerate(layout.slots.values):
        for slot, value in enumerate(values):
            if value is None:
                continue
            column = layout.column(slot) + index * layout.thickness
            frame.draw_bar(column, layout.thickness, [Part(value, sheet.color(index))])
            if values_fit:
                frame.write_value(column, layout.thickness, value)
    layout.write_labels()


def stacked_bar(sheet: Sheet) -> None:
    """Draw one bar for each x, with its positive parts above zero and its negative parts below."""
    series = merge_extra_series(sheet, sheet.series(len(sheet.chart.series)))
    layout = _Layout(sheet, series, stacked=True)
    frame = layout.frame
    frame.draw_grid(sheet.chart.y_label, layout.columns)
    too_thin = 0
    for slot, values in enumerate(zip(*layout.slots.values, strict=True)):
        parts = [Part(value, sheet.color(index)) for index, value in enumerate(values) if value]
        above = [part for part in parts if part.value > 0]
        below = [part for part in parts if part.value < 0]
        too_thin += frame.draw_bar(layout.column(slot), layout.thickness, above)
        too_thin += frame.draw_bar(layout.column(slot), layout.thickness, below)
    if too_thin:
        sheet.note(f"Too thin to show: {count(too_thin, 'part')}.")
    layout.write_labels()


class _Layout:
    """Which bars fit on the sheet, and where they stand."""

    def __init__(self, sheet: Sheet, series: Sequence[Series], *, stacked: bool) -> None:
        self._sheet = sheet
        self._series = series
        self._stacked = stacked
        self._bars_per_slot = 1 if stacked else len(series)
        self._x = read_x(sheet, series)
        note_unlabelled(sheet, self._x)
        self.slots, self.frame = self._fit()
        sheet.note(*self.slots.notes)
        self.pitch = self.frame.columns // len(self.slots.labels)
        self.columns = self.pitch * len(self.slots.labels)
        gap = math.ceil(self.pitch / 5)
        self.thickness = min(max((self.pitch - gap) // self._bars_per_slot, 1), _MAX_THICKNESS)
        self._group_width = self.thickness * self._bars_per_slot

    def column(self, slot: int) -> int:
        """Return the column at which the first bar of a slot starts."""
        return slot * self.pitch + (self.pitch - self._group_width) // 2

    def write_labels(self) -> None:
        """Write all that goes under the bars."""
        sheet = self._sheet
        left = self.frame.left
        labels = self.slots.labels
        categories = Categories(
            total=len(labels),
            label=lambda slot: labels[slot],
            first=self.column(0) + (self._group_width - 1) / 2,
            pitch=self.pitch,
            are_names=self._x.kind == "names",
        )
        write_ticks(sheet, left, *fit_categories(sheet, left, categories))
        sheet.footer(sheet.chart.x_label, left, self.columns)
        sheet.legend(self._series, left)

    def _fit(self) -> tuple[Slots, BarFrame]:
        """Try fewer slots until they fit beside their scale.

        The scale depends on the bars that fit, and the room for bars on the width of the scale's labels.
        """
        min_pitch = self._bars_per_slot
        if self._bars_per_slot > 1:
            min_pitch += 1  # For a gap between groups.
        columns = self._sheet.width
        while columns >= min_pitch:
            slots = fit_slots(self._x, self._series, columns // min_pitch)
            ends = stack_ends(slots) if self._stacked else slots.numbers()
            require_finite(ends)
            whole = all(end % 1 == 0 for end in ends)
            frame = BarFrame(self._sheet, min([0.0, *ends]), max([0.0, *ends]), whole=whole)
            if len(slots.labels) * min_pitch <= frame.columns:
                return slots, frame
            columns = frame.columns
        raise TooNarrow


def stack_ends(slots: Slots) -> list[float]:
    """List the lowest and the highest point of each stack."""
    ends: list[float] = []
    for values in zip(*slots.values, strict=True):
        numbers = [value for value in values if value is not None]
        ends.append(sum(value for value in numbers if value < 0))
        ends.append(sum(value for value in numbers if value > 0))
    return ends


def merge_extra_series(sheet: Sheet, series: list[Series]) -> list[Series]:
    """Add up the series past the limit as one. Leaving them out would make the totals wrong."""
    if len(series) <= MAX_SERIES:
        return series
    kept = series[: MAX_SERIES - 1]
    extra = series[MAX_SERIES - 1 :]
    sums = [0.0] * max(len(one.values) for one in extra)
    for one in extra:
        for index, value in enumerate(one.values):
            if value is not None:
                sums[index] += value
    require_finite(sums)
    sheet.note(f"The last {len(extra):,} series are added together.")
    return [*kept, Series(f"{len(extra):,} others", list(sums))]


def require_finite(sums: Sequence[float]) -> None:
    if not all(map(math.isfinite, sums)):
        raise Misfit('the values in "series" are too large to add up')
