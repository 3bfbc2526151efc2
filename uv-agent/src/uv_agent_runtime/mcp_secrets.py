"""The values of an MCP server's entry that no error may show."""

from __future__ import annotations

import json
import re
from urllib.parse import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# To replace a value such as "1" or "true" would garble a message, and protect nothing.
_SHORTEST_SECRET = 6


class Secrets:
    """Replaces each secret by a label that says where it came from, such as `${TOKEN}`."""

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}

    def add(self, value: str, label: str) -> None:
        value = value.strip()
        if len(value) < _SHORTEST_SECRET:
            return
        for spelling in (value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")):
            self._labels.setdefault(spelling, label)

    def hide(self, text: str) -> str:
        if not self._labels:
            return text
        longest_first = sorted(self._labels, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, longest_first)), lambda match: self._labels[match[0]], text)

    def hide_in_values(self, data: Any) -> Any:
        """Return a copy of JSON data whose strings hold no secret."""
        if isinstance(data, str):
            return self.hide(data)
        if isinstance(data, list):
            return [self.hide_in_values(item) for item in data]
        if isinstance(data, dict):
            return {key: self.hide_in_values(value) for key, value in data.items()}
        return data
