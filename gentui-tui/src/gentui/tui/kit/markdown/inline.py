"""Emphasis, code spans and links, in the theme's styles."""

from __future__ import annotations

from rich.segment import Segment
from rich.style import Style

from gentui.reading.markdown import Piece, parse_inline
from gentui.tui.kit.draw.ink import BOLD, ITALIC, Ink
from gentui.tui.kit.draw.lines import TAB_SIZE

_STRUCK = Style(strike=True)


def inline(source: str, ink: Ink, base: Style | None = None, *, in_cell: bool = False) -> list[Segment]:
    """Style the text of one paragraph or cell. A line break in the source stays one, as people expect in a chat."""
    pieces = parse_inline(source.expandtabs(TAB_SIZE), in_cell=in_cell)
    return [Segment(piece.text, _style_of(piece, ink, base or Style.null())) for piece in pieces]


def _style_of(piece: Piece, ink: Ink, style: Style) -> Style:
    if piece.bold:
        style += BOLD
    if piece.italic:
        style += ITALIC
    if piece.struck:
        style += _STRUCK
    if piece.url:
        style += ink.primary + Style(underline=True, meta={"url": piece.url})
    if piece.code:
        style += ink.secondary
    if piece.aside:
        style += ink.muted
    return style
