"""The theme's colours, and those that a chart derives from them."""

from __future__ import annotations

import colorsys
from dataclasses import dataclass

RGB = tuple[int, int, int]

_HUE_TURN = 0.07
_LIGHTNESS_SHIFT = 0.38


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
    """Return the colour that lies `share` of the way from `start` to `end`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def faded(colors: ChartColors, color: RGB, strength: float) -> RGB:
    """Blend a colour into the background. A `strength` of 1 leaves it as it is."""
    return blend(colors.background, color, strength)


def series_color(colors: ChartColors, index: int) -> RGB:
    """Return the colour of a series. When the theme's colours run out, they are used again, altered."""
    palette = colors.series or (colors.text,)
    repeat, position = divmod(index, len(palette))
    if repeat == 0:
        return palette[position]
    turned = _turn_hue(palette[position], _HUE_TURN * repeat)
    # A turn of hue alone would land on another of the theme's colours, so the lightness moves too.
    towards = colors.background if repeat % 2 else colors.text
    return blend(turned, towards, _LIGHTNESS_SHIFT)


def _turn_hue(color: RGB, turn: float) -> RGB:
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in color))
    red, green, blue = colorsys.hls_to_rgb(hue + turn, lightness, saturation)
    return round(red * 255), round(green * 255), round(blue * 255)
