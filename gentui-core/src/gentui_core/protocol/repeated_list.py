"""Reads a JSON list that begins as the last one did, such as a thread's history, at the cost of what is new in it."""

from __future__ import annotations

import json
import math
import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import islice
from typing import Any, Generic, TypeVar

from gentui_core.protocol.wire import MAX_DEPTH, depth, new_id

Member = TypeVar("Member")

LONG_TEXT = 20_000
"""A shorter text is read as quickly in the plain way."""

_SPACE = re.compile(r"[ \t\n\r]*")
# A key may also occur deeper in a document. It is looked for this many times.
_MOST_PLACES = 4
# Room for the levels that lie around the list.
_DEEPEST = MAX_DEPTH - 5


class Unusual(Exception):
    """The text is broken, or needs a warning. Read it in the plain way, which says what is wrong."""


def _finite_number(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise Unusual
    return number


_JSON = json.JSONDecoder(parse_constant=_finite_number, parse_float=_finite_number)


class RepeatedList(Generic[Member]):
    """Keeps the text of the last list that it has read, and what `convert` made of each member.

    A member whose text comes again is returned as the very same object, so it must not be changed.
    `convert` may raise Unusual.
    """

    def __init__(self, convert: Callable[[Any], Member]) -> None:
        self._convert = convert
        self._text = ""
        self._ends: list[int] = []
        """Where each member ends in `_text`."""
        self._members: list[Member] = []

    def read(self, text: str) -> list[Member]:
        """Return the members of a text that is one list. Raises Unusual."""
        if not text.startswith("["):
            raise Unusual
        members, end = self._read_list(text, 0)
        if _after_space(text, end) != len(text):
            raise Unusual
        return members

    def read_inside(self, text: str, *keys: str) -> tuple[dict[str, Any], list[Member]]:
        """Return an object with the list at `keys` left empty, and the members of that list. Raises Unusual."""
        marker = new_id()
        for place in islice(re.finditer(rf'"{keys[-1]}" ?: ?\[', text), _MOST_PLACES):
            start = place.end() - 1
            before = f'{text[:start]}"{marker}"'
            if _with_marker(before + "}" * len(keys), keys, marker) is None:
                continue
            members, end = self._read_list(text, start)
            document = _with_marker(before + text[end:], keys, marker)
            if document is None:
                break
            return document, members
        raise Unusual

    def _read_list(self, text: str, start: int) -> tuple[list[Member], int]:
        """Return the members of the list whose bracket is at `start`, and where it ends."""
        kept = self._repeated_members(text, start)
        members = self._members[:kept]
        ends = self._ends[:kept]
        position = _after_space(text, start + (ends[-1] if ends else 1))
        while not text.startswith("]", position):
            if members and not text.startswith(",", position):
                raise Unusual
            if members:
                position = _after_space(text, position + 1)
            value, end = _value_at(text, position)
            members.append(self._convert(value))
            ends.append(end - start)
            position = _after_space(text, end)
        self._text = text[start:position]
        self._ends = ends
        self._members = members
        return members.copy(), position + 1

    def _repeated_members(self, text: str, start: int) -> int:
        """Count the members at the start of the list that are as they were."""
        if text.startswith(self._text, start):
            kept = len(self._ends)
        else:
            kept = bisect_left(self._ends, True, key=lambda end: not text.startswith(self._text[:end], start))
        if kept and self._text[self._ends[kept - 1] - 1].isdigit():
            # A number may have gained digits.
            kept -= 1
        return kept


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    assert space is not None
    return space.end()


def _value_at(text: str, position: int) -> tuple[Any, int]:
    """Return the JSON value that begins at `position`, and where it ends."""
    try:
        value, end = _JSON.raw_decode(text, position)
    except (ValueError, RecursionError):
        raise Unusual from None
    brackets = text.count("[", position, end) + text.count("{", position, end)
    if brackets > _DEEPEST and depth(value) > _DEEPEST:
        raise Unusual
    return value, end


def _with_marker(text: str, keys: tuple[str, ...], marker: str) -> dict[str, Any] | None:
    """Parse an object that has `marker` at `keys`, and put an empty list there. Returns None for any other text."""
    try:
        document, end = _value_at(text, 0)
    except Unusual:
        return None
    holder = document
    for key in keys[:-1]:
        holder = holder.get(key) if isinstance(holder, dict) else None
    if _after_space(text, end) != len(text) or not isinstance(holder, dict) or holder.get(keys[-1]) != marker:
        return None
    holder[keys[-1]] = []
    return dict(document)
