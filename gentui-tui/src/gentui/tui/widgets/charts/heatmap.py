"""A row for each series and a column for each x, shaded by value."""

from __future__ import annotations

from gentui.tui.widgets.charts.canvas import TooNarrow
from gentui.tui.widgets.charts.colors import RGB, blend, faded
from gentui.tui.widgets.charts.figure import Figure, draw_figure
from gentui.tui.widgets.charts.labels import (
    Categories,
    fit_categories,
    name_gutter,
    tick_marks,
    write_name,
    write_ticks,
)
from gentui.tui.widgets.charts.scales import Scale, extent, number
from gentui.tui.widgets.charts.sheet import MIN_COLUMNS, Sheet
from gentui.tui.widgets.charts.slots import Slots, fit_slots
from gentui.tui.widgets.charts.xaxis import note_unlabelled, read_x

_MAX_TILE_WIDTH = 16
_MAX_KEY_WIDTH = 20
_FAINTEST = 0.14


def heatmap(sheet: Sheet) -> None:
    """Draw a tile for each value, and a key to the shades under them."""
    series = sheet.series(sheet.height * 2)
    gutter = name_gutter(sheet, [one.name for one in series])
    room = sheet.width - gutter
    if room < MIN_COLUMNS:
        raise TooNarrow
    x = read_x(sheet, series)
    note_unlabelled(sheet, x)
    slots = fit_slots(x, series, room)
    sheet.note(*slots.notes)
    numbers = slots.numbers()
    shades = _Shades(sheet, min(numbers, default=0.0), max(numbers, default=0.0))
    tile_width = min(room // len(slots.labels), _MAX_TILE_WIDTH)
    tile_height = 2 if len(series) * 2 <= sheet.height else 1
    columns = tile_width * len(slots.labels)
    categories = Categories(
        total=len(slots.labels),
        label=lambda slot: slots.labels[slot],
        first=(tile_width - 1) // 2,
        pitch=tile_width,
        are_names=x.kind == "names",
    )
    label_rows = fit_categories(sheet, gutter, categories)

    sheet.caption(sheet.chart.y_label)
    top = sheet.canvas.height
    with draw_figure(sheet, gutter, columns, tile_height * len(series)) as figure:
        figure.add_x_axis(tick_marks(label_rows))
        _draw_tiles(sheet, figure, slots, shades, tile_width, tile_height)
    for index, one in enumerate(series):
        write_name(sheet, top + index * tile_height, gutter, one.name)
    write_ticks(sheet, gutter, *label_rows)
    sheet.footer(sheet.chart.x_label, gutter, columns)
    shades.draw_key(gutter)


def _draw_tiles(sheet: Sheet, figure: Figure, slots: Slots, shades: _Shades, width: int, height: int) -> None:
    """Draw the tiles. plotext's heatmap has no gaps, so the tile of a missing value is then covered with dots."""
    muted = sheet.colors.muted
    last_row = len(slots.values) * height - 1
    colors: list[list[RGB]] = []
    gaps = []
    for values in slots.values:
        line: list[RGB | None] = []
        for value in values:
            shade = None if value is None else shades.color(value)
            line += [shade] * width
        for _ in range(height):
            row = last_row - len(colors)
            gaps += [(column, row) for column, shade in enumerate(line) if shade is None]
            colors.append([shade or muted for shade in line])
    figure.heatmap(colors)
    figure.marks(gaps, "·", sheet.grid_color)


class _Shades:
    """Colours for the values from `low` to `high`, stronger for larger values.

    If there are both signs, each has its own colour and zero is the faintest.
    """

    def __init__(self, sheet: Sheet, low: float, high: float) -> None:
        self._sheet = sheet
        self._low = low
        self._high = high
        start, end = extent(low, high)
        self._scale = Scale(start, end - start)

    def color(self, value: float) -> RGB:
        return self._color_at(self._scale.at(value))

    def draw_key(self, left: int) -> None:
        """Draw a strip of the shades, between the lowest value and the highest."""
        sheet = self._sheet
        low_label = number(self._low)
        high_label = number(self._high)
        room = sheet.width - left - len(low_label) - len(high_label) - 2
        width = max(min(_MAX_KEY_WIDTH, room), 2)
        first = self._scale.at(self._low)
        last = self._scale.at(self._high)
        row = sheet.canvas.height
        strip_left = left + len(low_label) + 1
        sheet.canvas.write(row, left, low_label, sheet.colors.text)
        for cell in range(width):
            share = first + (last - first) * cell / (width - 1)
            sheet.canvas.put(row, strip_left + cell, "■", self._color_at(share))
        sheet.canvas.write(row, strip_left + width + 1, high_label, sheet.colors.text)

    def _color_at(self, share: float) -> RGB:
        """Return the colour that lies `share` of the way along the scale."""
        color = self._sheet.color(0)
        strength = share
        if self._low < 0 < self._high:
            zero = self._scale.at(0)
            strength = abs(share - zero) / max(zero, 1 - zero)
            if share < zero:
                color = self._sheet.color(1)
        faintest = faded(self._sheet.colors, color, _FAINTEST)
        return blend(faintest, color, min(max(strength, 0), 1))
