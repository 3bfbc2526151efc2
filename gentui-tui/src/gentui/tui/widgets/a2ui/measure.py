"""Works out how wide each component would like to be."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gentui.a2ui.nodes import Node
from gentui.tui.kit.draw.lines import Line, width_of
from gentui.tui.widgets.a2ui.flex import Cell, Widths

PROSE_WIDTH = 72
"""No text asks for more, since longer lines are hard to read."""
_NARROWEST_PROSE = 20
_NARROWEST_ROW = 24
_SPREADING = ("spaceBetween", "spaceAround", "spaceEvenly", "center", "end", "stretch")
_GRID_GAP = 2
_WEIGHTS = (0.01, 100.0)

Measure = Callable[[Node], Widths]


def of_lines(lines: Sequence[Line], *, least: int = _NARROWEST_PROSE) -> Widths:
    """Return the widths of something that was drawn with all the room that it could want."""
    natural = max((width_of(line.segments) for line in lines), default=0)
    return Widths(min(natural, least), natural)


def of_column(widths: Sequence[Widths]) -> Widths:
    least = max((each.least for each in widths), default=0)
    natural = max((each.natural for each in widths), default=0)
    return Widths(least, natural, any(each.fills for each in widths))


def of_row(row: Node, cells: Sequence[Cell]) -> Widths:
    gaps = sum(cell.gap for cell in cells[1:])
    natural = gaps + sum(cell.widths.natural for cell in cells)
    weighted = [cell for cell in cells if cell.weight]
    if weighted:
        for_one_share = max(cell.widths.natural / cell.weight for cell in weighted)
        natural += round(sum(for_one_share * cell.weight - cell.widths.natural for cell in weighted))
    least = min(natural, max([_NARROWEST_ROW, *(cell.widths.least for cell in cells)]))
    fills = bool(weighted) or row.text("justify") in _SPREADING or any(cell.widths.fills for cell in cells)
    return Widths(least, natural, fills)


class Grids:
    """Makes the Rows that have the same weights into one grid, whose columns line up whatever is in each row."""

    def __init__(self) -> None:
        self._least: dict[tuple[float, ...], list[int]] = {}

    def add(self, cells: Sequence[Cell]) -> None:
        if cells and all(cell.weight for cell in cells):
            least = self._least.setdefault(tuple(cell.weight for cell in cells), [0] * len(cells))
            least[:] = [max(known, cell.widths.least) for known, cell in zip(least, cells, strict=True)]

    def aligned(self, cells: list[Cell]) -> list[Cell]:
        least = self._least.get(tuple(cell.weight for cell in cells))
        if least is None:
            return cells
        pairs = zip(cells, least, strict=True)
        return [Cell(cell.widths._replace(least=own), cell.weight, _GRID_GAP) for cell, own in pairs]


def cells_of(children: Sequence[Node], measure: Measure) -> list[Cell]:
    cells = []
    before = None
    for child in children:
        weight = child.number("weight")
        weight = min(max(weight, _WEIGHTS[0]), _WEIGHTS[1]) if weight > 0 else 0
        cells.append(Cell(measure(child), weight, _gap_between(before, child)))
        before = child
    return cells


def _gap_between(before: Node | None, child: Node) -> int:
    """Return one cell between things that read as one phrase or have their own edge, and else two."""
    if before is None:
        return 0
    if before.kind == "Icon" or before.kind == child.kind in ("Button", "Card"):
        return 1
    is_phrase = before.kind == child.kind == "Text" and before.text("variant") == child.text("variant") != "caption"
    return 1 if is_phrase else 2
