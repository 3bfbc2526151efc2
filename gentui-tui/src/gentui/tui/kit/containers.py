"""Containers that cost next to nothing to draw."""

from __future__ import annotations

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class PlainBackground(Widget):
    """A container whose own rows are all the same, so that one is drawn and repeated."""

    @property
    def rows_differ(self) -> bool:
        """Whether each row must be drawn after all, as when a user's CSS gives it a frame."""
        return bool(self.styles.border or self.styles.outline)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.rows_differ:
            return super().render_lines(crop)
        first_row = Region(crop.x, 0, crop.width, 1)
        return super().render_lines(first_row) * crop.height


class PlainContainer(PlainBackground):
    """Lays its children out from top to bottom, and has no content of its own."""

    DEFAULT_CSS = "PlainContainer { width: 1fr; height: 1fr; layout: vertical; overflow: hidden hidden; }"
