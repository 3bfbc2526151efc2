"""The labels along the edges of a plot.

Names are written here for every chart, and never by plotext. It takes combining marks and some emoji for one cell
each, which shifts the rest of their row, and it drops a name that does not fit.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from gentui.tui.widgets.charts.canvas import shorten
from gentui.tui.widgets.charts.scales import Tick
from gentui.tui.widgets.charts.sheet import Sheet, wrap

_SAMPLE_SIZE = 200
_MIN_PITCH_TO_WRAP = 8
_MIN_PITCH_TO_ALTERNATE = 3
_MAX_RESERVED_WIDTH = 19


@dataclass(frozen=True)
class Categories:
    """Evenly spaced places along the x axis, each with a label."""

    total: int
    label: Callable[[int], str]
    first: float
    """The column of the first place, counted from the left of the plot."""
    pitch: float
    """The columns from one place to the next."""
    are_names: bool
    """Unlike a number or a date, a name that is left out is not implied by its neighbours."""

    def place(self, index: int) -> float:
        return self.first + index * self.pitch


def write_ticks(sheet: Sheet, left: int, *rows: Sequence[Tick]) -> None:
    """Write rows of labels under the plot. Each is centred under its place, unless it would touch the one before."""
    for ticks in rows:
        row = sheet.canvas.height
        first_free = 0
        for place, label in ticks:
            size = cell_len(label)
            centred = left + math.floor(place + 1 - size / 2)
            column = max(min(centred, sheet.width - size), 0)
            if size and column >= first_free:
                sheet.canvas.write(row, column, label, sheet.colors.muted)
                first_free = column + size + 1


def fit_categories(sheet: Sheet, left: int, categories: Categories) -> list[list[Tick]]:
    """Lay out the labels of categories on two rows, for `write_ticks`. If names are skipped, a note says so."""
    stride = _stride(categories)
    if categories.are_names and stride > 1:
        if categories.pitch >= _MIN_PITCH_TO_ALTERNATE or stride == 2:
            return [_every_other_label(sheet, left, categories, start) for start in (0, 1)]
        sheet.note(f"One label in {stride:,} is shown.")
    room = _room_per_label(sheet, left, categories, stride)
    upper = []
    lower = []
    for index in range(0, categories.total, stride):
        head, rest = _break_label(categories.label(index), room)
        upper.append(Tick(categories.place(index), shorten(head, room)))
        lower.append(Tick(categories.place(index), shorten(rest, room)))
    return [upper, lower]


def tick_marks(rows: Sequence[Sequence[Tick]]) -> list[Tick]:
    """Return a tick with no label for each place in `rows`, for an axis whose labels `write_ticks` writes."""
    places = {tick.place for row in rows for tick in row}
    return [Tick(place, "") for place in sorted(places)]


def _stride(categories: Categories) -> int:
    """Return how many places one label needs."""
    if categories.pitch >= _MIN_PITCH_TO_WRAP:
        return 1
    sample = range(0, categories.total, max(categories.total // _SAMPLE_SIZE, 1))
    widest = max(cell_len(categories.label(index)) for index in sample)
    gap = 1 if categories.pitch > widest else 2
    return math.ceil((min(widest, _MAX_RESERVED_WIDTH) + gap) / categories.pitch)


def _room_per_label(sheet: Sheet, left: int, categories: Categories, stride: int) -> int:
    room = min(max(int(categories.pitch * stride) - 1, 1), sheet.width)
    if categories.total <= stride:
        return room
    # Labels at the ends are pushed inwards by the edges, and must still clear their neighbours.
    last = (categories.total - 1) // stride * stride
    left_margin = left + categories.first
    right_margin = sheet.width - 1 - left - categories.first - categories.pitch * last
    room_at_ends = int((room + min(left_margin, right_margin)) * 2 / 3) + 1
    return max(min(room, room_at_ends), 1)


def _break_label(label: str, room: int) -> tuple[str, str]:
    """Split a label between words. A single long word stays whole, unless it is in a script without spaces."""
    if cell_len(label) <= room:
        return label, ""
    head = wrap(label, room)[0]
    rest = label.removeprefix(head)
    if head.isascii() and not rest.startswith(" "):
        return label, ""
    return head, rest.strip()


def _every_other_label(sheet: Sheet, left: int, categories: Categories, start: int) -> list[Tick]:
    """Return every other label, cut to stay clear of the next, even where an edge pushes it inwards."""
    distance = int(categories.pitch * 2)
    ticks = []
    for index in range(start, categories.total, 2):
        place = categories.place(index)
        to_edge = min(left + place, sheet.width - 1 - left - place)
        room = min(distance - 1, int(to_edge + distance / 2))
        ticks.append(Tick(place, shorten(categories.label(index), room)))
    return ticks


def name_gutter(sheet: Sheet, names: Sequence[str]) -> int:
    """Return the width of a column of names, with the space after it."""
    widest = min(max(map(cell_len, names)), sheet.width // 3)
    return widest + 1 if widest else 0


def write_name(sheet: Sheet, row: int, gutter: int, name: str) -> None:
    """Write the name of a row in the gutter, aligned to the right."""
    name = shorten(name, gutter - 1)
    column = max(gutter - 1 - cell_len(name), 0)
    sheet.canvas.write(row, column, name, sheet.colors.text)
