"""Tells a slash command from a message."""

from __future__ import annotations

import re
from typing import NamedTuple

_COMMAND = re.compile(r"\s*/([\w-]+)(?:\s+(.*?))?\s*", re.DOTALL)


class CommandLine(NamedTuple):
    name: str
    argument: str

    @property
    def text(self) -> str:
        """The command as it could be typed again."""
        return f"/{self.name} {self.argument}".strip()


def parse_command(text: str) -> CommandLine | None:
    """The command that was typed, with its name in lower case. None for a message, such as `/usr/bin is full`."""
    match = _COMMAND.fullmatch(text)
    if match is None:
        return None
    return CommandLine(match[1].lower(), match[2] or "")
