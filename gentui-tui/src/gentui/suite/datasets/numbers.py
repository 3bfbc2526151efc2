"""Reads numbers as spreadsheets write them: with a decimal point or comma, and perhaps with groups of thousands."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

from gentui.suite.spelling import json_number

_GROUP_MARKS = " '’\u00a0\u202f"
_WRITTEN_WITH = {
    ".": re.compile(rf"-?(\d+|[1-9]\d{{0,2}}([,{_GROUP_MARKS}]\d{{3}})+)(\.\d+)?([eE][-+]?\d+)?", re.ASCII),
    ",": re.compile(rf"-?(\d+|[1-9]\d{{0,2}}([.{_GROUP_MARKS}]\d{{3}})+)(,\d+)?([eE][-+]?\d+)?", re.ASCII),
}
_AS_JSON = {
    ".": str.maketrans("", "", f",{_GROUP_MARKS}"),
    ",": str.maketrans(",", ".", f".{_GROUP_MARKS}"),
}


def readings(text: str) -> dict[str, float]:
    """Return the number that the text spells with each decimal mark. 1,234 has two readings, and a word has none."""
    text = text.replace("\N{MINUS SIGN}", "-")
    found = {}
    for mark, pattern in _WRITTEN_WITH.items():
        if not pattern.fullmatch(text):
            continue
        number = json_number(text.translate(_AS_JSON[mark]))
        if number is not None and math.isfinite(number):
            found[mark] = number
    return found


def decimal_mark(column: Iterable[str], separator: str) -> str | None:
    """Return the decimal mark of a column, or None if its cells and the file's separator leave that open."""
    marks: set[str] = set()
    has_comma = False
    for text in column:
        found = readings(text)
        if len(found) == 1:
            marks.update(found)
        if found and "," in text:
            has_comma = True
    if len(marks) == 1:
        return marks.pop()
    # Spreadsheets use semicolons where the comma is the decimal mark, so 1.234 may be 1234 there.
    if marks or has_comma or separator == ";":
        return None
    return "."
