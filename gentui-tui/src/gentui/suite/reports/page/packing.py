"""Writes the page's content as JSON that holds each value once, and is safe inside a script element."""

from __future__ import annotations

import json
from typing import Any

from gentui_core.text import visible


def pack(content: dict[str, Any]) -> str:
    """Return `content` as a list of its distinct values, with itself last. `unpack` in main.js reads that.

    A list or an object holds the positions of its values. So a message takes its room once, however many model calls
    repeat it. Every text passes through here, which is where its hidden characters are marked.
    """
    table = _Table()
    table.add(content)
    text = json.dumps(table.entries, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # With no "<", nothing can end the element or begin a comment in it.
    return text.replace("<", "\\u003c")


class _Table:
    def __init__(self) -> None:
        self.entries: list[Any] = []
        self._positions: dict[object, int] = {}

    def add(self, value: Any) -> int:
        """Return the position of a value, which comes after those of its parts."""
        key: object
        entry = value
        if isinstance(value, str):
            key = value
        elif isinstance(value, dict):
            entry = {name: self.add(item) for name, item in value.items()}
            key = (dict, *entry, *entry.values())
        elif isinstance(value, list):
            entry = [self.add(item) for item in value]
            key = (list, *entry)
        else:
            # The type tells True from 1.
            key = (type(value), value)

        position = self._positions.get(key)
        if position is None:
            position = len(self.entries)
            self._positions[key] = position
            self.entries.append(visible(entry) if isinstance(entry, str) else entry)
        return position
