"""Shares out the width of a Row, and wraps it when its children do not fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Widths(NamedTuple):
    """The room that a component asks for."""

    least: int
    """With less than this, it would rather go on a line of its own."""
    natural: int
    fills: bool = False
    """Whether it has a use for more, as a divider or a field has."""

    def plus(self, cells: int) -> Widths:
        return Widths(self.least + cells, self.natural + cells, self.fills)


class Cell(NamedTuple):
    """One child of a Row."""

    widths: Widths
    weight: float
    gap: int
    """The space before it."""


def wrapped(cells: Sequence[Cell], width: int) -> list[range]:
    """Return the indexes of the cells on each line."""
    lines = []
    start = 0
    used = 0
    for index, cell in enumerate(cells):
        if index > start and used + cell.gap + cell.widths.least > width:
            lines.append(range(start, index))
            start = index
        used = cell.widths.least if index == start else used + cell.gap + cell.widths.least
    return [*lines, range(start, len(cells))] if cells else []


def shares(cells: Sequence[Cell], width: int, *, stretch: bool) -> list[int]:
    """Return the width of each cell on one line. With `stretch`, those that can fill take what is left."""
    room = width - sum(cell.gap for cell in cells[1:])
    given = [min(cell.widths.least, room) for cell in cells]
    _grow_to_natural(cells, given, [index for index, cell in enumerate(cells) if not cell.weight], room)
    weights = {index: cell.weight for index, cell in enumerate(cells) if cell.weight}
    if not weights and stretch:
        weights = {index: 1 for index, cell in enumerate(cells) if cell.widths.fills}
    _share_by_weight(given, weights, room)
    return given


def lefts(cells: Sequence[Cell], given: Sequence[int], width: int, justify: str) -> list[int]:
    """Return where each cell on one line begins."""
    spare = max(width - sum(given) - sum(cell.gap for cell in cells[1:]), 0)
    count = len(cells)
    before, between = {
        "center": (spare / 2, 0.0),
        "end": (spare, 0.0),
        "spaceBetween": (0.0, spare / max(count - 1, 1)),
        "spaceAround": (spare / count / 2, spare / count),
        "spaceEvenly": (spare / (count + 1), spare / (count + 1)),
    }.get(justify, (0.0, 0.0))
    starts = []
    x = -cells[0].gap
    for index, cell in enumerate(cells):
        x += cell.gap
        starts.append(x + round(before + index * between))
        x += given[index]
    return starts


def _grow_to_natural(cells: Sequence[Cell], given: list[int], group: list[int], room: int) -> None:
    """Give out the spare room evenly. The cells that need least go first, so that the others get what they leave."""
    spare = room - sum(given)
    group = sorted(group, key=lambda index: cells[index].widths.natural - given[index])
    for done, index in enumerate(group):
        more = max(min(cells[index].widths.natural - given[index], spare // (len(group) - done)), 0)
        given[index] += more
        spare -= more


def _share_by_weight(given: list[int], weights: dict[int, float], room: int) -> None:
    """Share by weight alone, so that the rows of a grid line up. A cell whose share is too small keeps what it has."""
    room -= sum(cells for index, cells in enumerate(given) if index not in weights)
    total = sum(weights.values())
    for index in sorted(weights, key=lambda index: -given[index] / weights[index]):
        if room * weights[index] / total >= given[index]:
            break
        room -= given[index]
        total -= weights.pop(index)
    edge = 0
    so_far = 0.0
    for index, weight in weights.items():
        so_far += weight
        given[index] = max(round(room * so_far / total) - edge, 1)
        edge += given[index]
