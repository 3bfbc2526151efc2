"""Round ticks, and where a value falls between them.

Ticks are decimals, which neither overflow near the largest float nor print as 0.30000000000000004.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from decimal import Decimal

Tick = tuple[float, str]
"""A distance along an axis, in cells, and its label."""

_SUFFIXES = {3: "k", 6: "M", 9: "B", 12: "T"}
_FLOAT_NOISE = Decimal("1e-12")


class Scale:
    """Maps values to cells: `origin` is at 0, and each cell is worth `unit`."""

    def __init__(self, origin: Decimal, unit: Decimal) -> None:
        self._size = float(min(max(abs(origin), unit), Decimal("1e300"))) or 5e-324
        self._origin = float(origin / Decimal(self._size))
        self._stretch = float(Decimal(self._size) / unit)
        self.ticks: list[Tick] = []

    def at(self, value: float) -> float:
        return (value / self._size - self._origin) * self._stretch


def extent(low: float, high: float) -> tuple[Decimal, Decimal]:
    """The range to draw, widened if the values are all alike."""
    start, end = Decimal(repr(low)), Decimal(repr(high))
    size = max(abs(start), abs(end))
    if size < Decimal("1e-300"):
        # The shortest digits of a subnormal float are far from its value.
        start, end = Decimal(low), Decimal(high)
    if end - start > size * _FLOAT_NOISE:
        return start, end
    if not size:
        return start, Decimal(1)
    margin = Decimal(10) ** size.adjusted() / 2
    return start - margin, end + margin


def upright_scale(low: float, high: float, rows: int, *, whole: bool = False) -> Scale:
    """The scale that best fills `rows` while each tick, the first included, falls exactly on a row."""
    start, end = extent(low, high)
    options = [
        (step / pitch * _clutter(pitch, rows), step, pitch)
        for step in _steps((end - start) / rows, whole)
        for pitch in (range(2, rows // 2 + 1) if rows >= 6 else (1,))
        if (end / step - math.floor(start / step)) * pitch <= rows
    ]
    _, step, pitch = min(options)
    origin = math.floor(start / step) * step
    scale = Scale(origin, step / pitch)
    labels = tick_labels([origin + step * index for index in range(rows // pitch + 1)])
    scale.ticks = [(index * pitch, label) for index, label in enumerate(labels)]
    return scale


def level_scale(low: float, high: float, columns: int, *, whole: bool = False) -> Scale:
    """A scale from the first of `columns` to the last, with as many ticks as can be read."""
    start, end = extent(low, high)
    unit = (end - start) / (columns - 1)
    scale = Scale(start, unit)
    for step in _steps(unit * 6, whole):
        values = [step * index for index in range(math.ceil(start / step), math.floor(end / step) + 1)]
        if not values:
            break
        labels = tick_labels(values)
        scale.ticks = [(float((value - start) / unit), label) for value, label in zip(values, labels, strict=True)]
        if step / unit >= max(map(len, labels)) + 4:
            break
    scale.ticks = scale.ticks or [(scale.at(low), number(low))]
    return scale


def number(value: float | Decimal, digits: int = 4) -> str:
    """A value for reading, to about `digits` significant digits."""
    if 1000 <= math.fabs(value) < 1_000_000 and digits <= 6:
        return f"{value:,.0f}"
    return tick_labels([Decimal(f"{value:.{digits - 1}e}")])[0]


def _clutter(pitch: int, rows: int) -> Decimal:
    """How much height is worth giving up to have a grid that is neither dense nor sparse."""
    return Decimal("1.15") if (pitch < 3 and rows > 11) or pitch > 5 else Decimal(1)


def _steps(least: Decimal, whole: bool) -> Iterator[Decimal]:
    first = max(least.adjusted(), 0) if whole else least.adjusted()
    for exponent in range(first, first + 4):
        for digits in ("1", "2", "2.5", "5"):
            step = Decimal(digits).scaleb(exponent)
            if step >= least and not (whole and step == Decimal("2.5")):
                yield step


def tick_labels(values: list[Decimal]) -> list[str]:
    """Labels in one notation for the whole axis."""
    exponent = max(map(abs, values)).normalize().adjusted()
    plain = [f"{value.normalize():{',' if exponent >= 4 else ''}f}" if value else "0" for value in values]
    if -4 <= exponent < 4:
        return plain
    thousands = exponent // 3 * 3
    if suffix := _SUFFIXES.get(thousands):
        short = [f"{value.scaleb(-thousands).normalize():f}{suffix}" if value else "0" for value in values]
    else:
        short = [f"{value.normalize():e}".replace("+", "") if value else "0" for value in values]
    return min(plain, short, key=lambda labels: max(map(len, labels)))
