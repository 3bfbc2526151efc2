"""The theme's colours, and those that a chart derives from them."""

from __future__ import annotations

import colorsys
from dataclasses import dataclass

RGB = tuple[int, int, int]


@dataclass(frozen=True)
class ChartColors:
    series: tuple[RGB, ...]
    """In order of use. More are derived if a chart needs them."""
    text: RGB
    muted: RGB
    """For axes and ticks."""
    background: RGB
    """Only to blend with: no cell's background is set."""


def blend(start: RGB, end: RGB, share: float) -> RGB:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def faded(colors: ChartColors, color: RGB, strength: float) -> RGB:
    return blend(colors.background, color, strength)


def series_color(colors: ChartColors, index: int) -> RGB:
    own = colors.series or (colors.text,)
    lap, place = divmod(index, len(own))
    if not lap:
        return own[place]
    # A turn of hue alone would land on another of the theme's colours, so the lightness moves too.
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in own[place]))
    red, green, blue = (round(part * 255) for part in colorsys.hls_to_rgb(hue + 0.07 * lap, lightness, saturation))
    return blend((red, green, blue), colors.background if lap % 2 else colors.text, 0.38)
