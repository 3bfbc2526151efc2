"""What a program printed, drawn with its colours and the last frames of its progress bars.

Pass the text as it came. Stripping it can take away the spaces with which a progress bar wipes itself.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from gentui.reading.terminal import read_terminal, without_styles
from gentui.reading.terminal.colors import readable_colors
from gentui.reading.terminal.excerpt import read_excerpt, without_blank_end
from gentui.reading.terminal.row import Run
from gentui.reading.terminal.rulers import text_with_ruler_fitted, with_ruler_fitted
from gentui.reading.terminal.sequences import has_controls
from gentui.reading.terminal.style import PLAIN, Rgb, TextStyle
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, clip, plain, wrap
from gentui.tui.kit.translations import Translate
from gentui_core.text import count

# Red to cyan, and their bright forms. Whoever chose a terminal's palette made these readable on its background.
_HUES = frozenset([*range(1, 7), *range(9, 15)])
_CHARACTERS_READ_PER_CELL = 8


def terminal_lines(text: str, width: int, ink: Ink, style: Style | None = None) -> list[Line]:
    """Draw all of a program's output, up to its last row that is not blank. `style` is for text that sets none."""
    if not has_controls(text):
        shown = without_styles(text)
        blank_end = shown.find("\n", len(shown.rstrip()))
        rows = (shown if blank_end < 0 else shown[:blank_end]).split("\n")
        return plain("\n".join([text_with_ruler_fitted(row, width) for row in rows]), width, style)
    return wrapped_rows(without_blank_end(read_terminal(text)), width, ink, style)


def terminal_excerpt(
    text: str,
    rows: int,
    width: int,
    ink: Ink,
    style: Style | None = None,
    *,
    tail: bool = False,
    note: str = "",
    translate: Translate = str,
) -> list[Line]:
    """Draw the first few rows of output of any size, or with `tail` the last, and a row that says how long it is.

    `note` replaces the words of that row.
    """
    # The note takes a row itself, so output that is just one row too long is shown whole.
    most_rows = rows + 1
    most_cells = (most_rows + 1) * (width + 1)
    part = read_excerpt(text, most_rows, most_cells, tail=tail)
    kept = [_one_end(row, most_cells, tail=part.is_tail) for row in part.rows]
    lines = wrapped_rows(kept, width, ink, style)
    if part.is_whole and len(lines) <= most_rows and kept == part.rows:
        return lines

    if part.row_count is not None and part.row_count > rows:
        size = count(part.row_count, "line")
    else:
        size = count(len(text.strip("\n")), "character")
    side = "the end" if part.is_tail else "the start"
    words = note or translate(f"… {side} of {size} · click or enter to expand")
    note_line = Line([Segment(words, ink.muted)])
    if part.is_tail:
        return [note_line, *lines[-rows:]]
    return [*lines[:rows], note_line]


def terminal_row(text: str, width: int, ink: Ink, style: Style | None = None) -> list[Segment]:
    """Draw the start of a program's output as part of one row, with a space for each line break."""
    rows = read_terminal(text[: width * _CHARACTERS_READ_PER_CELL])
    segments = []
    for row in rows:
        segments += [*_segments(row, ink, style), Segment(" ")]
    return clip(segments[:-1], width)


def _one_end(row: list[Run], length: int, *, tail: bool) -> list[Run]:
    """Return the first `length` characters of a row, or with `tail` the last."""
    kept = []
    for text, style in reversed(row) if tail else row:
        if length <= 0:
            break
        kept.append(Run(text[-length:] if tail else text[:length], style))
        length -= len(text)
    if tail:
        kept.reverse()
    return kept


def wrapped_rows(rows: Iterable[list[Run]], width: int, ink: Ink, base: Style | None) -> list[Line]:
    """Draw rows that `read_terminal` has returned."""
    lines = []
    for row in rows:
        lines += wrap(_segments(with_ruler_fitted(row, width), ink, base), width)
    return lines


def _segments(row: list[Run], ink: Ink, base: Style | None) -> list[Segment]:
    return [Segment(text, base if style == PLAIN else _rich_style(style, ink, base)) for text, style in row]


@lru_cache(maxsize=2048)
def _rich_style(style: TextStyle, ink: Ink, base: Style | None) -> Style:
    """Return the style in which to draw a run, with colours that can be read in the theme."""
    emphasis = Style(
        bold=style.bold or None,
        italic=style.italic or None,
        underline=style.underline or None,
        strike=style.strike or None,
    )
    has_background = style.background is not None or style.reverse
    if style.foreground is None and not has_background and not style.dim:
        return base + emphasis if base else emphasis
    if ink.is_ansi and not has_background:
        if isinstance(style.foreground, int) and style.foreground in _HUES:
            return emphasis + Style(color=Color.from_ansi(style.foreground))
        # We cannot know the terminal's background, so any other colour might be the same as it.
        return emphasis + Style(dim=style.dim or None)

    text, behind = readable_colors(style, _default_color(ink, base), ink.page)
    background = Color.from_rgb(*behind) if has_background else None
    return emphasis + Style(color=Color.from_rgb(*text), bgcolor=background)


def _default_color(ink: Ink, base: Style | None) -> Rgb:
    if base and base.color and base.color.triplet:
        return base.color.triplet
    return ink.text
