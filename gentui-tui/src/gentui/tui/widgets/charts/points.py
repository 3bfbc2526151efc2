"""Line, area and scatter charts: values placed along x."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby

from gentui.tui.widgets.charts.axes import Frame, write_names, write_ticks
from gentui.tui.widgets.charts.colors import faded
from gentui.tui.widgets.charts.dots import BITS, Cells, Vertex, braille, stipple, trace
from gentui.tui.widgets.charts.scales import level_scale
from gentui.tui.widgets.charts.sheet import Sheet
from gentui.tui.widgets.charts.times import DAY, period, time_ticks
from gentui.tui.widgets.charts.xaxis import XAxis, note_unlabelled, read_x
from gentui_core.contract import Misfit, Series, as_text
from gentui_core.text import count

Dot = tuple[int, int]
_MARKS = "●◆▲■▼○"
_MOST_MARKS = 250


def line(sheet: Sheet) -> None:
    plot = _Plot(sheet)
    plot.draw_lines(plot.trace_all())
    plot.finish("━")


def area(sheet: Sheet) -> None:
    plot = _Plot(sheet, from_zero=True)
    traces = plot.trace_all()
    zero = plot.dot_y(0)
    fills = [_fill(cells, zero) for cells in traces]
    # Large areas go behind small ones.
    for index in sorted(range(len(fills)), key=lambda index: -len(fills[index])):
        color = faded(sheet.colors, sheet.color(index), 0.55)
        for (row, column), bits in fills[index].items():
            plot.frame.put(row, column, braille(bits), color)
    plot.draw_lines([{cell: fill[cell] for cell in cells} for cells, fill in zip(traces, fills, strict=True)])
    plot.finish("■")


def scatter(sheet: Sheet) -> None:
    plot = _Plot(sheet, share_names=True)
    clouds = [[dot for dot in dots if dot] for dots in plot.dots]
    total = sum(map(len, clouds))
    if total <= _MOST_MARKS:
        if plot.x.kind == "names" and plot.pitch >= len(clouds) * 2:
            # Within a name's slot, across means nothing, so series can stand side by side.
            clouds = [[(x + (n - len(clouds) // 2) * 2, y) for x, y in cloud] for n, cloud in enumerate(clouds)]
        for index, cloud in enumerate(clouds):
            for x, y in cloud:
                plot.frame.put(y // 4, x // 2, _MARKS[index % len(_MARKS)], sheet.color(index))
        apart = len({(x // 2, y // 4) for cloud in clouds for x, y in cloud})
    else:
        plot.draw_cells([stipple(set(cloud)) for cloud in clouds])
        apart = len({dot for cloud in clouds for dot in cloud})
    if apart < total:
        sheet.notes.append(f"Overlapping: {total - apart:,} of {total:,} points.")
    plot.finish(_MARKS if total <= _MOST_MARKS else "●")


class _Plot:
    """The axes, and each series as dots in the order of x, with None for a gap."""

    def __init__(self, sheet: Sheet, *, from_zero: bool = False, share_names: bool = False) -> None:
        self.sheet = sheet
        self.series = sheet.series()
        self.x = read_x(sheet, self.series)
        places, self._named = self.x.places, list[int]()
        if self.x.kind == "names":
            note_unlabelled(sheet, self.x)
            places, self._named = _name_places(self.x, share_names)
        placed = [(place, index) for index, place in enumerate(places) if place is not None]
        placed.sort()
        runs = [
            [(place, one.values[index]) for place, index in placed if index < len(one.values)] for one in self.series
        ]
        values = [value for run in runs for _, value in run if value is not None]
        if not values:
            raise Misfit('no number in "series" has a place in "x"')
        if lost := _count_numbers(self.series) - len(values):
            sheet.notes.append(f"Left out: {count(lost, 'value')} with no x.")
        low, high = min(values), max(values)
        if from_zero:
            low, high = min(low, 0), max(high, 0)
        self.frame = Frame(sheet, low, high, whole=high > low and all(value % 1 == 0 for value in values))
        self.frame.draw_grid(sheet.chart.y_label, "─")
        self._footer = sheet.chart.x_label
        across = self._draw_x([place for place, _ in placed])
        last = self.frame.columns * 2 - 1
        self.dots: list[list[Dot | None]] = [
            [
                None if value is None else (min(max(int(across(place) * 2 + 1), 0), last), self.dot_y(value))
                for place, value in run
            ]
            for run in runs
        ]

    @property
    def pitch(self) -> float:
        """The columns that each name has, if x holds names."""
        return self.frame.columns / len(self._named)

    def dot_y(self, value: float) -> int:
        return min(max(int(self.frame.scale.at(value) * 4 + 2.001), 0), self.frame.rows * 4 - 1)

    def trace_all(self) -> list[Cells]:
        longest = max(map(len, self.dots))
        if longest > self.frame.columns * 2:
            self.sheet.notes.append(f"{longest:,} points are merged to fit, keeping highs and lows.")
        return [trace(_path(dots), self.frame.columns, self.frame.rows) for dots in self.dots]

    def draw_cells(self, layers: Sequence[Cells]) -> None:
        """A cell has one colour, so layers that share it take turns: none is hidden behind another."""
        owners: dict[tuple[int, int], list[int]] = {}
        for index, cells in enumerate(layers):
            for cell in cells:
                owners.setdefault(cell, []).append(index)
        for (row, column), indexes in owners.items():
            bits = 0
            for index in indexes:
                bits |= layers[index][row, column]
            self.frame.put(row, column, braille(bits), self.sheet.color(indexes[column % len(indexes)]))

    def draw_lines(self, traces: Sequence[Cells]) -> None:
        self.draw_cells(traces)
        # A point with a gap on both sides would be a single dot, which is easily missed.
        for index, dots in enumerate(self.dots):
            if len(dots) <= self.frame.columns:
                for before, dot, after in zip([None, *dots], dots, [*dots[1:], None], strict=False):
                    if dot and not before and not after:
                        self.frame.put(dot[1] // 4, dot[0] // 2, "●", self.sheet.color(index))

    def finish(self, marks: str) -> None:
        self.sheet.footer(self._footer, self.frame.left, self.frame.columns)
        self.sheet.legend(self.series, self.frame.left, marks)

    def _draw_x(self, places: Sequence[float]) -> Callable[[float], float]:
        """Label the x axis, and return the way from a place on it to a column."""
        sheet, x, left, columns = self.sheet, self.x, self.frame.left, self.frame.columns
        low, high = places[0], places[-1]
        if x.kind == "names":
            pitch = self.pitch
            named = self._named
            write_names(sheet, left, pitch / 2 - 0.5, pitch, len(named), lambda n: x.label(named[n]), each=True)
            return lambda place: (place + 0.5) * pitch - 0.5
        if x.kind == "numbers":
            scale = level_scale(low, high, columns, whole=all(place % 1 == 0 for place in places))
            write_ticks(sheet, left, scale.ticks)
            return scale.at
        whole_days = x.kind == "dates" and all(place % DAY == 0 for place in places)
        write_ticks(sheet, left, time_ticks(low, high, columns, whole_days=whole_days))
        parts = (self._footer, period(low, high) if x.kind == "dates" else "", x.zone)
        self._footer = " · ".join(filter(None, parts))
        return lambda place: (columns - 1) * ((place - low) / (high - low) if high > low else 0.5)


def _count_numbers(series: Sequence[Series]) -> int:
    return sum(len(one.values) - one.values.count(None) for one in series)


def _name_places(x: XAxis, share: bool) -> tuple[Sequence[float], list[int]]:
    """The place of each value, and for each place the index of the value that names it."""
    indexes = range(len(x.places))
    if not share:
        return indexes, list(indexes)
    names = [*map(as_text, x.given), *indexes[len(x.given) :]]
    firsts: dict[object, tuple[int, int]] = {}
    places = [firsts.setdefault(name, (len(firsts), index))[0] for index, name in enumerate(names)]
    return places, [index for _, index in firsts.values()]


def _path(dots: Sequence[Dot | None]) -> list[Vertex]:
    """At most four vertices for each column of dots, which draw the same line as all of them would."""
    joined = ((*dot, before is not None) for before, dot in zip([None, *dots], dots, strict=False) if dot is not None)
    path: list[Vertex] = []
    for x, group in groupby(joined, key=lambda vertex: vertex[0]):
        first, *rest = group
        path.append(first)
        if rest:
            heights = [y for _, y, _ in rest]
            unbroken = any(link for _, _, link in rest)
            path += [(x, y, unbroken) for y, _ in groupby((min(heights), max(heights), heights[-1]))]
    return path


def _fill(cells: Cells, zero: int) -> Cells:
    """Every dot from a line to the height of zero."""
    spans: dict[int, tuple[int, int]] = {}
    for (row, column), bits in cells.items():
        for side in (0, 1):
            for step in range(4):
                if bits & BITS[side][step]:
                    x, y = column * 2 + side, row * 4 + step
                    low, high = spans.get(x, (zero, zero))
                    spans[x] = min(low, y), max(high, y)
    return stipple((x, y) for x, (low, high) in spans.items() for y in range(low, high + 1))
