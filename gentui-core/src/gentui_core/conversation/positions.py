"""Finds an item, or the end of its group, in a long list that also grows in the middle."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from itertools import count
from operator import indexOf
from typing import Generic, TypeVar

Value = TypeVar("Value")

_FIRST_REACH = 8


class Positions(Generic[Value]):
    """Looks for a value near the last one found and near where it was last seen, and then further and further away.

    Agents that take turns are found at once, and any other order takes about the square root of the list's length.
    What it remembers is only a guess, so the list may also be changed directly. No value may be in it twice.
    """

    def __init__(self, values: list[Value]) -> None:
        self._values = values
        self._last_seen: dict[Value, int] = {}
        self._last_found = 0
        self._searched = 0
        """How many values have been passed over since all positions were last noted."""

    def insert(self, index: int, *values: Value) -> None:
        if index < len(self._values):
            self._last_seen.update(zip(values, count(index)))
        self._values[index:index] = values

    def replace(self, index: int, value: Value) -> None:
        self._values[index] = value
        self._last_seen[value] = index

    def find(self, value: Value) -> int | None:
        """Return the index of a value, or None if it is not in the list."""
        values = self._values
        if values and values[-1] is value:
            return len(values) - 1
        if self._searched > 2 * len(values):
            # Searching has now cost about as much as this does.
            self._last_seen = dict(zip(values, count()))
            self._searched = 0
        guesses = (self._last_found, min(self._last_seen.get(value, len(values)), len(values)))
        reach = _FIRST_REACH
        while True:
            for guess in guesses:
                start = max(guess - reach, 0)
                nearby = values[start : guess + reach]
                if value in nearby:
                    self._last_found = start + indexOf(nearby, value)
                    return self._last_found
                if len(nearby) == len(values):
                    return None
                self._searched += len(nearby)
            reach *= 4

    def end_of_group(self, first: Value, is_in_group: Callable[[Value], bool]) -> int:
        """Return the index behind the group that `first` begins, or the end if `first` is not in the list.

        The members of a group follow each other, with nothing else between them.
        """
        values = self._values
        if not values or is_in_group(values[-1]):
            return len(values)
        start = self.find(first)
        if start is None:
            return len(values)
        # Most groups are short, so the end is first looked for close by.
        length = 1
        while start + length < len(values) and is_in_group(values[start + length]):
            length *= 2
        low = start + length // 2 + 1
        high = min(start + length, len(values))
        return bisect_left(values, True, low, high, key=lambda value: not is_in_group(value))
