"""What a text with no type spells: a boolean, a null or a number."""

from __future__ import annotations

import json
import re

TRUE_OR_FALSE = {"true": True, "false": False}
YES_OR_NO = {"yes": True, "on": True, "no": False, "off": False}
KEYWORDS = {**TRUE_OR_FALSE, "null": None, "~": None, **YES_OR_NO}
"""What each of these words means if it has no quotes, in any letter case."""

_JSON_NUMBER = re.compile(r"-?(0|[1-9]\d{0,300})(\.\d+)?([eE][-+]?\d+)?", re.ASCII)


def json_number(text: str) -> float | None:
    """Return the number that the text is in JSON, or None. A whole number stays an int, and 007 is no number."""
    if not _JSON_NUMBER.fullmatch(text):
        return None
    number: float = json.loads(text)
    return number
