"""Finds what two sequences of lines or words have in common, in time that grows with their length and no faster."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

Match = tuple[int, int]
"""The indexes of two equal items."""

# difflib takes cubic time at worst, so it is given only stretches whose lengths multiply to no more than this.
_MOST_COMPARISONS = 10_000


class Block(NamedTuple):
    """A stretch of both sequences. If the two parts differ, either may be empty."""

    a: Sequence[str]
    b: Sequence[str]
    is_equal: bool


def blocks(a: Sequence[str], b: Sequence[str]) -> list[Block]:
    """Split two sequences into stretches that are equal and stretches that are not, in turn."""
    found: list[Block] = []
    equal: list[str] = []
    next_a = 0
    next_b = 0
    for index_a, index_b in [*matches(a, b), (len(a), len(b))]:
        if (index_a, index_b) != (next_a, next_b):
            found.append(Block(equal, equal, is_equal=True))
            found.append(Block(a[next_a:index_a], b[next_b:index_b], is_equal=False))
            equal = []
        equal += a[index_a : index_a + 1]
        next_a = index_a + 1
        next_b = index_b + 1
    found.append(Block(equal, equal, is_equal=True))
    return [block for block in found if block.a or block.b]


def matches(a: Sequence[str], b: Sequence[str]) -> list[Match]:
    """Return the items that both have, in order. Long sequences are first cut at the items that each has once."""
    anchors = [] if len(a) * len(b) <= _MOST_COMPARISONS else _anchors(a, b)
    found: list[Match] = []
    next_a = 0
    next_b = 0
    for index_a, index_b in [*anchors, (len(a), len(b))]:
        between = _matches_between_anchors(a[next_a:index_a], b[next_b:index_b])
        found += [(next_a + offset_a, next_b + offset_b) for offset_a, offset_b in between]
        found.append((index_a, index_b))
        next_a = index_a + 1
        next_b = index_b + 1
    return found[:-1]


def _matches_between_anchors(a: Sequence[str], b: Sequence[str]) -> Iterator[Match]:
    """Yield the common start, what difflib finds in the middle if that is short, and the common end."""
    start = common_start(a, b)
    end = common_start(a[start:][::-1], b[start:][::-1])
    yield from zip(range(start), range(start), strict=True)
    middle_a = a[start : len(a) - end]
    middle_b = b[start : len(b) - end]
    if 0 < len(middle_a) * len(middle_b) <= _MOST_COMPARISONS:
        for block in SequenceMatcher(None, middle_a, middle_b, autojunk=False).get_matching_blocks():
            for offset in range(start, start + block.size):
                yield block.a + offset, block.b + offset
    yield from zip(range(len(a) - end, len(a)), range(len(b) - end, len(b)), strict=True)


def common_start(a: Sequence[str], b: Sequence[str]) -> int:
    """Return how many items two sequences begin with alike."""
    differing = (index for index, (one, other) in enumerate(zip(a, b, strict=False)) if one != other)
    return next(differing, min(len(a), len(b)))


def _anchors(a: Sequence[str], b: Sequence[str]) -> list[Match]:
    """Return the longest run, in the order of both sequences, of the items that each has exactly once."""
    counts_a = Counter(a)
    counts_b = Counter(b)
    index_in_b = {item: index for index, item in enumerate(b) if counts_a[item] == counts_b[item] == 1}
    # This is patience sorting: `ends[n]` is the last match of the best run of n + 1 so far.
    ends: list[Match] = []
    before: dict[Match, Match | None] = {}
    for index_a, item in enumerate(a):
        if item in index_in_b:
            match = (index_a, index_in_b[item])
            length = bisect_left(ends, match[1], key=lambda end: end[1])
            before[match] = ends[length - 1] if length else None
            ends[length : length + 1] = [match]
    run = []
    last = ends[-1] if ends else None
    while last is not None:
        run.append(last)
        last = before[last]
    return run[::-1]
