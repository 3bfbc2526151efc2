"""A grid of coloured cells, and the labels that go on it."""

from __future__ import annotations

from functools import lru_cache
from itertools import groupby

from rich.cells import cell_len, set_cell_size
from rich.color import Color
from rich.style import Style
from rich.text import Text

from gentui.tui.widgets.charts.colors import RGB
from gentui_core.text import one_line


class TooNarrow(Exception):
    """The labels leave no room for the data."""


class Canvas:
    """Row 0 is the top one. Rows are added as they are drawn on."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._rows: list[list[tuple[str, RGB | None]]] = []

    @property
    def height(self) -> int:
        return len(self._rows)

    def put(self, row: int, column: int, glyphs: str, color: RGB) -> None:
        """Draw glyphs that are each one cell wide."""
        while row >= len(self._rows):
            self._rows.append([(" ", None)] * self.width)
        for place, glyph in enumerate(glyphs, column):
            if 0 <= place < self.width:
                self._rows[row][place] = glyph, color

    def write(self, row: int, column: int, label: str, color: RGB) -> None:
        """Draw a label. It is kept whole in its first cell, so that wide and joined characters are never split."""
        label = shorten(label, self.width - column)
        if size := cell_len(label):
            self.put(row, column, "", color)
            self._rows[row][column : column + size] = [(label, color), *[("", color)] * (size - 1)]

    def lines(self) -> list[Text]:
        lines = []
        for row in self._rows:
            line = Text(no_wrap=True, end="")
            for color, cells in groupby(row, key=lambda cell: cell[1]):
                line.append("".join(glyph for glyph, _ in cells), style_of(color) if color else None)
            line.rstrip()
            lines.append(line)
        return lines


@lru_cache(maxsize=1024)
def style_of(color: RGB) -> Style:
    return Style(color=Color.from_rgb(*color))


def clean(label: str) -> str:
    # A joiner at the end would swallow the next cell, and a variation selector at the start would widen the last.
    return one_line(label).strip("\u200d").lstrip("\ufe0f\u200d")


def shorten(label: str, width: int) -> str:
    """Cut from the middle, since names often differ only at the end."""
    if cell_len(label) <= width:
        return label
    if width < 1:
        return ""
    tail = label[len(label) - width // 3 :] if width >= 8 else ""
    while cell_len(tail) > width // 3:
        tail = tail[1:]
    head = set_cell_size(label, width - 1 - cell_len(tail)).rstrip(" \u200d")
    return f"{head}…{tail}"
