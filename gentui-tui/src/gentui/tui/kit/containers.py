"""A container that costs next to nothing to draw."""

from __future__ import annotations

from textual.containers import Vertical
from textual.geometry import Region
from textual.strip import Strip


class PlainContainer(Vertical):
    """Lays its children out, and has no border or content of its own.

    Textual draws a container row by row under every change inside it, though the children cover it. These rows are
    all the same, so one is drawn and repeated.
    """

    def render_lines(self, crop: Region) -> list[Strip]:
        first_row = Region(crop.x, 0, crop.width, 1)
        return super().render_lines(first_row) * crop.height
