"""A ring of slices, with their names and shares beside it."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate

from rich.cells import cell_len

from gentui.tui.widgets.charts.canvas import TooNarrow, clean, shorten
from gentui.tui.widgets.charts.colors import RGB
from gentui.tui.widgets.charts.scales import number
from gentui.tui.widgets.charts.sheet import MAX_SERIES, Sheet
from gentui.tui.widgets.charts.xaxis import note_unlabelled, read_x
from gentui_core.contract import Misfit
from gentui_core.text import count

_QUARTERS = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"
_HOLE = 0.52
_SHARE_CELLS = 7


def pie(sheet: Sheet) -> None:
    slices, colors = _slices(sheet)
    total = sum(value for _, value in slices)
    shares = [float(value / total) for _, value in slices]
    amounts = [number(value) for _, value in slices]
    amount_cells = max(map(len, amounts)) + 2 if sheet.width >= 30 else 0
    figures = 2 + amount_cells + _SHARE_CELLS
    widest = max(cell_len(name) for name, _ in slices)
    if sheet.width <= figures + 2:
        raise TooNarrow
    rows = min(sheet.height, 14, (sheet.width - figures - min(widest, 16) - 4) // 2)
    beside = rows >= 7
    if not beside:
        rows = min(sheet.height, 10, sheet.width // 2)
    _draw_ring(sheet, rows, shares, colors)
    left, top = (rows * 2 + 4, max((rows - len(slices)) // 2, 0)) if beside else (0, rows + 1)
    name_cells = min(widest, sheet.width - left - figures)
    if top and amount_cells:
        unit = shorten(clean(sheet.chart.y_label or sheet.chart.series[0].name), name_cells + figures)
        sheet.canvas.write(top - 1, left + name_cells + figures - cell_len(unit), unit, sheet.colors.muted)
    for index, (name, _) in enumerate(slices):
        row, column = top + index, left + 2 + name_cells
        share = f"{shares[index]:.1%}" if shares[index] >= 0.0005 else "<0.1%"
        sheet.canvas.put(row, left, "■", colors[index])
        sheet.canvas.write(row, left + 2, shorten(name, name_cells), sheet.colors.text)
        sheet.canvas.put(row, column, share.rjust(_SHARE_CELLS), sheet.colors.text)
        if amount_cells:
            sheet.canvas.put(row, column + _SHARE_CELLS, amounts[index].rjust(amount_cells), sheet.colors.muted)


def _slices(sheet: Sheet) -> tuple[list[tuple[str, Decimal]], list[RGB]]:
    """Names and amounts, and their colours. The amounts are decimals, whose sum cannot overflow."""
    series = sheet.series(1)
    if series[0].values is not sheet.chart.series[0].values:
        raise Misfit("a pie draws the first series, which holds no numbers")
    x = read_x(sheet, series)
    note_unlabelled(sheet, x)
    values = series[0].values
    sizes = {index: value for index, value in enumerate(values) if value is not None and value > 0}
    if not sizes:
        raise Misfit("a pie needs a value above zero in its first series")
    if unfit := len(values) - len(sizes):
        sheet.notes.append(f"Left out: {count(unfit, 'value')} missing, zero or negative.")
    most = min(MAX_SERIES, max(sheet.height - 2, 6))
    colors = [sheet.color(index) for index in range(most)]
    if len(sizes) <= most:
        return [(x.label(index), Decimal(value)) for index, value in sizes.items()], colors
    ranked = sorted(sizes, key=sizes.__getitem__, reverse=True)
    kept, rest = ranked[: most - 1], ranked[most - 1 :]
    sheet.notes.append(f"The {len(rest):,} smallest slices are added together.")
    others = sum((Decimal(sizes[index]) for index in rest), Decimal(0))
    named = [(x.label(index), Decimal(sizes[index])) for index in kept]
    return [*named, (f"{len(rest):,} others", others)], [*colors[:-1], sheet.colors.muted]


def _draw_ring(sheet: Sheet, rows: int, shares: Sequence[float], colors: Sequence[RGB]) -> None:
    """Clockwise from the top. A cell is about twice as tall as it is wide."""
    ends = list(accumulate(shares))[:-1]
    for row in range(rows):
        for column in range(rows * 2):
            quarters, votes = 0, Counter[int]()
            for quarter in range(4):
                across = (column + 0.25 + quarter % 2 / 2) / rows - 1
                up = 1 - (row + 0.25 + quarter // 2 / 2) / rows * 2
                if _HOLE <= math.hypot(across, up) <= 1:
                    quarters |= 1 << quarter
                    votes[bisect_right(ends, math.atan2(across, up) / math.tau % 1)] += 1
            if quarters:
                sheet.canvas.put(row, column, _QUARTERS[quarters], colors[votes.most_common(1)[0][0]])
