"""Samples counted in bins of equal width, and drawn as upright bars."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal

from gentui.tui.widgets.charts.barframe import BarFrame, Part
from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.labels import write_ticks
from gentui.tui.widgets.charts.scales import Scale, Tick, extent, tick_labels
from gentui.tui.widgets.charts.sheet import MAX_SERIES, Sheet

_MIN_WIDTH_PER_SERIES = 12
_USUAL_GUTTER = 8
_LABEL_GAP = 2
_EDGE_NUDGE = 1e-9
"""Keeps a sample that lies on an edge from being rounded into the bin below."""


def histogram(sheet: Sheet) -> None:
    """Draw a bar for each series in each bin. All series share the same bins."""
    series = sheet.series(min(MAX_SERIES, max(sheet.width // _MIN_WIDTH_PER_SERIES, 1)))
    sheet.note_gaps(series)
    samples = []
    for one in series:
        samples.append([value for value in one.values if value is not None])
    bins = _fit_bins(sheet, len(series))
    start, end = extent(min(map(min, samples)), max(map(max, samples)))
    bin_width = (end - start) / bins
    counts = [count_samples(values, Scale(start, bin_width), bins) for values in samples]

    frame = BarFrame(sheet, 0, max(map(max, counts)), whole=True)
    pitch = frame.columns // bins
    if pitch < len(series):
        raise TooNarrow
    gap = 1 if pitch > 2 else 0
    thickness = max((pitch - gap) // len(series), 1)
    margin = (pitch - thickness * len(series) + 1) // 2
    frame.draw_grid(sheet.chart.y_label or "count", pitch * bins)
    for index, amounts in enumerate(counts):
        for slot, amount in enumerate(amounts):
            column = slot * pitch + margin + index * thickness
            frame.draw_bar(column, thickness, [Part(amount, sheet.color(index))])
    write_ticks(sheet, frame.left, edge_ticks(start, bin_width, bins, pitch))
    sheet.footer(sheet.chart.x_label, frame.left, frame.columns)
    sheet.legend(series, frame.left)


def _fit_bins(sheet: Sheet, bars_per_bin: int) -> int:
    """Return the number of bins that was asked for, or as many as fit."""
    room = (sheet.width - _USUAL_GUTTER) // bars_per_bin
    bins = max(min(sheet.chart.bins, room), 1)
    if bins < sheet.chart.bins:
        sheet.note(f"{sheet.chart.bins} bins are reduced to {bins} to fit.")
    return bins


def count_samples(values: Sequence[float], scale: Scale, bins: int) -> list[int]:
    counts = [0] * bins
    for value in values:
        index = int(scale.at(value) + _EDGE_NUDGE)
        counts[min(max(index, 0), bins - 1)] += 1
    return counts


def edge_ticks(start: Decimal, bin_width: Decimal, bins: int, pitch: float) -> list[Tick]:
    """Label as many of the edges between bins as can be read."""
    decimals = 1 - bin_width.adjusted()
    labels = tick_labels([round(start + bin_width * index, decimals) for index in range(bins + 1)])
    stride = math.ceil((max(map(len, labels)) + _LABEL_GAP) / pitch)
    return [Tick(index * pitch, labels[index]) for index in range(0, bins + 1, stride)]
