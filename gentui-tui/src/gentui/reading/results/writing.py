"""Writes values as text, so that none passes for another."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator

from gentui.reading.results.values import NUMBER, Bare, Key, Object, Tuple, Value, size_of
from gentui_core.text import visible_name

_WORDS = frozenset({"true", "false", "null", "True", "False", "None", "NaN", "Infinity", "-Infinity", "nan", "inf"})
# A string, an object, a list, a tuple, or a Python call or bytes.
_LOOKS_LIKE_DATA = re.compile(r"""".*|\{.*\}|\[.*\]|\([^,]*,.*\)|[\w.]+\(.*\)|b'.*'""", re.DOTALL)
# An escaped backslash is matched too, so that the letter after it is not taken for an escape.
_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")
_STARTS_LIKE_JSON = re.compile(r'\s*[\[{][\s\[{]*"')
# As it is, or inside a JSON string.
_COLOR = re.compile(r"(?:\x1b|\\{1,8}u001[bB])\[[\d;:]*[mK]")
_REPEATED_BACKSLASHES = re.compile(r"(?<!\\)\\\\++(?=u[0-9a-fA-F]{4})")


def unescaped(json_text: str) -> str:
    """Write JSON's escapes for letters outside ASCII as those letters. The JSON need not be whole."""
    return _ESCAPES.sub(_letters_of, json_text)


def readable(text: str) -> str:
    """Return a text with its letters in the place of their escapes, if it is JSON that is shown as text."""
    return unescaped(text) if _STARTS_LIKE_JSON.match(text) else text


def searchable(json_text: str) -> str:
    """Like `unescaped`, however often the JSON was encoded, and without colours. A search then finds what is shown."""
    json_text = _COLOR.sub("", json_text)
    if "\\u" not in json_text:
        return json_text
    return unescaped(_REPEATED_BACKSLASHES.sub(r"\\", json_text))


def _letters_of(escapes: re.Match[str]) -> str:
    if escapes[0] == "\\\\":
        return escapes[0]
    letters: str = json.loads(f'"{escapes[0]}"')
    if letters.isprintable():
        return letters
    return "".join(letter if letter.isprintable() else json.dumps(letter).strip('"') for letter in letters)


def needs_quotes(text: str) -> bool:
    """Whether a string would mislead without quotes: "1" would pass for 1, "a " for "a", and "" for nothing."""
    if not text or text[0].isspace() or text[-1].isspace():
        return True
    return text in _WORDS or bool(NUMBER.fullmatch(text) or _LOOKS_LIKE_DATA.fullmatch(text))


def text_of(value: Value, limit: int = sys.maxsize) -> str:
    """Write a value for a cell or a field: a string as it is, in quotes where it needs them, and the rest like JSON.

    Past `limit` characters it ends in an ellipsis, and the rest of the value is not read.
    """
    if isinstance(value, str):
        text = f'"{value[:limit]}"' if needs_quotes(value) else value
    else:
        text = ""
        for piece in _pieces(value, limit, for_reading=True):
            text += piece
            if len(text) > limit:
                break
    return text if len(text) <= limit else text[:limit] + "…"


def json_text(value: Value) -> str:
    """Write a value like JSON on one line, with its numbers and its keys as they were sent."""
    return "".join(_pieces(value, sys.maxsize))


def key_text(key: Key, limit: int = sys.maxsize) -> str:
    """Write a key on one line, with every hidden character marked."""
    return visible_name(text_of(key, limit))


def indented_text(value: Value, margin: str = "") -> str:
    """Write a value like indented JSON, with its numbers and its keys as they were sent."""
    if not isinstance(value, Object | list) or not size_of(value):
        return json_text(value)
    inner = margin + "  "
    rows = [inner + label + indented_text(part, inner) for label, part in _labelled(value, sys.maxsize)]
    opening, closing = _brackets(value)
    return f"{opening}\n" + ",\n".join(rows) + f"\n{margin}{closing}"


def _pieces(value: Value, limit: int, *, for_reading: bool = False) -> Iterator[str]:
    if isinstance(value, Object | list):
        opening, closing = _brackets(value)
        yield opening
        for index, (label, part) in enumerate(_labelled(value, limit)):
            yield f", {label}" if index else label
            yield from _pieces(part, limit, for_reading=for_reading)
        yield closing
    elif isinstance(value, Bare):
        yield value.text
    elif isinstance(value, str):
        start = readable(value[:limit]) if for_reading else value[:limit]
        ellipsis = "…" if len(value) > limit else ""
        yield json.dumps(start + ellipsis, ensure_ascii=False)
    else:
        yield json.dumps(value)


def _labelled(container: Object | list[Value], limit: int) -> Iterator[tuple[str, Value]]:
    """Yield each part of a container, with what is written before it."""
    if isinstance(container, list):
        yield from (("", item) for item in container)
        return
    for key, part in container.fields:
        if container.name:
            yield f"{key}=", part
        else:
            yield "".join(_pieces(key, limit)) + ": ", part


def _brackets(container: Object | list[Value]) -> tuple[str, str]:
    if isinstance(container, Tuple):
        return "(", ")"
    if isinstance(container, list):
        return "[", "]"
    return (f"{container.name}(", ")") if container.name else ("{", "}")
