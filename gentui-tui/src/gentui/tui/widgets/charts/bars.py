"""Upright bars: side by side, stacked, and as a histogram."""

from __future__ import annotations

import math
from collections.abc import Sequence

from gentui.tui.widgets.charts.axes import Frame, write_names, write_ticks
from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.colors import RGB
from gentui.tui.widgets.charts.scales import Scale, extent, number, tick_labels
from gentui.tui.widgets.charts.sheet import MAX_SERIES, Sheet
from gentui.tui.widgets.charts.slots import Slots, fit_slots
from gentui_core.contract import Misfit, Series
from gentui_core.text import count

_RISING = " ▁▂▃▄▅▆▇█"
_FALLING = " ▔▔▀▀▀▀██"  # Common fonts have no other blocks that hang from the top.
_USUAL_GUTTER = 8
_WIDEST_BAR = 12


def bar(sheet: Sheet) -> None:
    series = sheet.series(min(MAX_SERIES, max(sheet.width // 6, 1)))
    slots, frame = _fit(sheet, series, stacked=False)
    first, pitch, thickness = _lay_out(sheet, frame, len(slots.labels), len(series))
    labelled = _widest_value(slots) <= thickness - (len(series) > 1 or pitch == 1)
    for index, values in enumerate(slots.values):
        for slot, value in enumerate(values):
            if value is not None:
                column = first + slot * pitch + index * thickness
                _draw_stack(frame, column, thickness, [(value, sheet.color(index))])
                if labelled:
                    _write_value(sheet, frame, column, thickness, value)
    _finish(sheet, frame, series, slots, first + (thickness * len(series) - 1) / 2, pitch)


def stacked_bar(sheet: Sheet) -> None:
    series = _merge_rest(sheet, sheet.series(len(sheet.chart.series)))
    slots, frame = _fit(sheet, series, stacked=True)
    first, pitch, thickness = _lay_out(sheet, frame, len(slots.labels), 1)
    thin = 0
    for slot, values in enumerate(zip(*slots.values, strict=True)):
        for sign in (1, -1):
            parts = [(value, sheet.color(index)) for index, value in enumerate(values) if value and value * sign > 0]
            thin += _draw_stack(frame, first + slot * pitch, thickness, parts)
    if thin:
        sheet.notes.append(f"Too thin to show: {count(thin, 'part')}.")
    _finish(sheet, frame, series, slots, first + (thickness - 1) / 2, pitch)


def histogram(sheet: Sheet) -> None:
    series = sheet.series(min(MAX_SERIES, max(sheet.width // 12, 1)))
    samples = [[value for value in one.values if value is not None] for one in series]
    sheet.note_gaps(series)
    start, end = extent(min(map(min, samples)), max(map(max, samples)))
    bins = max(min(sheet.chart.bins, (sheet.width - _USUAL_GUTTER) // len(series)), 1)
    if bins < sheet.chart.bins:
        sheet.notes.append(f"{sheet.chart.bins} bins are reduced to {bins} to fit.")
    step = (end - start) / bins
    scale = Scale(start, step)
    counts = [[0] * bins for _ in series]
    for tally, values in zip(counts, samples, strict=True):
        for value in values:
            # The nudge keeps a sample that lies on an edge from being rounded into the bin below.
            tally[min(max(int(scale.at(value) + 1e-9), 0), bins - 1)] += 1
    frame = Frame(sheet, 0, max(map(max, counts)), whole=True)
    pitch = frame.columns // bins
    if pitch < len(series):
        raise TooNarrow
    thickness = max((pitch - 1) // len(series), 1) if pitch > 2 else pitch // len(series)
    frame.columns = pitch * bins
    frame.draw_grid(sheet.chart.y_label or "count", "_")
    for slot, tallies in enumerate(zip(*counts, strict=True)):
        for index, amount in enumerate(tallies):
            column = slot * pitch + (pitch - thickness * len(series) + 1) // 2 + index * thickness
            _draw_stack(frame, column, thickness, [(amount, sheet.color(index))])
    edges = tick_labels([round(start + step * index, 1 - step.adjusted()) for index in range(bins + 1)])
    stride = math.ceil((max(map(len, edges)) + 2) / pitch)
    write_ticks(sheet, frame.left, [(index * pitch, edges[index]) for index in range(0, bins + 1, stride)])
    sheet.footer(sheet.chart.x_label, frame.left, frame.columns)
    sheet.legend(series, frame.left)


def _merge_rest(sheet: Sheet, series: list[Series]) -> list[Series]:
    """Leaving series out would make the totals wrong, so those past the limit are added up."""
    if len(series) <= MAX_SERIES:
        return series
    kept, rest = series[: MAX_SERIES - 1], series[MAX_SERIES - 1 :]
    sums = [0.0] * max(len(one.values) for one in rest)
    for one in rest:
        for index, value in enumerate(one.values):
            sums[index] += value or 0
    _require_finite(sums)
    sheet.notes.append(f"The last {len(rest):,} series are added together.")
    return [*kept, Series(f"{len(rest):,} others", list(sums))]


def _require_finite(sums: Sequence[float]) -> None:
    if not all(map(math.isfinite, sums)):
        raise Misfit('the values in "series" are too large to add up')


def _fit(sheet: Sheet, series: Sequence[Series], *, stacked: bool) -> tuple[Slots, Frame]:
    """The scale depends on the bars that fit, and the room for bars on the width of the scale's labels."""
    least = 1 if stacked or len(series) == 1 else len(series) + 1
    columns, noted = sheet.width, len(sheet.notes)
    while columns >= least:
        slots = fit_slots(sheet, series, columns // least)
        groups = [[value or 0.0 for value in values] for values in zip(*slots.values, strict=True)]
        if stacked:
            groups = [[sum(v for v in group if v < 0), sum(v for v in group if v > 0)] for group in groups]
        ends = [0.0, *(value for group in groups for value in group)]
        _require_finite(ends)
        frame = Frame(sheet, min(ends), max(ends), whole=all(value % 1 == 0 for value in ends))
        if len(slots.labels) * least <= frame.columns:
            return slots, frame
        columns = frame.columns
        del sheet.notes[noted:]
    raise TooNarrow


def _lay_out(sheet: Sheet, frame: Frame, slots: int, bars: int) -> tuple[int, int, int]:
    """Draw the grid. Returns the first bar's column, the distance between slots, and a bar's thickness."""
    pitch = frame.columns // slots
    thickness = min(max((pitch - math.ceil(pitch / 5)) // bars, 1), _WIDEST_BAR)
    frame.columns = pitch * slots
    frame.draw_grid(sheet.chart.y_label, "_")
    return (pitch - thickness * bars) // 2, pitch, thickness


def _draw_stack(frame: Frame, column: int, thickness: int, parts: Sequence[tuple[float, RGB]]) -> int:
    """Draw parts of one sign, outwards from zero. Returns how many of them were too thin to get a cell."""
    if not parts or not parts[0][0]:
        return 0
    zero = round(frame.scale.at(0))
    total, ends = 0.0, [0.0]
    for value, _ in parts:
        total += value
        ends.append(abs(frame.scale.at(total) - zero))
    eighths = max(round(ends[-1] * 8), 1)
    shown = set()
    for step in range(math.ceil(eighths / 8)):
        # A cell has one colour: that of the part which fills most of it.
        shares = [min(ends[index + 1], step + 1) - max(ends[index], step) for index in range(len(parts))]
        index = shares.index(max(shares))
        shown.add(index)
        row, glyphs = (zero + step, _RISING) if total > 0 else (zero - 1 - step, _FALLING)
        frame.put(row, column, glyphs[min(eighths - step * 8, 8)] * thickness, parts[index][1])
    return len(parts) - len(shown)


def _widest_value(slots: Slots) -> int:
    return max((len(number(value)) for values in slots.values for value in values if value is not None), default=0)


def _write_value(sheet: Sheet, frame: Frame, column: int, thickness: int, value: float) -> None:
    """Above the bar, or above zero if the bar hangs from it."""
    label = number(value)
    zero = round(frame.scale.at(0))
    row = zero + (math.ceil(max(round((frame.scale.at(value) - zero) * 8), 1) / 8) if value > 0 else 0)
    frame.put(row, column + (thickness - len(label)) // 2, label, sheet.colors.text)


def _finish(sheet: Sheet, frame: Frame, series: Sequence[Series], slots: Slots, first: float, pitch: int) -> None:
    write_names(sheet, frame.left, first, pitch, len(slots.labels), slots.labels.__getitem__, each=slots.named)
    sheet.footer(sheet.chart.x_label, frame.left, frame.columns)
    sheet.legend(series, frame.left)
