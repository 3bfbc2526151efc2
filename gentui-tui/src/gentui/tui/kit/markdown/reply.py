"""A reply's Markdown in its view. Much text at once is formatted in a thread."""

from __future__ import annotations

from collections.abc import Sequence

from gentui.tui.kit.draw.deferred import Deferred
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.markdown.document import Document

_LONGEST_AT_ONCE = 6000
_SLOW_CHARACTERS = 15_000
_SLOW_LINES = 100


class Reply:
    """Keeps a Document, so that a delta lays out only what has changed.

    While the thread works, the reply has the rows that it had before, or else the end of its text, unformatted.
    """

    def __init__(self, view: LinesView) -> None:
        self._document: Document | None = None
        self._drawing: Deferred[list[Line]] = Deferred(view)

    def lines(self, text: str, width: int, ink: Ink, *, raw: bool) -> Sequence[Line]:
        if self._document is None or self._document.width != width or self._document.ink is not ink:
            self._document = Document(width, ink, raw=raw)
        document = self._document
        is_quick = not self._drawing.is_late and document.work_for(text) <= _LONGEST_AT_ONCE
        new_lines = text.count("\n", document.length)
        is_slow = len(text) - document.length > _SLOW_CHARACTERS or new_lines > _SLOW_LINES

        def draw() -> list[Line]:
            # A copy, since the next update may change the Document's list while this one is on the screen.
            return document.update(text).copy()

        lines = self._drawing.get((text, document), draw, is_quick=is_quick, is_slow=is_slow)
        return plain(text[-_SLOW_CHARACTERS:], width) if lines is None else lines
