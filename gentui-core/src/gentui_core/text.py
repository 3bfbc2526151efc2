"""Other people's text, made safe to put on a terminal."""

from __future__ import annotations

import re
import unicodedata

# Joiners and variation selectors are left out: emoji and several scripts need them.
_HARMFUL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\ufff9-\ufffb]"
)
_UNUSUAL = re.compile("[^\n -~]")
_BLANK_LETTERS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def visible(text: str, *, strict: bool = False) -> str:
    """Replace control and bidirectional characters by marks. Line feeds and tabs stay.

    `strict` is for text that someone is about to approve. It marks everything that has no ink of its own, tabs and
    carriage returns included.
    """
    if strict:
        return _UNUSUAL.sub(_mark_if_blank, text)
    return _HARMFUL.sub(_mark, text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 120) -> str:
    """The start of `text` as one safe line, with an ellipsis if there is more."""
    head = text[: limit * 4]
    line = visible(" ".join(head.split()))
    return line if len(line) <= limit and len(head) == len(text) else line[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f}ms"
    if seconds < 60:
        return f"{seconds:.1f}s"
    return f"{int(seconds // 60)}m {int(seconds % 60):02}s"


def _mark(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code < 0x20:
        return chr(0x2400 + code)
    return "␡" if code == 0x7F else f"‹U+{code:04X}›"


def _mark_if_blank(match: re.Match[str]) -> str:
    blank = unicodedata.category(match[0])[0] in "CZ" or _BLANK_LETTERS.match(match[0])
    return _mark(match) if blank else match[0]
