"""Shortens the filling of a row that a program stretched across a wider screen than the card has.

pytest assumes 80 columns, so on a card in an 80-column terminal each of its banners would take two rows.
"""

from __future__ import annotations

import re

from rich.cells import cell_len

from gentui.reading.terminal.row import Run

_SHORTEST_FILL = 3
_WIDEST_SCREEN = 300
# Each group is a filling: `=== title ===`, `_ _ _ _`, and the gap before `[ 50%]`.
_RULERS = (
    re.compile(r"(={3,}) .* (={3,})|(_{3,}) .* (_{3,})|(-{3,}) .* (-{3,})|(!{3,}) .* (!{3,})"),
    re.compile(r"((?:_ ){10,}_?)"),
    re.compile(r".*\S( {3,})\[[ \d]{3}%\]"),
)


def with_ruler_fitted(row: list[Run], width: int) -> list[Run]:
    """Return a row with less filling, if it is a ruler and that makes it fit. Any other row is returned as it is."""
    text = "".join([run.text for run in row])
    dropped = _spare_positions(text, width)
    if not dropped:
        return row
    fitted = []
    start = 0
    for run in row:
        fitted.append(Run(_without(dropped, run.text, start), run.style))
        start += len(run.text)
    return fitted


def text_with_ruler_fitted(row: str, width: int) -> str:
    dropped = _spare_positions(row, width)
    return _without(dropped, row, 0) if dropped else row


def _without(dropped: set[int], text: str, start: int) -> str:
    """Leave some of a row's positions out of its part that begins at `start`."""
    return "".join(character for index, character in enumerate(text, start) if index not in dropped)


def _spare_positions(text: str, width: int) -> set[int]:
    """Return the positions of the filling to drop, taken evenly from both sides of a title."""
    if not width // 2 < len(text) <= _WIDEST_SCREEN:
        return set()
    excess = cell_len(text) - width
    fillings = _fillings(text) if excess > 0 else []
    dropped: set[int] = set()
    for index, (start, end) in enumerate(fillings):
        share = (excess - len(dropped)) // (len(fillings) - index)
        if end - start - share < _SHORTEST_FILL:
            return set()
        dropped.update(range(end - share, end))
    return dropped


def _fillings(text: str) -> list[tuple[int, int]]:
    for ruler in _RULERS:
        if match := ruler.fullmatch(text):
            return [match.span(number) for number, group in enumerate(match.groups(), 1) if group]
    return []
