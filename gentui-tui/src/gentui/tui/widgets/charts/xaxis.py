"""What a chart's `x` holds: numbers, times or names."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any, Literal

from gentui.tui.widgets.charts.canvas import clean
from gentui.tui.widgets.charts.sheet import Sheet
from gentui.tui.widgets.charts.times import is_clock, read_moment, seconds
from gentui_core.contract import Series, as_number, as_text
from gentui_core.text import count

_BLANKS = {"", "nan", "null", "none", "inf", "-inf", "infinity", "-infinity"}


@dataclass(frozen=True)
class XAxis:
    kind: Literal["numbers", "dates", "clock", "names"]
    given: Sequence[Any]
    places: Sequence[float | None]
    """One for each value: a number, seconds, or a name's index. None where x does not say."""
    zone: str = ""

    def label(self, index: int) -> str:
        """Return the label of a value, or its position if x has none for it."""
        value = self.given[index] if index < len(self.given) else None
        if value is None or (isinstance(value, float) and not math.isfinite(value)):
            return f"#{index + 1}"
        return clean(as_text(value))


def read_x(sheet: Sheet, series: Sequence[Series]) -> XAxis:
    """Work out what x holds, and note its labels that have no value. With no x, the values are numbered from 1."""
    length = max(len(one.values) for one in series)
    given = sheet.chart.x[:length]
    if extra := len(sheet.chart.x) - len(given):
        sheet.note(f"Left out: {count(extra, 'x label')} with no value.")
    if all(value is None for value in given):
        positions = range(1, length + 1)
        return XAxis("numbers", positions, positions)
    padding = [None] * (length - len(given))
    return _as_numbers(given, padding) or _as_times(given, padding) or XAxis("names", given, range(length))


def note_unlabelled(sheet: Sheet, x: XAxis) -> None:
    if missing := len(x.places) - len(x.given):
        sheet.note(f"x is {count(missing, 'label')} short; # marks a position.")


def _is_blank(value: Any) -> bool:
    """Say whether a value that is not a finite number stands for a missing one."""
    if isinstance(value, str):
        return value.strip().lower() in _BLANKS
    return value is None or isinstance(value, float)


def _as_numbers(given: Sequence[Any], padding: list[None]) -> XAxis | None:
    """Read x as numbers, if it holds some and otherwise only blanks."""
    numbers = []
    for value in given:
        number = None if isinstance(value, bool) else as_number(value)
        if number is None and not _is_blank(value):
            return None
        numbers.append(number)
    if all(number is None for number in numbers):
        return None
    return XAxis("numbers", given, [*numbers, *padding])


def _as_times(given: Sequence[Any], padding: list[None]) -> XAxis | None:
    """Read x as dates or as times of day, if it holds one of the two and otherwise only blanks."""
    moments = []
    for value in given:
        moment = read_moment(value)
        if moment is None and (as_number(value) is not None or not _is_blank(value)):
            return None
        moments.append(moment)
    offset = _first_offset(moments)
    clock_offset = offset or timedelta()
    places = [seconds(moment, clock_offset) if moment else None for moment in moments]
    known = [place for place in places if place is not None]
    if not known:
        return None
    zone = "" if offset is None else str(timezone(offset))
    clocks = [value for value in given if is_clock(value)]
    if not clocks:
        return XAxis("dates", given, [*places, *padding], zone)
    if len(clocks) < len(known):
        return None
    # Times of day that run backwards have passed midnight, and sorting them would shuffle the days.
    if known != sorted(known):
        return None
    return XAxis("clock", given, [*places, *padding], zone)


def _first_offset(moments: Sequence[datetime | None]) -> timedelta | None:
    for moment in moments:
        if moment and moment.tzinfo:
            return moment.utcoffset()
    return None
