"""An image as rows of half blocks. Importing this needs Pillow, which the `images` extra brings."""

from __future__ import annotations

import io
import threading

from PIL import Image, ImageOps, ImageStat
from rich.color import Color as RichColor
from rich.segment import Segment
from rich.style import Style
from textual.color import Color

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line

MOST_PIXELS = 50_000_000
# A cell holds two pixels, one above the other.
_LARGEST = (72, 24)
# Pillow's other readers are rarely needed, and one of them runs a program.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_LEAST_CONTRAST = 0.25
_BRIGHTEST = 255
# A large image takes hundreds of megabytes while it is decoded.
_one_at_a_time = threading.Lock()


class Unreadable(Exception):
    """An image cannot be previewed. The message says why, in a few words."""


class Thumbnail:
    """A small copy of an image. Making one takes a while, so do that in a thread. Raises Unreadable."""

    def __init__(self, data: bytes) -> None:
        try:
            with _one_at_a_time:
                self._image = _shrink(data)
        except Unreadable:
            raise
        except Image.DecompressionBombError:
            raise Unreadable("the image is too large") from None
        except Exception:
            # Pillow's readers raise errors of many classes for a damaged file.
            raise Unreadable("the image cannot be read") from None
        self._drawn_for: tuple[int, Ink, Style] | None = None
        self._lines: list[Line] = []

    def lines(self, width: int, ink: Ink, base: Style) -> list[Line]:
        """Draw it at most `width` cells wide. The rows are kept, since a reply that streams asks at every paint."""
        if self._drawn_for != (width, ink, base):
            self._drawn_for = (width, ink, base)
            self._lines = self._draw(width, ink, base)
        return self._lines

    def _draw(self, width: int, ink: Ink, base: Style) -> list[Line]:
        image = self._image.copy()
        image.thumbnail((max(width, 1), image.height))
        flat = Image.new("RGB", image.size, self._backdrop(ink).rgb)
        flat.paste(image, mask=image)
        lines = []
        for y in range(0, flat.height, 2):
            cells = []
            for x in range(flat.width):
                below = _color_at(flat, x, y + 1) if y + 1 < flat.height else None
                cells.append(Segment("▀", base + Style(color=_color_at(flat, x, y), bgcolor=below)))
            lines.append(Line(cells, margin=len(cells)))
        return lines

    def _backdrop(self, ink: Ink) -> Color:
        """Return what shows through: the theme's background, unless the image would be lost on it."""
        seen = ImageStat.Stat(self._image.convert("L"), mask=self._image.getchannel("A"))
        if not seen.count[0]:
            return ink.background
        brightness = seen.mean[0] / _BRIGHTEST
        if abs(brightness - ink.background.brightness) >= _LEAST_CONTRAST:
            return ink.background
        return Color(235, 235, 235) if brightness < 0.5 else Color(40, 40, 40)


def _shrink(data: bytes) -> Image.Image:
    with Image.open(io.BytesIO(data), formats=_FORMATS) as original:
        # A JPEG can be decoded at a fraction of its size.
        original.draft(None, (2 * max(_LARGEST), 2 * max(_LARGEST)))
        if original.width * original.height > MOST_PIXELS:
            raise Unreadable("the image is too large")
        ImageOps.exif_transpose(original, in_place=True)
        image = _as_rgba(original)
    image.thumbnail(_LARGEST, Image.Resampling.LANCZOS)
    return image


def _as_rgba(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Pillow would cut 16-bit greys off at 255, and leave the image white.
        image = image.convert("I").point(lambda grey: grey / 256)
    return image.convert("RGBA")


def _color_at(image: Image.Image, x: int, y: int) -> RichColor:
    pixel = image.getpixel((x, y))
    assert isinstance(pixel, tuple)
    return RichColor.from_rgb(*pixel)
