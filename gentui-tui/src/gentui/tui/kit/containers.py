"""A container that costs next to nothing to draw."""

from __future__ import annotations

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class PlainContainer(Widget):
    """Lays its children out from top to bottom, and has no content of its own.

    Textual draws a container row by row under every change inside it, though the children cover it. Unless a user's
    CSS gives it a frame, these rows are all the same, so one is drawn and repeated.
    """

    DEFAULT_CSS = "PlainContainer { width: 1fr; height: 1fr; layout: vertical; overflow: hidden hidden; }"

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.styles.border or self.styles.outline:
            return super().render_lines(crop)
        first_row = Region(crop.x, 0, crop.width, 1)
        return super().render_lines(first_row) * crop.height
