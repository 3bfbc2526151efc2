"""A row for each series and a column for each x, shaded by value."""

from __future__ import annotations

from gentui.tui.widgets.charts.axes import MIN_COLUMNS, name_gutter, write_name, write_names
from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.colors import RGB, blend, faded
from gentui.tui.widgets.charts.scales import Scale, extent, number
from gentui.tui.widgets.charts.sheet import Sheet
from gentui.tui.widgets.charts.slots import fit_slots

_KEY_CELLS = 20


def heatmap(sheet: Sheet) -> None:
    series = sheet.series(sheet.height * 2)
    gutter = name_gutter(sheet, [one.name for one in series])
    columns = sheet.width - gutter
    if columns < MIN_COLUMNS:
        raise TooNarrow
    slots = fit_slots(sheet, series, columns)
    numbers = [value for values in slots.values for value in values if value is not None] or [0.0]
    low, high = min(numbers), max(numbers)
    start, end = extent(low, high)
    scale = Scale(start, end - start)
    zero = scale.at(0) if low < 0 < high else None
    pitch = min(columns // len(slots.labels), 16)
    thickness = pitch - 1 if pitch > 3 else pitch
    tall = len(series) * 2 <= sheet.height
    canvas = sheet.canvas
    sheet.caption(sheet.chart.y_label)
    for one, values in zip(series, slots.values, strict=True):
        row = canvas.height
        write_name(sheet, row, gutter, one.name)
        for slot, value in enumerate(values):
            column = gutter + slot * pitch
            if value is None:
                canvas.put(row, column + (thickness - 1) // 2, "·", sheet.colors.muted)
                continue
            shade = _shade(sheet, scale.at(value), zero)
            for offset, glyph in enumerate("█▀" if tall else "▇" if pitch > 3 else "█"):
                canvas.put(row + offset, column, glyph * thickness, shade)
    write_names(
        sheet, gutter, (thickness - 1) / 2, pitch, len(slots.labels), slots.labels.__getitem__, each=slots.named
    )
    sheet.footer(sheet.chart.x_label, gutter, pitch * len(slots.labels))
    first, last = number(low), number(high)
    cells = max(min(_KEY_CELLS, columns - len(first) - len(last) - 2), 2)
    row = canvas.height
    canvas.write(row, gutter, first, sheet.colors.text)
    for cell in range(cells):
        share = scale.at(low) + (scale.at(high) - scale.at(low)) * cell / (cells - 1)
        canvas.put(row, gutter + len(first) + 1 + cell, "■", _shade(sheet, share, zero))
    canvas.write(row, gutter + len(first) + cells + 2, last, sheet.colors.text)


def _shade(sheet: Sheet, share: float, zero: float | None) -> RGB:
    """Stronger for larger values. If there are both signs, each has its own colour and zero is the faintest."""
    color = sheet.color(0)
    if zero is not None:
        color = sheet.color(0 if share >= zero else 1)
        share = abs(share - zero) / max(zero, 1 - zero)
    return blend(faded(sheet.colors, color, 0.14), color, min(max(share, 0), 1))
