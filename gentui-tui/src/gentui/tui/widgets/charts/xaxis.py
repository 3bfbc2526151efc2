"""What a chart's `x` holds: numbers, times or names."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta, timezone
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
        value = self.given[index] if index < len(self.given) else None
        if value is None or (isinstance(value, float) and not math.isfinite(value)):
            return f"#{index + 1}"
        return clean(as_text(value))


def read_x(sheet: Sheet, series: Sequence[Series]) -> XAxis:
    length = max(len(one.values) for one in series)
    given = sheet.chart.x[:length]
    if extra := len(sheet.chart.x) - len(given):
        sheet.notes.append(f"Left out: {count(extra, 'x label')} with no value.")
    if all(value is None for value in given):
        return XAxis("numbers", range(1, length + 1), range(1, length + 1))
    padding = [None] * (length - len(given))
    if (numbers := _numbers(given)) is not None:
        return XAxis("numbers", given, [*numbers, *padding])
    return _times(given, padding) or XAxis("names", given, range(length))


def note_unlabelled(sheet: Sheet, x: XAxis) -> None:
    if missing := len(x.places) - len(x.given):
        sheet.notes.append(f"x is {count(missing, 'label')} short; # marks a position.")


def _is_blank(value: Any) -> bool:
    return value is None or isinstance(value, float) or (isinstance(value, str) and value.strip().lower() in _BLANKS)


def _numbers(given: Sequence[Any]) -> list[float | None] | None:
    numbers = []
    for value in given:
        number = None if isinstance(value, bool) else as_number(value)
        if number is None and not _is_blank(value):
            return None
        numbers.append(number)
    return numbers if any(number is not None for number in numbers) else None


def _times(given: Sequence[Any], padding: list[None]) -> XAxis | None:
    moments = []
    for value in given:
        moment = read_moment(value)
        if moment is None and (as_number(value) is not None or not _is_blank(value)):
            return None
        moments.append(moment)
    offset = next((moment.utcoffset() for moment in moments if moment and moment.tzinfo), None)
    places = [seconds(moment, offset or timedelta()) if moment else None for moment in moments]
    known = [place for place in places if place is not None]
    clocks = sum(map(is_clock, given))
    # Times of day that run backwards have passed midnight, and sorting them would shuffle the days.
    if not known or (clocks and (clocks < len(known) or known != sorted(known))):
        return None
    zone = "" if offset is None else str(timezone(offset))
    return XAxis("clock" if clocks else "dates", given, [*places, *padding], zone)
