"""What each kind of input holds, and how a person's text becomes that."""

from __future__ import annotations

from datetime import date, datetime, time
from typing import Any, NamedTuple

from gentui.a2ui import limits
from gentui.a2ui.nodes import Node
from gentui_core.contract import as_number, as_text

_MOST_WHOLE_STEPS = 100


class Choice(NamedTuple):
    label: str
    value: Any


class Range(NamedTuple):
    """The values that a Slider can take."""

    low: float
    high: float
    step: float

    def nearest(self, value: float) -> int | float:
        steps = round((min(max(value, self.low), self.high) - self.low) / self.step)
        nearest = round(min(self.low + steps * self.step, self.high), 10)
        return int(nearest) if nearest == int(nearest) else nearest

    def share(self, value: float) -> float:
        """Return how far along the range a value lies, from 0 to 1."""
        if self.high > self.low:
            return (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return 0


def choices_of(picker: Node) -> list[Choice]:
    options = picker.objects("options")[: limits.MAX_ROWS]
    return [Choice(as_text(option.get("label", option.get("value"))), option.get("value")) for option in options]


def chosen_in(picker: Node) -> list[Any]:
    """Return the values that are picked. Models often give a single one without its list."""
    value = picker.props.get("value")
    if isinstance(value, list):
        return value
    return [] if value in (None, "") else [value]


def takes_several(picker: Node) -> bool:
    return picker.props.get("variant") == "multipleSelection"


def is_ticked(box: Node) -> bool:
    return box.props.get("value") in (True, "true")


def range_of(slider: Node) -> Range:
    low = slider.number("min")
    high = slider.number("max", 100)
    span = as_number(high - low) or 0
    if span < 1e-6:
        return Range(low, low, 1)
    steps = int(min(slider.number("steps"), 1e6))
    if steps > 0:
        return Range(low, high, span / steps)
    is_whole = low == int(low) and high == int(high) and span > 1
    return Range(low, high, 1 if is_whole else span / _MOST_WHOLE_STEPS)


def date_format(field: Node) -> str:
    """Return how a DateTimeInput is to be filled in."""
    has_date = field.props.get("enableDate") is True
    has_time = field.props.get("enableTime") is True
    if has_date and not has_time:
        return "YYYY-MM-DD"
    if has_time and not has_date:
        return "HH:MM"
    return "YYYY-MM-DD HH:MM"


def text_in(field: Node) -> str:
    """Return what a TextField or a DateTimeInput shows. A date and time is shortened only where nothing is lost."""
    text = field.text("value")
    moment = _moment(text, date_format(field)) if field.kind == "DateTimeInput" else None
    if isinstance(moment, datetime) and not moment.second and not moment.microsecond:
        return moment.isoformat(" ", "minutes").replace("+00:00", "Z")
    return text


def value_for(field: Node, text: str) -> str:
    """Return what a field holds once `text` is typed in it. A date becomes ISO 8601, and any other text stays."""
    moment = _moment(text, date_format(field)) if field.kind == "DateTimeInput" else None
    return text if moment is None else moment.isoformat().replace("+00:00", "Z")


def format_failure(field: Node) -> str:
    """Return what is wrong with the text in a field for a number or a date, apart from the agent's checks."""
    text = field.text("value")
    if not text:
        return ""
    if field.kind == "TextField" and field.props.get("variant") == "number" and as_number(text) is None:
        return "Enter a number."
    if field.kind != "DateTimeInput":
        return ""
    form = date_format(field)
    moment = _moment(text, form) or _moment(text, "YYYY-MM-DD HH:MM")
    if moment is None:
        return f"Write it as {form}."
    earliest = _moment(field.text("min"), form)
    latest = _moment(field.text("max"), form)
    if earliest is not None and _comparable(moment) < _comparable(earliest):
        return f"The earliest is {field.text('min')}."
    if latest is not None and _comparable(moment)[: len(_comparable(latest))] > _comparable(latest):
        return f"The latest is {field.text('max')}."
    return ""


def _moment(text: str, form: str) -> date | time | None:
    text = text.strip()
    try:
        if form == "HH:MM":
            return time.fromisoformat(text) if ":" in text else None
        if form == "YYYY-MM-DD" or ":" not in text:
            return date.fromisoformat(text)
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _comparable(moment: date | time) -> str:
    """Return a text that sorts as the moments do. Zones are ignored, since a typed time has none."""
    if isinstance(moment, datetime | time):
        return moment.replace(tzinfo=None).isoformat()
    return moment.isoformat()
