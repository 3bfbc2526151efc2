"""A result as an outline that folds. No part has more than a page of parts, so any size can be shown at once."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from gentui.reading.results.values import Key, Object, Value, size_of
from gentui.reading.results.wrappers import data_in
from gentui.reading.results.writing import searchable, text_of

Path = tuple[int, ...]
"""The place of a node among its siblings, after those of its ancestors."""

GROUP_SIZE = 100
"""A longer list or object is divided into groups of this size, and those into groups of groups."""
PART_LENGTH = 50_000
PART_LINES = 5000
"""A text of more than twice this many characters or lines is divided into parts of no more than this many."""

_CHARACTERS_PER_ROW = 80
_LINES_OF_A_PART = re.compile(f"(?:[^\n]*+\n){{{PART_LINES}}}")


class Span(NamedTuple):
    """The label of a group of items or keys, or of a part of a text."""

    unit: Literal["items", "keys", "lines", "characters"]
    first: int
    last: int


@dataclass
class Node:
    path: Path
    label: Key | int | Span | None
    value: Value
    notes: list[str] = field(default_factory=list)
    """What the value was found in, if it was sent as a string."""

    @property
    def has_children(self) -> bool:
        if isinstance(self.value, str):
            return len(self.value) > 2 * PART_LENGTH or self.value.count("\n") > 2 * PART_LINES
        return size_of(self.value) > 0

    @cached_property
    def children(self) -> list[Node]:
        """Its fields, items, groups or parts. They are made when they are first needed."""
        if not self.has_children:
            return []
        children = []
        for index, (label, value) in enumerate(self._labelled_parts()):
            path = (*self.path, index)
            inner = None if isinstance(label, Span) else data_in(value)
            if inner is None:
                children.append(Node(path, label, value))
            else:
                children.append(Node(path, label, inner.value, inner.field_notes))
        return children

    @property
    def height(self) -> int:
        """About how many rows it adds when it is opened, with all its children folded."""
        if isinstance(self.value, str):
            return self.value.count("\n") + len(self.value) // _CHARACTERS_PER_ROW
        return min(size_of(self.value), 2 * GROUP_SIZE)

    def path_to(self, pattern: re.Pattern[str]) -> Path | None:
        """Return the path of the first key or value in this node that matches."""
        if not _holds(self.value, pattern):
            return None
        node = self
        while child := next((child for child in node.children if child.matches(pattern)), None):
            node = child
        return node.path

    def matches(self, pattern: re.Pattern[str]) -> bool:
        return (isinstance(self.label, str) and _holds(self.label, pattern)) or _holds(self.value, pattern)

    def _labelled_parts(self) -> Iterator[tuple[Key | int | Span, Value]]:
        value = self.value
        offset = self.label.first if isinstance(self.label, Span) else 0
        if isinstance(value, str):
            yield from _parts_of_text(value)
        elif isinstance(value, list) and len(value) <= GROUP_SIZE:
            yield from enumerate(value, offset)
        elif isinstance(value, list):
            for start, end in _group_ranges(len(value)):
                yield Span("items", offset + start, offset + end - 1), value[start:end]
        elif isinstance(value, Object) and len(value.fields) <= GROUP_SIZE:
            yield from value.fields
        elif isinstance(value, Object):
            for start, end in _group_ranges(len(value.fields)):
                yield Span("keys", offset + start, offset + end - 1), Object(value.fields[start:end])


def _group_ranges(size: int) -> Iterator[tuple[int, int]]:
    step = GROUP_SIZE
    while step * GROUP_SIZE < size:
        step *= GROUP_SIZE
    for start in range(0, size, step):
        yield start, min(start + step, size)


def _parts_of_text(text: str) -> Iterator[tuple[Span, str]]:
    """Divide a text at line breaks, and within a line where that is too long."""
    start = 0
    line = 1
    while start < len(text):
        end = min(start + PART_LENGTH, len(text))
        if lines := _LINES_OF_A_PART.match(text, start, end):
            end = lines.end()
        elif end < len(text):
            end = text.rfind("\n", start + PART_LENGTH // 2, end) + 1 or end
        part = text[start:end]
        if end < len(text):
            part = part.removesuffix("\n")
        breaks = part.removesuffix("\n").count("\n")
        yield (Span("lines", line, line + breaks) if breaks else Span("characters", start + 1, end)), part
        line += text.count("\n", start, end)
        start = end


def _holds(value: Value, pattern: re.Pattern[str]) -> bool:
    pending = [value]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            if pattern.search(part) or pattern.search(searchable(part)):
                return True
        elif isinstance(part, list):
            pending += part
        elif isinstance(part, Object):
            for pair in part.fields:
                pending += pair
        elif pattern.search(text_of(part)):
            return True
    return False
