"""Each side's colour, which is the same in its tab, in the figures and in the diffs."""

from __future__ import annotations

from rich.segment import Segment
from rich.style import Style
from textual.color import Color

from gentui.tui.kit.draw.ink import BOLD, Ink


def color_of(letter: str, ink: Ink) -> Color:
    return ink.colors.primary if letter == "A" else ink.colors.secondary


def text_style(letter: str, ink: Ink) -> Style:
    return ink.primary if letter == "A" else ink.secondary


def tint(letter: str, ink: Ink, strength: float) -> Style:
    """Return a background of the side's colour. A theme of the terminal's own colours cannot be blended."""
    if ink.background.ansi is not None:
        return Style()
    return Style(bgcolor=ink.background.blend(color_of(letter, ink), strength).rich_color)


def badge(letter: str, ink: Ink, *, filled: bool = True) -> Segment:
    return Segment(f" {letter} ", text_style(letter, ink) + BOLD + Style(reverse=filled))
