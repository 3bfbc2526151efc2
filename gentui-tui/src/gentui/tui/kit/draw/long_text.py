"""Text or a program's output of any size, wrapped without holding up the keyboard."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rich.style import Style

from gentui.reading.terminal import Run, read_terminal
from gentui.reading.terminal.excerpt import without_blank_end
from gentui.tui.kit.draw.deferred import Deferred, drawing_note
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lazy import paged
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.draw.terminal import terminal_lines, wrapped_rows
from gentui.tui.kit.draw.view import LinesView
from gentui_core.text import without_unfinished_sequence

LONGEST_AT_ONCE = 20_000
SURELY_SLOW = 200_000
_START_SHOWN = 6000
_PAGE_CHARACTERS = 4000
_PAGE_ROWS = 50


class LongText:
    """Draws one text of a view. A long one is wrapped in a thread.

    Meanwhile it has the rows that it had before, or else those of its start and a note.
    """

    def __init__(self, view: LinesView) -> None:
        self.is_whole = True
        """Whether the last rows that were returned reach the end of the text."""
        self._view = view
        self._drawing: Deferred[Sequence[Line]] = Deferred(view)
        self._read_text: str | None = None
        self._read_rows: list[list[Run]] = []

    def plain(self, text: str, width: int, ink: Ink, style: Style | None = None) -> Sequence[Line]:
        """Return the rows of `lines.plain`."""
        draw = partial(plain, width=width, style=style)
        return self._lines(text, (width, style), ink, draw, lambda: paged(list(_pages_of_text(text, draw))))

    def terminal(self, text: str, width: int, ink: Ink, style: Style | None = None) -> Sequence[Line]:
        """Return the rows of `terminal_lines`."""
        draw = partial(terminal_lines, width=width, ink=ink, style=style)
        return self._lines(text, (width, ink, style), ink, draw, partial(self._paged_output, text, width, ink, style))

    def _lines(
        self,
        text: str,
        key: object,
        ink: Ink,
        draw_short: Callable[[str], list[Line]],
        draw_long: Callable[[], Sequence[Line]],
    ) -> Sequence[Line]:
        is_short = len(text) <= LONGEST_AT_ONCE
        work = partial(draw_short, text) if is_short else draw_long
        lines = self._drawing.get((text, key), work, is_quick=is_short, is_slow=len(text) > SURELY_SLOW)
        self.is_whole = lines is not None
        if lines is None:
            start = without_unfinished_sequence(text[:_START_SHOWN])
            return [*draw_short(start), drawing_note(self._view, ink)]
        return lines

    def _paged_output(self, text: str, width: int, ink: Ink, style: Style | None) -> Sequence[Line]:
        if text != self._read_text:
            self._read_rows = without_blank_end(read_terminal(text))
            self._read_text = text
        rows = self._read_rows
        starts = range(0, len(rows), _PAGE_ROWS)
        return paged([partial(wrapped_rows, rows[start : start + _PAGE_ROWS], width, ink, style) for start in starts])


def _pages_of_text(text: str, draw: Callable[[str], list[Line]]) -> Iterator[Callable[[], list[Line]]]:
    """Divide a text at line breaks, and yield what draws each part."""

    def draw_whole_lines(start: int, end: int) -> list[Line]:
        # The empty row after the last line break belongs to the next page.
        return draw(text[start:end])[:-1]

    start = 0
    while end := text.find("\n", start + _PAGE_CHARACTERS) + 1:
        yield partial(draw_whole_lines, start, end)
        start = end
    yield partial(draw, text[start:])
