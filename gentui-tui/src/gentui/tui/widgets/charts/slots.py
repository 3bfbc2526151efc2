"""Fitting one bar or cell for each x into the room there is."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from gentui.tui.widgets.charts.xaxis import XAxis
from gentui_core.contract import Series


@dataclass(frozen=True)
class Slots:
    """The positions along x that are drawn, evenly spaced."""

    labels: list[str]
    values: list[list[float | None]]
    """For each series, a value for each label."""
    notes: Sequence[str] = ()
    """What was merged or left out to make them fit."""

    def numbers(self) -> list[float]:
        return [value for values in self.values for value in values if value is not None]


def fit_slots(x: XAxis, series: Sequence[Series], room: int) -> Slots:
    """Fit the values into at most `room` slots.

    Neighbours along numbers or time are averaged. The mean of two names means nothing, so names are cut off.
    """
    if x.kind == "names":
        return first_slots(x, series, room)
    if indexes := _spread_by_time(x, room):
        labels = ["" if index is None else x.label(index) for index in indexes]
        return Slots(labels, [_values_at(one, indexes) for one in series])
    return _averaged_slots(x, series, room)


def first_slots(x: XAxis, series: Sequence[Series], room: int) -> Slots:
    """Give a slot to each of the first `room` values, and leave out the rest."""
    total = len(x.places)
    notes = []
    if room < total:
        notes.append(f"Showing the first {room:,} of {total:,} categories.")
    indexes = range(min(total, room))
    labels = [x.label(index) for index in indexes]
    return Slots(labels, [_values_at(one, indexes) for one in series], notes)


def _averaged_slots(x: XAxis, series: Sequence[Series], room: int) -> Slots:
    total = len(x.places)
    size = math.ceil(total / room)
    notes = []
    if size > 1:
        notes.append(f"{total:,} values are averaged in groups of {size:,}.")
    starts = range(0, total, size)
    values = []
    for one in series:
        values.append([_mean(one.values[start : start + size]) for start in starts])
    return Slots([x.label(start) for start in starts], values, notes)


def _values_at(series: Series, indexes: Sequence[int | None]) -> list[float | None]:
    values: list[float | None] = []
    for index in indexes:
        if index is None or index >= len(series.values):
            values.append(None)
        else:
            values.append(series.values[index])
    return values


def _spread_by_time(x: XAxis, room: int) -> list[int | None] | None:
    """Return the index of the value in each slot, if x holds times at a regular interval.

    A time that was skipped keeps an empty slot.
    """
    if x.kind not in ("dates", "clock"):
        return None
    times = [place for place in x.places if place is not None]
    if len(times) < len(x.places) or not 2 < len(times) <= room:
        return None
    interval = min(later - earlier for earlier, later in pairwise(times))
    if interval <= 0:
        return None
    elapsed = [time - times[0] for time in times]
    if elapsed[-1] / interval >= room or any(seconds % interval for seconds in elapsed):
        return None
    index_by_slot = {round(seconds / interval): index for index, seconds in enumerate(elapsed)}
    return [index_by_slot.get(slot) for slot in range(max(index_by_slot) + 1)]


def _mean(values: Sequence[float | None]) -> float | None:
    numbers = [value for value in values if value is not None]
    if not numbers:
        return None
    try:
        return statistics.fmean(numbers)
    except OverflowError:
        # This one is exact, and so much slower.
        return statistics.mean(numbers)
