"""The previews of one item's images. Each is decoded once, in a thread."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rich.style import Style

from gentui.background import in_background
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.translations import Translate
from gentui_core.errors import UsageError
from gentui_core.files.file import File

if TYPE_CHECKING:
    from gentui.tui.kit.thumbnail import Thumbnail

_PREVIEWED_TYPES = {f"image/{name}" for name in ("png", "jpeg", "jpg", "gif", "webp", "bmp", "tiff")}


class Previews:
    """Outlives the item's view, which sets `on_ready` to hear when there is more to draw."""

    def __init__(self) -> None:
        self.on_ready: Callable[[], object] = lambda: None
        self._decodings: dict[File, asyncio.Future[Thumbnail | str]] = {}

    def lines(self, file: File, width: int, ink: Ink, style: Style, translate: Translate) -> list[Line]:
        """Draw a file's preview over `style`, or why it has none. The first call only begins to decode it."""
        if file not in self._decodings:
            self._decodings[file] = in_background(lambda: _decode(file))
            self._decodings[file].add_done_callback(lambda _: self.on_ready())
        decoding = self._decodings[file]
        if not decoding.done():
            return []
        preview = decoding.result()
        if isinstance(preview, str):
            return plain(translate(f"No preview: {preview}."), width, ink.muted)
        return preview.lines(width, ink, style)


def can_preview(file: File) -> bool:
    return file.encoded is not None and file.mime_type in _PREVIEWED_TYPES and find_spec("PIL") is not None


def _decode(file: File) -> Thumbnail | str:
    """Return an image's thumbnail, or why there is none."""
    try:
        from gentui.tui.kit.thumbnail import Thumbnail, Unreadable
    except ImportError:
        return "Pillow cannot be imported"
    try:
        return Thumbnail(file.read())
    except UsageError:
        return "the data is not valid base64"
    except Unreadable as problem:
        return str(problem)
