"""The colours in which terminal text is drawn, which can always be read."""

from __future__ import annotations

from rich.color import Color as RichColor

from gentui.reading.terminal.style import Color, Rgb, TextStyle

LEAST_CONTRAST = 4.5
"""The ratio that WCAG asks of text."""

_BLACK = (0, 0, 0)
_WHITE = (255, 255, 255)
# At this luminance, black and white stand out equally well.
_MIDDLE_LUMINANCE = 0.179
_DIMMING = 0.38
_CORRECTION_STEPS = 10

# Black, red, green, yellow, blue, magenta, cyan and white, and then the bright ones.
_ON_DARK = (
    *("#20242c", "#f47174", "#5fd38a", "#e9c35b", "#6aa9f7", "#d08cf0", "#4fcfdc", "#c9cfd9"),
    *("#808998", "#ff9492", "#86eba8", "#fadd7f", "#94c3ff", "#e5aeff", "#82e8f0", "#ffffff"),
)
_ON_LIGHT = (
    *("#1f2329", "#c4262e", "#177a38", "#8f6400", "#1d5bd0", "#9632b8", "#0b7285", "#dcdfe4"),
    *("#646c78", "#d92d36", "#14853b", "#9d6b00", "#2a6be0", "#a93fcc", "#0a7e94", "#ffffff"),
)


def readable_colors(style: TextStyle, foreground: Rgb, background: Rgb) -> tuple[Rgb, Rgb]:
    """Return the colours of text and of its background, on a page whose own are `foreground` and `background`.

    Reverse and dim are applied here, so that the result can be checked. Do not apply them again.
    """
    palette = _ON_DARK if _is_dark(background) else _ON_LIGHT
    text = _rgb_of(style.foreground, palette) or foreground
    behind = _rgb_of(style.background, palette) or background
    if style.reverse:
        text = behind
        behind = _rgb_of(style.foreground, palette) or foreground
    elif style.foreground is None and contrast(background, behind) > contrast(foreground, behind):
        # The page's own colour looks better there than a corrected grey.
        text = background
    if style.dim:
        text = _blend(text, behind, _DIMMING)

    extreme = _WHITE if _is_dark(behind) else _BLACK
    for step in range(_CORRECTION_STEPS):
        corrected = _blend(text, extreme, step / _CORRECTION_STEPS)
        if contrast(corrected, behind) >= LEAST_CONTRAST:
            return corrected, behind
    return extreme, behind


def contrast(first: Rgb, second: Rgb) -> float:
    """Return the WCAG contrast ratio of two colours, from 1 to 21."""
    ratio = (_luminance(first) + 0.05) / (_luminance(second) + 0.05)
    return max(ratio, 1 / ratio)


def _rgb_of(color: Color, palette: tuple[str, ...]) -> Rgb | None:
    if not isinstance(color, int):
        return color
    known = RichColor.parse(palette[color]) if color < len(palette) else RichColor.from_ansi(color)
    red, green, blue = known.get_truecolor()
    return red, green, blue


def _blend(start: Rgb, end: Rgb, share: float) -> Rgb:
    red, green, blue = [round(one + (other - one) * share) for one, other in zip(start, end, strict=True)]
    return red, green, blue


def _is_dark(color: Rgb) -> bool:
    return _luminance(color) < _MIDDLE_LUMINANCE


def _luminance(color: Rgb) -> float:
    red, green, blue = color
    return 0.2126 * _LINEAR[red] + 0.7152 * _LINEAR[green] + 0.0722 * _LINEAR[blue]


def _linear(channel: float) -> float:
    """Undo the gamma of an sRGB channel."""
    if channel <= 0.04045:
        return channel / 12.92
    return float(((channel + 0.055) / 1.055) ** 2.4)


_LINEAR = [_linear(value / 255) for value in range(256)]
