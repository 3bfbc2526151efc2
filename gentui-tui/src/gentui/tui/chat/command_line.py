"""Tells a slash command from a message."""

from __future__ import annotations

import re
from typing import NamedTuple

_COMMAND = re.compile(r"\s*/([\w-]+)(?:\s+(.*?))?\s*", re.DOTALL)
_EDIT_ARGUMENT = re.compile(r"([0-9]{1,9})(?:\s+(.*))?", re.DOTALL)


class CommandLine(NamedTuple):
    name: str
    argument: str

    @property
    def text(self) -> str:
        """The command as it could be typed again."""
        return f"/{self.name} {self.argument}".strip()


class EditRequest(NamedTuple):
    """What follows /edit."""

    number: int
    text: str


def parse_command(text: str) -> CommandLine | None:
    """The command that was typed, with its name in lower case. None for a message, such as `/usr/bin is full`."""
    match = _COMMAND.fullmatch(text)
    if match is None:
        return None
    return CommandLine(match[1].lower(), match[2] or "")


def parse_edit(argument: str) -> EditRequest | None:
    match = _EDIT_ARGUMENT.fullmatch(argument)
    if match is None:
        return None
    return EditRequest(int(match[1]), match[2] or "")


def message_in(text: str) -> str:
    """Return the part of what was typed that would be sent to the agent."""
    command = parse_command(text)
    if command is None:
        return text[1:] if text.startswith("//") else text
    request = parse_edit(command.argument) if command.name == "edit" else None
    return "" if request is None else request.text


def as_message(text: str) -> str:
    """Return what must be typed to send `text`, even if it looks like a command."""
    if text.startswith("//") or parse_command(text) is not None:
        return f"/{text.lstrip()}"
    return text
