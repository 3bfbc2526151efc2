"""Where the values in a conversation came from, which tells whether they will be the same in the next run."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

from gentui.credentials import is_credential
from gentui.suite.saving import names, patterns
from gentui.suite.tool_results import result_of
from gentui_core import ToolCall

_LONGEST_TEXT = 100_000
_MOST_FIELDS = 5000
_DAY_SECONDS = 24 * 60 * 60
# In "Opened ticket 4821" and "Booking #12", the number is an id. In "Paid $4821" it is not.
_SERIAL_NUMBER = re.compile(r"(?<=#)\d+|(?<![$€£\d.,])\d{4,}(?![.,]?\d)")
# Such as XK29PL.
_BOOKING_CODE = re.compile(r"(?=.*\d[A-Z])(?=.*[A-Z]\d)[A-Z\d]{5,}")
_SEPARATORS = re.compile(r"[\s.()/-]")
_FEWEST_GROUPED_DIGITS = 4
_OPENING_QUOTES = "\"'`“‘„«「"


@dataclass(frozen=True)
class Origin:
    """Where a value was first seen."""

    call: ToolCall | None = None
    """The call that returned it. None if the user gave it, in a message, an answer or an input."""
    is_new: bool = False
    """Whether the next run will have another value in its place."""
    is_exact: bool = False
    """Whether it was the whole of a field, or stood in quotes, so that a model would copy it word for word."""


@dataclass(frozen=True)
class Field:
    """One text that the model was given: a message, a plain result, or a value inside JSON."""

    text: str
    key: str
    origin: Origin

    @cached_property
    def folded(self) -> str:
        return self.text.casefold()


class Sources:
    """All that the model has been given so far. What the user gave counts before what a tool returned."""

    def __init__(self) -> None:
        self._given: list[Field] = []
        self._returned: list[Field] = []
        self._numbers: dict[Decimal, Origin] = {}
        self._by_rounding: dict[Decimal, Decimal] = {}
        self._made_up: set[str] = set()

    @property
    def fields(self) -> list[Field]:
        return [*self._given, *self._returned]

    def add_given(self, data: Any) -> None:
        """Add a message, an answer or an input."""
        for key, value in leaves(data):
            field = Field(str(value)[:_LONGEST_TEXT], key, Origin())
            self._given.append(field)
            for number, _ in _numbers_of(value):
                self._numbers[number] = field.origin
                self._add_roundings(number)

    def add_made_up(self, value: Any) -> None:
        """Add an argument that the model composed. It does not become a fact when a tool repeats it."""
        self._made_up.add(str(value).casefold())

    def was_made_up(self, text: str) -> bool:
        return text.casefold() in self._made_up

    def add_result(self, call: ToolCall, status: str) -> None:
        acts = names.acts(call)
        # An error's words may differ from run to run, and a reply need not repeat them.
        all_is_new = names.gives_new_values(call) or status != "done"
        for key, value in leaves(result_of(call))[:_MOST_FIELDS]:
            is_new = all_is_new or names.is_new_each_run(key, after_acting=acts)
            origin = Origin(call, is_new)
            self._returned.append(Field(str(value)[:_LONGEST_TEXT], key, origin))
            for number, is_serial in _numbers_of(value):
                is_new_number = is_new or (acts and is_serial) or is_about_now(number)
                self._numbers.setdefault(number, Origin(call, is_new_number))
                self._add_roundings(number)

    def of_number(self, number: Decimal) -> Origin | None:
        return self._numbers.get(number)

    def rounded_to(self, number: Decimal) -> Decimal | None:
        """Return the newest known number of which this one is a shorter form."""
        return self._by_rounding.get(number)

    def of_text(self, text: str) -> Origin | None:
        """Return where a text was first seen as whole words, in any letter case."""
        wanted = text.casefold()
        whole_words = re.compile(rf"(?<![a-z0-9])(?<![a-z0-9]-){re.escape(wanted)}(?!-?[a-z0-9])")
        for field in self.fields:
            folded = field.folded
            match = whole_words.search(folded) if wanted in folded else None
            if match is None:
                continue
            is_quoted = match.start() > 0 and folded[match.start() - 1] in _OPENING_QUOTES
            origin = replace(field.origin, is_exact=is_quoted or folded.strip() == wanted)
            return replace(origin, is_new=self._is_new(text, origin))
        return None

    def was_given_in_groups(self, text: str) -> bool:
        """Say whether the user wrote this long number, such as an IBAN or a phone number, with other separators."""
        wanted = _SEPARATORS.sub("", text.casefold())
        if sum(character.isdigit() for character in wanted) < _FEWEST_GROUPED_DIGITS:
            return False
        return any(wanted in _SEPARATORS.sub("", field.folded) for field in self._given)

    def of_date(self, day: date) -> Origin | None:
        """Return where a date was first seen. The user may have written it in any form."""
        pattern = re.compile(patterns.date_pattern(day))
        if any(pattern.search(field.text) for field in self._given):
            return Origin()
        return self._of_returned_moment(day.isoformat())

    def of_time(self, hour: int, minute: int) -> Origin | None:
        """Return where a time of day was first seen. The user may have written it in any form."""
        pattern = re.compile(patterns.time_pattern(hour, minute))
        if any(pattern.search(field.text) for field in self._given):
            return Origin()
        return self._of_returned_moment(f"{hour:02}:{minute:02}")

    def _add_roundings(self, number: Decimal) -> None:
        for rounded in patterns.roundings(number):
            self._by_rounding[rounded] = number

    def _of_returned_moment(self, written: str) -> Origin | None:
        for field in self._returned:
            if written in field.text:
                return replace(field.origin, is_new=self._is_new(field.text, field.origin))
        return None

    def _is_new(self, text: str, origin: Origin) -> bool:
        if origin.call is None:
            return False
        if origin.is_new or self.was_made_up(text) or patterns.looks_random(text):
            return True
        if any(abs((day - date.today()).days) <= 1 for day in patterns.dates_in(text)):
            return True
        if _BOOKING_CODE.fullmatch(text) and not names.reads(origin.call):
            return True
        # What a tool that acts is the first to name, it has most likely just made.
        return names.acts(origin.call) and any(character.isdigit() for character in text)


def leaves(data: Any) -> list[tuple[str, str | int | float]]:
    """Return the texts and numbers in JSON-like data, each with the key that it is under, but for credentials."""
    return list(_leaves(data, ""))


def as_decimal(value: int | float) -> Decimal | None:
    """Return a number as it is written, or None if it is not finite."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return Decimal(repr(value))


def is_about_now(number: Decimal) -> bool:
    """Say whether a number is a time within a month of now, in seconds or milliseconds since the epoch."""
    now = int(time.time())
    return any(abs(number - now * unit) < 31 * _DAY_SECONDS * unit for unit in (1, 1000))


def _leaves(data: Any, key: str) -> Iterator[tuple[str, str | int | float]]:
    if is_credential(key, data):
        return
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _leaves(value, name)
    elif isinstance(data, list):
        for item in data:
            yield from _leaves(item, key)
    elif isinstance(data, str | int | float) and not isinstance(data, bool):
        yield key, data


def _numbers_of(value: str | int | float) -> Iterator[tuple[Decimal, bool]]:
    """Yield each number that a value may mean, and whether it is written like a serial number."""
    if not isinstance(value, str):
        number = as_decimal(value)
        if number is not None:
            yield number, False
        return
    text = value[:_LONGEST_TEXT]
    for match in patterns.numbers_in(text):
        is_serial = bool(_SERIAL_NUMBER.match(text, match.start()))
        for number in patterns.readings(match[0]):
            yield number, is_serial
