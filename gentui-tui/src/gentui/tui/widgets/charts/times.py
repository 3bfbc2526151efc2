"""ISO dates and times along an axis."""

from __future__ import annotations

import math
import re
from datetime import datetime, timedelta
from typing import Any

from gentui.tui.widgets.charts.scales import Tick

DAY = 86_400
_EPOCH = datetime(1970, 1, 5)  # A Monday, so that ticks a week apart fall on Mondays.
_FIRST, _LAST = ((moment - _EPOCH).total_seconds() for moment in (datetime.min, datetime(9999, 12, 31, 23, 59, 59)))
_MONTH = re.compile(r"\d{4}-\d\d")
_CLOCK = re.compile(r"\d\d:\d\d")
_SECOND_STEPS = (
    *(0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)),
    *(DAY * days for days in (1, 2, 7, 14)),
)
_MONTH_STEPS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)))


def read_moment(value: Any) -> datetime | None:
    if not isinstance(value, str):
        return None
    text = value.strip().upper()
    if is_clock(text):
        text = f"{_EPOCH:%Y-%m-%d}T{text}"
    elif _MONTH.fullmatch(text):
        text += "-01"
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def is_clock(value: Any) -> bool:
    """Whether this is a time of day with no date."""
    return isinstance(value, str) and bool(_CLOCK.match(value.strip()))


def seconds(moment: datetime, offset: timedelta) -> float:
    """The time on a clock that is `offset` from UTC. A moment with no zone is taken to be on that clock."""
    own = moment.utcoffset()
    if own is None:
        return (moment - _EPOCH).total_seconds()
    return (moment.replace(tzinfo=None) - _EPOCH + offset - own).total_seconds()


def time_ticks(low: float, high: float, columns: int, *, whole_days: bool) -> list[Tick]:
    if high - low < 0.002:
        return [((columns - 1) / 2 if high == low else 0, _label(low, DAY if whole_days else 1, 0))]
    per_column = (high - low) / (columns - 1)
    for step in _SECOND_STEPS:
        width = len(_label(low, step, high - low))
        if step >= per_column * (width + 3) and (step >= DAY or not whole_days):
            places = [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
            break
    else:
        months = next((n for n in _MONTH_STEPS if n * 30 * DAY >= per_column * 10), _MONTH_STEPS[-1])
        step = months * 31 * DAY
        first, last = _moment(low).year * 12 // months * months, _moment(high).year * 12 + 12
        starts = (datetime(n // 12, n % 12 + 1, 1) for n in range(first, last, months) if n >= 12)
        places = [place for start in starts if low <= (place := seconds(start, timedelta())) <= high]
    return [((place - low) / per_column, _label(place, step, high - low)) for place in places or [low]]


def period(low: float, high: float) -> str:
    """The dates that the ticks leave unsaid."""
    first, last = (_moment(place).date().isoformat() for place in (low, high))
    return first if first == last else f"{first} to {last}"


def _moment(place: float) -> datetime:
    return _EPOCH + timedelta(seconds=min(max(place, _FIRST), _LAST))


def _label(place: float, step: float, span: float) -> str:
    moment = _moment(round(place, 3))
    if step >= 365 * DAY:
        return str(moment.year)
    if step >= 28 * DAY:
        return f"{moment:%b} {moment.year}"
    if step >= DAY or (span >= DAY and place % DAY == 0):
        return f"{moment:%b} {moment.day}"
    return moment.time().isoformat("minutes" if step >= 60 else "seconds" if step >= 1 else "milliseconds")
