"""Making an image fit every provider's limits.

One set of limits serves all providers and any number of images. An image's bytes therefore stay the same from request
to request, which prompt caches and signed thinking depend on.
"""

from __future__ import annotations

import base64
import io
import math
import warnings
from dataclasses import dataclass

from PIL import Image, ImageOps, UnidentifiedImageError

from uv_agent.threads.history import InlineImage

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_MAX_PIXELS = 80_000_000
_TOO_MANY_PIXELS = f"has more than {_MAX_PIXELS // 1_000_000} million pixels. Shrink or crop it first."
# Anthropic's limit for a request with more than 20 images. OpenAI's models see no more than 2,048.
_MAX_EDGE = 2000
# Anthropic takes 5 MB after base64. This is less, so that all the images of one script fit in a request.
_MAX_BYTES = 1_500_000
# Providers shrink a larger image to about this edge, which small text does not survive.
_PART_EDGE = 1568
_PART_OVERLAP = 40
_MAX_PARTS = 8
_LONGEST_WHOLE_RATIO = 2.5
_JPEG_QUALITIES = (85, 60, 30, 10)

# Pillow warns a little above `_MAX_PIXELS`, where the image is refused anyway.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class BadImage(Exception):
    """The bytes cannot be shown. The message follows the file's name in a sentence."""


@dataclass(frozen=True)
class Fitted:
    """An image as the model gets it."""

    kind: str
    """The original's format, such as `png`."""
    parts: list[InlineImage]
    remark: str = ""
    """Tells the model what was done to it."""


def fit(data: bytes) -> Fitted:
    """Decode an image. Scale it if it is too large, or cut it into parts if it is long. Raises BadImage."""
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            return _fit(image, data)
    except BadImage:
        raise
    except UnidentifiedImageError:
        raise BadImage("is not a PNG, JPEG, GIF or WebP image, or is damaged. Convert it first.") from None
    except Image.DecompressionBombError:
        raise BadImage(_TOO_MANY_PIXELS) from None
    except Exception as error:  # Pillow's readers raise errors of many classes for a damaged file.
        raise BadImage(f"is damaged ({error}). Write it again.") from None


def _fit(original: Image.Image, data: bytes) -> Fitted:
    if original.width * original.height > _MAX_PIXELS:
        raise BadImage(_TOO_MANY_PIXELS)
    # MPO is a JPEG with more pictures after the first, as cameras write it.
    kind = "jpeg" if original.format == "MPO" else str(original.format).lower()
    animated = getattr(original, "is_animated", False)
    original.load()
    if max(original.size) <= _MAX_EDGE and len(data) <= _MAX_BYTES and not animated:
        return Fitted(kind, [_inline(kind, data)])

    image = _in_plain_colours(ImageOps.exif_transpose(original))
    whole_size = f"{image.width}x{image.height}"
    remarks = []
    if animated:
        remarks.append("This is its first frame.")
    is_long = max(image.size) > max(_MAX_EDGE, min(image.size) * _LONGEST_WHOLE_RATIO)
    scale = _scale_for_parts(image) if is_long else _MAX_EDGE / max(image.size)
    if scale < 1:
        size = (max(int(image.width * scale), 1), max(int(image.height * scale), 1))
        image = image.resize(size, Image.Resampling.LANCZOS)
        remarks.append(f"Scaled from {whole_size} to {image.width}x{image.height}. For detail, look at a crop.")
    parts = [image]
    if is_long:
        parts = _cut(image)
        order = "top to bottom" if image.height > image.width else "left to right"
        remarks.append(f"It is {whole_size}, and comes in {len(parts)} overlapping parts, {order}.")
    return Fitted(kind, [_encode(part, photo=kind == "jpeg") for part in parts], " ".join(remarks))


def _in_plain_colours(image: Image.Image) -> Image.Image:
    """Convert to RGB, or to RGBA if anything can be transparent."""
    if image.mode == "I;16":  # Converting would clip these values to 255, and so turn the image white.
        image = image.point(lambda value: value / 257)
    return image.convert("RGBA" if image.has_transparency_data else "RGB")


def _scale_for_parts(image: Image.Image) -> float:
    longest = _MAX_PARTS * (_PART_EDGE - _PART_OVERLAP)
    return min(_PART_EDGE / min(image.size), longest / max(image.size))


def _cut(image: Image.Image) -> list[Image.Image]:
    """Cut across the long side. The parts overlap, so that a line of text at a cut is whole in one of them."""
    length = max(image.size)
    step = math.ceil(length / math.ceil(length / (_PART_EDGE - _PART_OVERLAP)))
    parts = []
    for start in range(0, length, step):
        end = min(start + step + _PART_OVERLAP, length)
        box = (0, start, image.width, end) if image.height > image.width else (start, 0, end, image.height)
        parts.append(image.crop(box))
    return parts


def _encode(image: Image.Image, *, photo: bool) -> InlineImage:
    """Encode as PNG, which keeps text sharp. A photo, or a PNG that is too large, becomes a JPEG."""
    if not photo:
        data = _saved(image, "PNG")
        if len(data) <= _MAX_BYTES:
            return _inline("png", data)
    opaque = Image.new("RGB", image.size, "white")
    opaque.paste(image, mask=image if image.mode == "RGBA" else None)
    for quality in _JPEG_QUALITIES:
        data = _saved(opaque, "JPEG", quality=quality)
        if len(data) <= _MAX_BYTES:
            break
    return _inline("jpeg", data)


def _saved(image: Image.Image, kind: str, **options: int) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, icc_profile=None, **options)
    return file.getvalue()


def _inline(kind: str, data: bytes) -> InlineImage:
    return InlineImage(f"image/{kind}", base64.b64encode(data).decode())
