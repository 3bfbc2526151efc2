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

_JOINER = "\u200d"
_VARIATION_SELECTOR = "\ufe0f"
_MIN_WIDTH_FOR_TAIL = 8


class TooNarrow(Exception):
    """The labels leave no room for the data."""


class Canvas:
    """A grid of cells with row 0 at the top. Rows are added as they are drawn on."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._rows: list[list[tuple[str, RGB | None]]] = []

    @property
    def height(self) -> int:
        return len(self._rows)

    def put(self, row: int, column: int, glyphs: str, color: RGB) -> None:
        """Draw glyphs that are each one cell wide."""
        self._add_rows_up_to(row)
        for place, glyph in enumerate(glyphs, column):
            if 0 <= place < self.width:
                self._rows[row][place] = glyph, color

    def write(self, row: int, column: int, label: str, color: RGB) -> None:
        """Draw a label. It is kept whole in its first cell, so that wide and joined characters are never split."""
        label = shorten(label, self.width - column)
        size = cell_len(label)
        if size == 0:
            return
        self._add_rows_up_to(row)
        covered = [("", color)] * (size - 1)
        self._rows[row][column : column + size] = [(label, color), *covered]

    def lines(self) -> list[Text]:
        lines = []
        for row in self._rows:
            line = Text(no_wrap=True, end="")
            for color, cells in groupby(row, key=lambda cell: cell[1]):
                glyphs = "".join(glyph for glyph, _ in cells)
                line.append(glyphs, style_of(color) if color else None)
            line.rstrip()
            lines.append(line)
        return lines

    def _add_rows_up_to(self, row: int) -> None:
        while row >= len(self._rows):
            self._rows.append([(" ", None)] * self.width)


@lru_cache(maxsize=1024)
def style_of(color: RGB) -> Style:
    return Style(color=Color.from_rgb(*color))


def clean(label: str) -> str:
    """Return a label as one line that is safe to draw."""
    # A joiner at the end would swallow the next cell, and a variation selector at the start would widen the last.
    return one_line(label).strip(_JOINER).lstrip(_VARIATION_SELECTOR + _JOINER)


def shorten(label: str, width: int) -> str:
    """Fit a label into `width` cells. The cut is in the middle, since names often differ only at the end."""
    if cell_len(label) <= width:
        return label
    if width < 1:
        return ""
    tail = ""
    if width >= _MIN_WIDTH_FOR_TAIL:
        tail_width = width // 3
        tail = label[len(label) - tail_width :]
        while cell_len(tail) > tail_width:
            tail = tail[1:]
    head = set_cell_size(label, width - 1 - cell_len(tail)).rstrip(" " + _JOINER)
    return f"{head}…{tail}"
