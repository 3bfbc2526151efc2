"""ISO dates and times along an axis. A place on such an axis is a number of seconds."""

from __future__ import annotations

import math
import re
from datetime import datetime, timedelta
from typing import Any

from gentui.tui.widgets.charts.scales import Tick

_MINUTE = 60
DAY = 86_400
_EPOCH = datetime(1970, 1, 5)  # A Monday, so that ticks a week apart fall on Mondays.
_FIRST_PLACE = (datetime.min - _EPOCH).total_seconds()
_LAST_PLACE = (datetime(9999, 12, 31, 23, 59, 59) - _EPOCH).total_seconds()
_MONTH = re.compile(r"\d{4}-\d\d")
_CLOCK = re.compile(r"\d\d:\d\d")
_SECOND_STEPS = (
    *(0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30),
    *(_MINUTE * minutes for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)),
    *(DAY * days for days in (1, 2, 7, 14)),
)
_MONTH_STEPS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)))
_MIN_SPAN = 0.002
_LABEL_GAP = 3
_COLUMNS_PER_MONTH_LABEL = 10


def read_moment(value: Any) -> datetime | None:
    """Read an ISO date, month or time of day. Anything else gives None."""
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
    """Say whether this is a time of day with no date."""
    return isinstance(value, str) and bool(_CLOCK.match(value.strip()))


def seconds(moment: datetime, offset: timedelta) -> float:
    """Return the time on a clock that is `offset` from UTC. A moment with no zone is taken to be on that clock."""
    own_offset = moment.utcoffset()
    if own_offset is None:
        return (moment - _EPOCH).total_seconds()
    return (moment.replace(tzinfo=None) - _EPOCH + offset - own_offset).total_seconds()


def time_ticks(low: float, high: float, columns: int, *, whole_days: bool) -> list[Tick]:
    """Return ticks at round times, as many as can be read. With `whole_days`, they are at least a day apart."""
    span = high - low
    if span < _MIN_SPAN:
        column = (columns - 1) / 2 if span == 0 else 0
        return [Tick(column, _label(low, DAY if whole_days else 1, 0))]
    per_column = span / (columns - 1)
    step = _step_in_seconds(low, span, per_column, whole_days)
    if step is None:
        months = _step_in_months(per_column)
        step = months * 31 * DAY
        places = _month_starts(low, high, months)
    else:
        places = [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    if not places:
        places = [low]
    return [Tick((place - low) / per_column, _label(place, step, span)) for place in places]


def period(low: float, high: float) -> str:
    """Name the first and last date, which the ticks leave unsaid."""
    first = _moment(low).date().isoformat()
    last = _moment(high).date().isoformat()
    return first if first == last else f"{first} to {last}"


def _step_in_seconds(low: float, span: float, per_column: float, whole_days: bool) -> float | None:
    """Return the smallest step that leaves room for its labels, or None if it takes months."""
    for step in _SECOND_STEPS:
        if whole_days and step < DAY:
            continue
        label_width = len(_label(low, step, span))
        if step >= per_column * (label_width + _LABEL_GAP):
            return step
    return None


def _step_in_months(per_column: float) -> int:
    for months in _MONTH_STEPS:
        if months * 30 * DAY >= per_column * _COLUMNS_PER_MONTH_LABEL:
            return months
    return _MONTH_STEPS[-1]


def _month_starts(low: float, high: float, step: int) -> list[float]:
    """List the places in the range at which every `step`th month starts, counting from the year 0."""
    first = _moment(low).year * 12 // step * step
    end = (_moment(high).year + 1) * 12
    places = []
    for months in range(first, end, step):
        year, month = divmod(months, 12)
        if year < datetime.min.year:
            continue
        place = seconds(datetime(year, month + 1, 1), timedelta())
        if low <= place <= high:
            places.append(place)
    return places


def _moment(place: float) -> datetime:
    return _EPOCH + timedelta(seconds=min(max(place, _FIRST_PLACE), _LAST_PLACE))


def _label(place: float, step: float, span: float) -> str:
    """Format a tick as finely as the `step` between ticks needs. On an axis of days, midnight is given its date."""
    moment = _moment(round(place, 3))
    if step >= 365 * DAY:
        return str(moment.year)
    if step >= 28 * DAY:
        return f"{moment:%b} {moment.year}"
    if step >= DAY or (span >= DAY and place % DAY == 0):
        return f"{moment:%b} {moment.day}"
    if step >= _MINUTE:
        return moment.time().isoformat("minutes")
    if step >= 1:
        return moment.time().isoformat("seconds")
    return moment.time().isoformat("milliseconds")
