"""Other people's text, made safe to put on a terminal."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

NAME_LIMIT = 60
"""How many characters of a backend's id or name a message shows."""

# Joiners and variation selectors are left out: emoji and several scripts need them.
_HARMFUL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\ufff9-\ufffb]"
)
_UNUSUAL = re.compile("[^\n -~]")
_BLANK_LETTERS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_LONGEST_SEQUENCE = 128
_UNFINISHED_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*)?\Z")
_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*)?[@-~]")
_FIRST_PRINTABLE = 0x20
_DELETE = 0x7F
# Unicode's pictures of the control characters start here, in the same order.
_CONTROL_PICTURES = 0x2400


def visible(text: str, *, strict: bool = False) -> str:
    """Replace control and bidirectional characters by marks. Line feeds and tabs stay.

    `strict` is for text that someone is about to approve. It marks everything that has no ink of its own, tabs and
    carriage returns included.
    """
    if strict:
        return _UNUSUAL.sub(_mark_if_blank, text)
    return _HARMFUL.sub(_mark, text.replace("\r\n", "\n"))


def visible_name(name: str) -> str:
    """Return a key or a name on one line, with every hidden character marked."""
    return visible(name, strict=True).replace("\n", "␊")


def first_names(names: Sequence[str], limit: int) -> str:
    """List at most `limit` names on one safe line, and say how many more there are."""
    text = ", ".join(visible_name(name) for name in names[:limit])
    if len(names) > limit:
        text += f", and {len(names) - limit:,} more"
    return text


def one_line(text: str, limit: int = 120) -> str:
    """Return the start of `text` as one safe line, with an ellipsis if there is more."""
    # Only the start of a long text is read. It is longer than the limit, since runs of spaces will shrink.
    head = text[: limit * 4]
    line = visible(" ".join(head.split()))
    if len(line) <= limit and len(head) == len(text):
        return line
    return line[: limit - 1] + "…"


def last_characters(output: str, limit: int) -> str:
    """Return the last `limit` characters of a program's output, or fewer if a colour code would be cut in two."""
    cut = max(len(output) - limit, 0)
    unfinished = _UNFINISHED_SEQUENCE.search(output, max(cut - _LONGEST_SEQUENCE, 0), cut)
    if unfinished and (whole := _SEQUENCE.match(output, unfinished.start())):
        cut = whole.end()
    return output[cut:]


def without_unfinished_sequence(output: str) -> str:
    """Return the start of a program's output, without the half of a colour code that it was cut in."""
    unfinished = _UNFINISHED_SEQUENCE.search(output, max(len(output) - _LONGEST_SEQUENCE, 0))
    return output[: unfinished.start()] if unfinished else output


def quoted(id: str) -> str:
    """Return an id or a name from a backend in quotes, safe and short enough for a warning."""
    return f'"{one_line(id, NAME_LIMIT)}"'


def ends_in_half_character(text: str) -> bool:
    """Whether `text` ends in the first half of a surrogate pair. JavaScript cuts strings by UTF-16 unit."""
    return "\ud800" <= text[-1:] <= "\udbff"


def count(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1 event" and "2,000 events"."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def duration(seconds: float) -> str:
    """Write a length of time, as in "250ms", "1.5s" and "2m 05s"."""
    if seconds < 1:
        return f"{seconds * 1000:.0f}ms"
    if seconds < 60:
        return f"{seconds:.1f}s"
    return f"{int(seconds // 60)}m {int(seconds % 60):02}s"


def file_size(size: int) -> str:
    """Write a number of bytes, as in "900 B", "12 kB" and "1.5 MB"."""
    if size < 1000:
        return f"{size} B"
    if size < 999_500:
        return f"{size / 1000:.0f} kB"
    return f"{size / 1_000_000:,.1f} MB".replace(".0 ", " ")


def _mark(match: re.Match[str]) -> str:
    """Return the visible stand-in for one character: its control picture if it has one, or else its code."""
    code = ord(match[0])
    if code < _FIRST_PRINTABLE:
        return chr(_CONTROL_PICTURES + code)
    if code == _DELETE:
        return "␡"
    return f"‹U+{code:04X}›"


def _mark_if_blank(match: re.Match[str]) -> str:
    character = match[0]
    is_control_or_space = unicodedata.category(character).startswith(("C", "Z"))
    if is_control_or_space or _BLANK_LETTERS.match(character):
        return _mark(match)
    return character
