"""Writes the page's content as JSON that holds each value once, and is safe inside a script element."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from gentui_core.text import visible

_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
_BATCH = 5000


def pack(content: dict[str, Any]) -> str:
    """Return `content` as a list of its distinct values, with itself last. `unpack` in content.js reads that.

    A list or an object holds the positions of its values. So a message takes its room once, however many model calls
    repeat it. Every text passes through here, which is where its hidden characters are marked.
    """
    table = _Table()
    table.add(content)
    entries = table.entries
    # One call for all of them would keep every other thread waiting.
    batches = [_JSON.encode(entries[start : start + _BATCH])[1:-1] for start in range(0, len(entries), _BATCH)]
    # With no "<", nothing can end the element or begin a comment in it.
    return f"[{','.join(batches)}]".replace("<", "\\u003c")


class _Table:
    def __init__(self) -> None:
        self.entries: list[Any] = []
        self._positions: dict[object, int] = {}

    def add(self, value: Any) -> int:
        """Return the position of a value, which comes after those of its parts."""
        key: object
        if isinstance(value, str):
            key = value
        elif isinstance(value, dict):
            key = (tuple(value), self._positions_of(value.values()))
        elif isinstance(value, list):
            key = (list, self._positions_of(value))
        else:
            # The type tells True from 1.
            key = (type(value), value)

        position = self._positions.get(key)
        if position is None:
            position = len(self.entries)
            self._positions[key] = position
            self.entries.append(_entry_for(value, key))
        return position

    def _positions_of(self, values: Iterable[Any]) -> tuple[int, ...]:
        # Most values are texts that are there already, and those need no call.
        known = self._positions
        return tuple([known[each] if type(each) is str and each in known else self.add(each) for each in values])


def _entry_for(value: Any, key: Any) -> Any:
    if isinstance(value, str):
        return visible(value)
    if isinstance(value, dict):
        return dict(zip(*key, strict=True))
    return key[1]
