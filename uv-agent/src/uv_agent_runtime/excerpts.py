"""Lines of a file as the model is shown them."""

from __future__ import annotations

QUOTED_CHARACTERS = 200
"""How much of a line an error or a search shows."""

_CHARACTERS_BEFORE = 60
_FIRST_CONTROL_PICTURE = 0x2400
_CONTROL_PICTURES = {code: _FIRST_CONTROL_PICTURE + code for code in range(ord(" ")) if chr(code) != "\t"}


def show_controls(line: str) -> str:
    """Turn control characters into their pictures, such as ␛. Raw, they would be taken for colours or progress bars."""
    return line.translate(_CONTROL_PICTURES)


def shorten(line: str, column: int = 0) -> str:
    """Cut a long line down to the part around `column`, and say how much is left out on each side."""
    if len(line) <= QUOTED_CHARACTERS:
        return line
    start = max(column - _CHARACTERS_BEFORE, 0)
    end = start + QUOTED_CHARACTERS
    shown = line[start:end]
    if start:
        shown = f"[{count(start, 'character')}]…{shown}"
    if end < len(line):
        shown = f"{shown}…[{count(len(line) - end, 'character')}]"
    return shown


def shared_length(one: str, other: str) -> int:
    """Return how many characters two texts share at their start."""
    shortest = min(len(one), len(other))
    return next((index for index in range(shortest) if one[index] != other[index]), shortest)


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
