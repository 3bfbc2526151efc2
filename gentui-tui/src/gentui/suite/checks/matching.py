"""Compares texts and data, and writes them for a report."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Iterator
from typing import Any

from gentui.suite.model import Unquoted

# A report shows only the start of a long reply. For a word further in than this, it starts shortly before the word.
_FAR_INTO_REPLY = 200
_CONTEXT_BEFORE_WORD = 60


def has_text(text: str, part: str) -> bool:
    """Say whether `text` holds `part`, whatever their letter case, line ends and Unicode composition."""
    return _normalized(part) in _normalized(text)


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").casefold())


def fits(expected: Any, actual: Any) -> bool:
    """Compare JSON-like data. An object may have more keys than are expected, but a list must have the same length."""
    if isinstance(expected, Unquoted):
        return actual == expected.text or fits(expected.value, actual)
    if isinstance(expected, dict) and expected:
        if not isinstance(actual, dict):
            return False
        return all(key in actual and fits(value, actual[key]) for key, value in expected.items())
    if isinstance(expected, list):
        if not isinstance(actual, list) or len(actual) != len(expected):
            return False
        return all(map(fits, expected, actual))
    if isinstance(expected, bool) != isinstance(actual, bool):
        # Python takes True for 1, and JSON does not.
        return False
    return bool(expected == actual)


def texts_in(data: Any) -> Iterator[str]:
    """Yield each text among the values of JSON-like data."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict):
        yield from texts_in(list(data.values()))
    elif isinstance(data, list):
        for item in data:
            yield from texts_in(item)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda unquoted: unquoted.value)


def describe_reply(reply: str, word: str = "") -> str:
    """Return the reply as a report should show it, so that `word` is in view if it is there."""
    if not reply:
        return "there was no reply"
    position = reply.lower().find(word.lower())
    if position <= _FAR_INTO_REPLY:
        return reply
    # The cut is made at a space, since the second half of a secret would not be found and hidden.
    start = reply.rfind(" ", 0, position - _CONTEXT_BEFORE_WORD)
    return f"…{reply[start:]}" if start > 0 else reply


def describe_part(expected: Any, actual: Any) -> str:
    """Write data that did not fit. It can be large, so only the keys in question are shown, if it has any of them."""
    if isinstance(expected, dict) and isinstance(actual, dict) and any(key in actual for key in expected):
        return as_json({key: actual[key] for key in expected if key in actual})
    return as_json(actual)
