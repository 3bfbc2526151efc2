"""One row of a terminal's cells, which remembers what was overwritten in it."""

from __future__ import annotations

import re
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len, split_graphemes

from gentui.reading.terminal.progress import is_only_progress
from gentui.reading.terminal.style import PLAIN, TextStyle

TAB_SIZE = 8
SECOND_HALF = ""
"""The cell to the right of a wide character."""

_FULLEST_CELL = 32
_NARROWEST_SCREEN = 40
_NOTE = TextStyle(dim=True)
# ASCII, and the boxes, blocks and dots of progress bars. Looking up a width is slow.
_NARROW = re.compile("[ -~\u2500-\u25fc\u2800-\u28ff]*")


class Run(NamedTuple):
    """Text in one style. It has no control character."""

    text: str
    style: TextStyle


def cells_of(text: str) -> list[str]:
    """Split safe text into cells. Characters without width share a cell, unless they start the text."""
    if _NARROW.fullmatch(text):
        return list(text)
    cells = []
    for start, end, width in split_graphemes(text)[0]:
        cells.append(text[start:end])
        if width > 1:
            cells.append(SECOND_HALF)
    return cells


def expand_tabs(line: str) -> str:
    """Replace the tabs of one line by spaces. `str.expandtabs` would count a wide character as one cell."""
    *parts, last = line.split("\t")
    padded = [part + " " * (TAB_SIZE - cell_len(part) % TAB_SIZE) for part in parts]
    return "".join(padded) + last


class Row:
    __slots__ = ("_frames", "_last_move", "_notes", "_styles", "cells", "continues")

    def __init__(self, *, continues: bool = False) -> None:
        self.cells: list[str] = []
        self.continues = continues
        """Whether it is the rest of a very long line."""
        self._styles: list[TextStyle] = []
        self._notes: dict[str, None] = {}
        self._frames: list[str] = []
        """The text that was overwritten or erased, with one entry for each move of the cursor."""
        self._last_move = -1

    @property
    def is_padded(self) -> bool:
        """Whether it looks filled with spaces up to the edge of a screen."""
        return len(self.cells) >= _NARROWEST_SCREEN and self.cells[-2:] == [" ", " "]

    def write(self, column: int, cells: list[str], style: TextStyle, move: int) -> None:
        """Put `cells` at `column`. `move` counts the cursor's moves, so that a frame in many colours is one frame."""
        gap = column - len(self.cells)
        if gap == 0:
            self.cells += cells
            self._styles += [style] * len(cells)
            return
        end = column + len(cells)
        if gap > 0:
            self.cells += " " * gap
            self._styles += [PLAIN] * gap
        elif self.cells[column:end] != cells:
            self._give_up(column, end, move)
        self.cells[column:end] = cells
        self._styles[column:end] = [style] * len(cells)

    def join_accent(self, column: int, accent: str) -> bool:
        """Add characters without width to the one before `column`. Returns whether there was one with room for them."""
        if not 0 < column <= len(self.cells):
            return False
        letter = column - 2 if self.cells[column - 1] == SECOND_HALF else column - 1
        if len(self.cells[letter]) > _FULLEST_CELL:
            return False
        self.cells[letter] += accent
        return True

    def erase_from(self, column: int, move: int) -> None:
        if column < len(self.cells):
            self._give_up(column, len(self.cells), move)
            del self.cells[column:]
            del self._styles[column:]

    def erase_through(self, column: int, move: int) -> None:
        length = min(column + 1, len(self.cells))
        self.write(0, [" "] * length, PLAIN, move)

    def add_note(self, note: str) -> None:
        """Show safe text after the row, where it takes no cell and cannot be overwritten."""
        self._notes[note] = None

    def drop_padding(self) -> None:
        """Remove the spaces with which a progress bar wipes a longer frame. They would wrap to empty rows."""
        if not self._frames and not self.is_padded:
            return
        while self.cells and self.cells[-1] == " " and not self._styles[-1].shows_on_a_space:
            self.cells.pop()
            self._styles.pop()

    def runs(self) -> list[Run]:
        """Return what the row shows, without its notes."""
        runs = []
        start = 0
        for style, group in groupby(self._styles):
            stop = start + len(list(group))
            runs.append(Run("".join(self.cells[start:stop]), style))
            start = stop
        return runs

    def notes(self) -> list[Run]:
        """Return what the row's sequences held that the row does not show."""
        if not self._notes and not self._frames:
            return []
        shown = "".join(self.cells)
        words = set(shown.split())
        notes = [note for note in self._notes if note not in words]
        if not is_only_progress(self._frames, shown):
            notes.append("overwritten")
        return [Run(f" ‹{note}›", _NOTE) for note in notes]

    def _give_up(self, start: int, end: int, move: int) -> None:
        """Remember the cells that are about to be replaced, and blank the other half of a wide character among them."""
        cells = self.cells
        cuts_first = cells[start] == SECOND_HALF
        text = "".join(cells[start - 1 : end] if cuts_first else cells[start:end])
        if cuts_first:
            cells[start - 1] = " "
        if end < len(cells) and cells[end] == SECOND_HALF:
            cells[end] = " "

        if move == self._last_move:
            self._frames[-1] += text
        else:
            self._frames.append(text)
        self._last_move = move
