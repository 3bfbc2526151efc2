"""Braille dots, two across and four up in each cell, and lines of them traced by plotext."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence

Cells = dict[tuple[int, int], int]
"""The dots set in each (row from the bottom, column), as the bits of a braille character."""
Vertex = tuple[int, int, bool]
"""A dot's x and y, and whether a line joins it to the vertex before."""

BITS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))
"""By a dot's x and y within its cell."""
_BLANK = 0x2800
_FIGURE_LOCK = threading.Lock()  # plotext has one figure for the whole process.


def braille(bits: int) -> str:
    return chr(_BLANK + bits)


def stipple(dots: Iterable[tuple[int, int]]) -> Cells:
    cells: Cells = {}
    for x, y in dots:
        cell = y // 4, x // 2
        cells[cell] = cells.get(cell, 0) | BITS[x % 2][y % 4]
    return cells


def trace(path: Sequence[Vertex], columns: int, rows: int) -> Cells:
    """plotext is given whole numbers of dots and never the data, since a NaN aborts the process in its kernel."""
    if not path:
        return {}
    import plotext  # Only lines need it, so the other types still draw where its compiled part does not load.

    with _FIGURE_LOCK:
        plotext.terminal.limit(False, False)
        figure = plotext.figure
        figure.clear()
        figure.plot_size(columns, rows)
        figure.axes(False)
        for axis, size in (("x", columns * 2), ("y", rows * 4)):
            figure.ruler(axis).frequency(0).lim(0, size).alignment(lim="edge")
        signal = figure.signal([x + 0.5 for x, _, _ in path], [y + 0.5 for _, y, _ in path], marker="braille")
        for index, (_, _, joined) in enumerate(path):
            signal.line(index, joined)
        figure.draw(signal)
        picture: str = figure.build().string(colorless=True)
        figure.clear()
    return {
        (rows - 1 - row, column): ord(glyph) - _BLANK
        for row, line in enumerate(picture.splitlines())
        for column, glyph in enumerate(line)
        if _BLANK < ord(glyph) <= _BLANK + 0xFF
    }
