"""The grid that data is drawn on, and the labels along its edges."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from rich.cells import cell_len

from gentui.tui.widgets.charts.canvas import TooNarrow, shorten
from gentui.tui.widgets.charts.colors import RGB
from gentui.tui.widgets.charts.scales import Tick, upright_scale
from gentui.tui.widgets.charts.sheet import Sheet, wrap

MIN_COLUMNS = 6


class Frame:
    """A plot with values up its left side. Its rows count from the bottom."""

    def __init__(self, sheet: Sheet, low: float, high: float, *, whole: bool = False) -> None:
        self._sheet = sheet
        self.rows = sheet.height - 1
        self.scale = upright_scale(low, high, self.rows - 1, whole=whole)
        self.left = max(len(label) for _, label in self.scale.ticks) + 1
        self.columns = sheet.width - self.left
        if self.columns < MIN_COLUMNS:
            raise TooNarrow
        self._bottom = 0

    def draw_grid(self, caption: str, rule: str) -> None:
        """`rule` is "─" if values are read at the middle of a row, and "_" if at its foot, as those of bars are."""
        sheet = self._sheet
        sheet.caption(caption)
        self._bottom = sheet.canvas.height + self.rows - 1
        for place, label in self.scale.ticks:
            row = round(place)
            sheet.canvas.write(self._bottom - row, self.left - 1 - len(label), label, sheet.colors.muted)
            self.put(row, 0, rule * self.columns, sheet.colors.muted if label == "0" else sheet.grid_color)

    def put(self, row: int, column: int, glyphs: str, color: RGB) -> None:
        if 0 <= row < self.rows:
            self._sheet.canvas.put(self._bottom - row, self.left + column, glyphs, color)


def write_ticks(sheet: Sheet, left: int, ticks: Sequence[Tick]) -> None:
    """Centre each label under its place, unless it would touch the one before."""
    row = sheet.canvas.height
    free = 0
    for place, label in ticks:
        size = cell_len(label)
        column = max(min(left + math.floor(place + 1 - size / 2), sheet.width - size), 0)
        if size and column >= free:
            sheet.canvas.write(row, column, label, sheet.colors.muted)
            free = column + size + 1


def write_names(
    sheet: Sheet, left: int, first: float, pitch: float, total: int, name: Callable[[int], str], *, each: bool
) -> None:
    """Label places `pitch` cells apart, on up to two rows. `each` is for names, which their neighbours do not imply."""
    sample = range(0, total, max(total // 200, 1))
    widest = max(cell_len(name(index)) for index in sample)
    stride = 1 if pitch >= 8 else math.ceil((min(widest, 19) + (1 if pitch > widest else 2)) / pitch)
    if each and stride > 1 and (pitch >= 3 or stride == 2):
        for row in (0, 1):
            _write_alternate(sheet, left, [(first + n * pitch, name(n)) for n in range(row, total, 2)], int(pitch * 2))
        return
    if each and stride > 1:
        sheet.notes.append(f"One label in {stride:,} is shown.")
    room = min(max(int(pitch * stride) - 1, 1), sheet.width)
    # Labels at the ends are pushed inwards by the edges, and must still clear their neighbours.
    margin = min(left + first, sheet.width - 1 - left - first - pitch * ((total - 1) // stride * stride))
    if total > stride:
        room = max(min(room, int((room + margin) * 2 / 3) + 1), 1)
    upper, lower = [], []
    for index in range(0, total, stride):
        label = name(index)
        head = wrap(label, room)[0] if cell_len(label) > room else label
        rest = label.removeprefix(head)
        # Break between words. A single long word is cut instead, unless it is in a script without spaces.
        if not rest.startswith(" ") and head.isascii():
            head, rest = label, ""
        upper.append((first + index * pitch, shorten(head, room)))
        lower.append((first + index * pitch, shorten(rest.strip(), room)))
    write_ticks(sheet, left, upper)
    write_ticks(sheet, left, lower)


def _write_alternate(sheet: Sheet, left: int, ticks: Sequence[Tick], pitch: int) -> None:
    """Every other name, cut to stay clear of the next, even where an edge pushes it inwards."""
    rooms = [min(pitch - 1, int(min(left + place, sheet.width - 1 - left - place) + pitch / 2)) for place, _ in ticks]
    write_ticks(sheet, left, [(place, shorten(name, room)) for (place, name), room in zip(ticks, rooms, strict=True)])


def name_gutter(sheet: Sheet, names: Sequence[str]) -> int:
    """The width of a column of names, with the space after it."""
    widest = min(max(map(cell_len, names)), sheet.width // 3)
    return widest + 1 if widest else 0


def write_name(sheet: Sheet, row: int, gutter: int, name: str) -> None:
    name = shorten(name, gutter - 1)
    sheet.canvas.write(row, max(gutter - 1 - cell_len(name), 0), name, sheet.colors.text)
