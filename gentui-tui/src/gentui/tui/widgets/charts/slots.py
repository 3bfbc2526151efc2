"""Fitting one bar or cell for each x into the room there is."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from gentui.tui.widgets.charts.sheet import Sheet
from gentui.tui.widgets.charts.xaxis import XAxis, note_unlabelled, read_x
from gentui_core.contract import Series


@dataclass(frozen=True)
class Slots:
    labels: list[str]
    values: list[list[float | None]]
    """For each series, a value for each label."""
    named: bool


def fit_slots(sheet: Sheet, series: Sequence[Series], room: int, *, merge: bool = True) -> Slots:
    """Neighbours along numbers or time are averaged. The mean of two names means nothing, so those are cut off."""
    x = read_x(sheet, series)
    note_unlabelled(sheet, x)
    total = len(x.places)
    named = x.kind == "names"
    if merge and (spread := _spread_by_time(x, room)):
        return Slots(
            ["" if index is None else x.label(index) for index in spread],
            [[None if index is None else _mean(one.values[index : index + 1]) for index in spread] for one in series],
            named,
        )
    if named or not merge:
        sheet.note_first(room, total, "categories")
        total = min(total, room)
    size = math.ceil(total / room)
    if size > 1:
        sheet.notes.append(f"{total:,} values are averaged in groups of {size:,}.")
    starts = range(0, total, size)
    values = [[_mean(one.values[start : start + size]) for start in starts] for one in series]
    return Slots([x.label(start) for start in starts], values, named)


def _spread_by_time(x: XAxis, room: int) -> list[int | None] | None:
    """The index of the value in each slot, if the times keep a beat: a beat that was skipped stays empty."""
    times = [place for place in x.places if place is not None]
    if x.kind not in ("dates", "clock") or not 2 < len(times) == len(x.places) <= room:
        return None
    beat = min(later - earlier for earlier, later in pairwise(times))
    if beat <= 0 or (times[-1] - times[0]) / beat >= room or any((time - times[0]) % beat for time in times):
        return None
    indexes = {round((time - times[0]) / beat): index for index, time in enumerate(times)}
    return [indexes.get(slot) for slot in range(max(indexes) + 1)]


def _mean(values: Sequence[float | None]) -> float | None:
    numbers = [value for value in values if value is not None]
    if not numbers:
        return None
    try:
        return statistics.fmean(numbers)
    except OverflowError:
        return statistics.mean(numbers)
