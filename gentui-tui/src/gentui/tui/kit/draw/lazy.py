"""Rows that are made only when they are looked at, so that putting a card together costs the same at any height."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import overload

from rich.segment import Segment

from gentui.tui.kit.draw.lines import Line, indent

_LONGEST_LIST = 500
_PAGES_KEPT = 8


class LazyRows(Sequence[Line]):
    """The rows that `row_at` returns for `indexes`. They never change."""

    def __init__(self, indexes: range, row_at: Callable[[int], Line]) -> None:
        self._indexes = indexes
        self._row_at = row_at

    def __len__(self) -> int:
        return len(self._indexes)

    @overload
    def __getitem__(self, index: int) -> Line: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Line]: ...

    def __getitem__(self, index: int | slice) -> Line | Sequence[Line]:
        if isinstance(index, slice):
            return LazyRows(self._indexes[index], self._row_at)
        return self._row_at(self._indexes[index])


def joined(*parts: Sequence[Line]) -> Sequence[Line]:
    """Return the rows of each part in turn."""
    heights = [len(part) for part in parts]
    if sum(heights) <= _LONGEST_LIST:
        return list(chain(*parts))
    return _in_parts(heights, parts.__getitem__)


def indented(lines: Sequence[Line], prefix: Segment) -> Sequence[Line]:
    """Put the same decoration before each row."""
    if len(lines) <= _LONGEST_LIST:
        return indent(lines, prefix, prefix)
    return LazyRows(range(len(lines)), lambda index: indent([lines[index]], prefix)[0])


def paged(pages: Sequence[Callable[[], Sequence[Line]]]) -> Sequence[Line]:
    """Return the rows that each page draws. Each is drawn now to learn its height, and again when it is looked at.

    Kept, the rows of megabytes would take many times their text's memory, and pause the app when they were collected.
    Only a tall page is kept, since it would be slow to draw again.
    """
    heights = []
    tall_pages = {}
    for number, draw in enumerate(pages):
        rows = draw()
        heights.append(len(rows))
        if len(rows) > _LONGEST_LIST:
            tall_pages[number] = rows

    @lru_cache(_PAGES_KEPT)
    def page_at(number: int) -> Sequence[Line]:
        return tall_pages.get(number) or pages[number]()

    return _in_parts(heights, page_at)


def _in_parts(heights: Sequence[int], part_at: Callable[[int], Sequence[Line]]) -> LazyRows:
    starts = [0, *accumulate(heights)]

    def row_at(index: int) -> Line:
        number = bisect_right(starts, index) - 1
        return part_at(number)[index - starts[number]]

    return LazyRows(range(starts[-1]), row_at)
