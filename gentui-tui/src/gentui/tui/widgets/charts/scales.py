"""Round ticks, and where a value falls between them.

Ticks are decimals, which neither overflow near the largest float nor print as 0.30000000000000004.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

_SUFFIXES = {3: "k", 6: "M", 9: "B", 12: "T"}
_FLOAT_NOISE = Decimal("1e-12")
_NEARLY_SUBNORMAL = Decimal("1e-300")
_MAX_DIVISOR = Decimal("1e300")
_SMALLEST_FLOAT = math.ulp(0.0)
_SIGNIFICANT_DIGITS = 4
_MIN_COLUMNS_PER_TICK = 6
_LABEL_GAP = 4
_AWKWARD_GRID_PENALTY = Decimal("1.15")


class Tick(NamedTuple):
    place: float
    """The distance along the axis, in cells."""
    label: str


class Scale:
    """Maps values to cells: `origin` is at 0, and each cell is worth `unit`."""

    def __init__(self, origin: Decimal, unit: Decimal, ticks: Sequence[Tick] = ()) -> None:
        # Values are divided down before the origin is subtracted, so that the difference cannot overflow.
        magnitude = min(max(abs(origin), unit), _MAX_DIVISOR)
        self._divisor = max(float(magnitude), _SMALLEST_FLOAT)
        self._origin = float(origin / Decimal(self._divisor))
        self._stretch = float(Decimal(self._divisor) / unit)
        self.ticks = ticks

    def at(self, value: float) -> float:
        return (value / self._divisor - self._origin) * self._stretch


def extent(low: float, high: float) -> tuple[Decimal, Decimal]:
    """Return the range to draw, widened if the values are all alike."""
    start = Decimal(repr(low))
    end = Decimal(repr(high))
    size = max(abs(start), abs(end))
    if size < _NEARLY_SUBNORMAL:
        # The shortest digits of a subnormal float are far from its value.
        start = Decimal(low)
        end = Decimal(high)
    if end - start > size * _FLOAT_NOISE:
        return start, end
    if not size:
        return start, Decimal(1)
    margin = Decimal(10) ** size.adjusted() / 2
    return start - margin, end + margin


def vertical_scale(low: float, high: float, rows: int, *, whole: bool = False) -> Scale:
    """Return the scale that best fills `rows` while each tick, the first included, falls exactly on a row.

    With `whole`, the ticks are whole numbers.
    """
    start, end = extent(low, high)
    options = []
    for step in _round_steps((end - start) / rows, whole):
        steps_needed = end / step - math.floor(start / step)
        for pitch in _row_pitches(rows):
            if steps_needed * pitch <= rows:
                cost = step / pitch * _grid_penalty(pitch, rows)
                options.append((cost, step, pitch))
    _, step, pitch = min(options)
    origin = math.floor(start / step) * step
    labels = tick_labels([origin + step * index for index in range(rows // pitch + 1)])
    ticks = [Tick(index * pitch, label) for index, label in enumerate(labels)]
    return Scale(origin, step / pitch, ticks)


def horizontal_scale(low: float, high: float, columns: int, *, whole: bool = False) -> Scale:
    """Return a scale from the first of `columns` to the last, with as many ticks as can be read.

    With `whole`, the ticks are whole numbers.
    """
    start, end = extent(low, high)
    unit = (end - start) / (columns - 1)
    # The lowest value is the only tick if no round number lies in the range.
    ticks = [Tick(Scale(start, unit).at(low), number(low))]
    for step in _round_steps(unit * _MIN_COLUMNS_PER_TICK, whole):
        values = [step * index for index in range(math.ceil(start / step), math.floor(end / step) + 1)]
        if not values:
            break
        labels = tick_labels(values)
        ticks = [Tick(float((value - start) / unit), label) for value, label in zip(values, labels, strict=True)]
        if step / unit >= _longest(labels) + _LABEL_GAP:
            break
    return Scale(start, unit, ticks)


def number(value: float | Decimal) -> str:
    """Format a value for reading, to about four significant digits."""
    if 1000 <= math.fabs(value) < 1_000_000:
        return f"{value:,.0f}"
    rounded = Decimal(f"{value:.{_SIGNIFICANT_DIGITS - 1}e}")
    return tick_labels([rounded])[0]


def tick_labels(values: Sequence[Decimal]) -> list[str]:
    """Format the values of an axis, all in one notation."""
    exponent = max(map(abs, values)).normalize().adjusted()
    plain = [_plain_label(value, exponent) for value in values]
    if -4 <= exponent < 4:
        return plain
    short = [_short_label(value, exponent) for value in values]
    return min(plain, short, key=_longest)


def _plain_label(value: Decimal, axis_exponent: int) -> str:
    """Write all the digits, as in 25,000."""
    if not value:
        return "0"
    if axis_exponent >= 4:
        return f"{value.normalize():,f}"
    return f"{value.normalize():f}"


def _short_label(value: Decimal, axis_exponent: int) -> str:
    """Write a value with a suffix, as in 25k, or with an exponent where there is no suffix."""
    if not value:
        return "0"
    thousands = axis_exponent // 3 * 3
    if suffix := _SUFFIXES.get(thousands):
        return f"{value.scaleb(-thousands).normalize():f}{suffix}"
    return f"{value.normalize():e}".replace("+", "")


def _longest(labels: Sequence[str]) -> int:
    return max(map(len, labels))


def _row_pitches(rows: int) -> Sequence[int]:
    """List the distances between ticks to try. Only a very low plot has a tick on every row."""
    if rows < 6:
        return [1]
    return range(2, rows // 2 + 1)


def _grid_penalty(pitch: int, rows: int) -> Decimal:
    """Say how much height is worth giving up to have a grid that is neither dense nor sparse."""
    dense = pitch < 3 and rows > 11
    sparse = pitch > 5
    return _AWKWARD_GRID_PENALTY if dense or sparse else Decimal(1)


def _round_steps(least: Decimal, whole: bool) -> Iterator[Decimal]:
    """Yield round distances between ticks, from `least` up through four powers of ten."""
    first = least.adjusted()
    if whole:
        first = max(first, 0)
    for exponent in range(first, first + 4):
        for digits in ("1", "2", "2.5", "5"):
            step = Decimal(digits).scaleb(exponent)
            if whole and step == Decimal("2.5"):
                continue
            if step >= least:
                yield step
