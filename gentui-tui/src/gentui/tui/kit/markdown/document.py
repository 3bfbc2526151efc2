"""A Markdown text that grows. Any way of delivering the same text gives the same rows."""

from __future__ import annotations

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import BLANK, Line, plain
from gentui.tui.kit.markdown.blocks import BlockRenderer
from gentui_core.text import visible

MAX_MARKDOWN = 200_000
"""Characters of one message that are formatted. The rest is shown as plain text."""


class Document:
    def __init__(self, width: int, ink: Ink) -> None:
        self.width = width
        self.ink = ink
        self._renderer = BlockRenderer(ink)
        self._lines: list[Line] = []
        self._settled = ""
        """The text whose rows can no longer change."""
        self._settled_rows = 0

    def update(self, text: str) -> list[Line]:
        """The rows for the whole of `text`. The list is reused by the next call."""
        if not text.startswith(self._settled):
            self._settled, self._settled_rows = "", 0
        del self._lines[self._settled_rows :]
        if len(text) <= MAX_MARKDOWN:
            self._markdown(text)
            return self._lines
        cut = text.rfind("\n", 0, MAX_MARKDOWN) + 1
        if len(self._settled) <= cut:
            self._markdown(text[:cut])
            self._settle(text, cut)
        whole = max(text.rfind("\n") + 1, len(self._settled))
        if whole > len(self._settled):
            self._lines += plain(text[len(self._settled) : whole], self.width)[:-1]
            self._settle(text, whole)
        self._lines += plain(text[whole:], self.width)
        return self._lines

    def _markdown(self, text: str) -> None:
        offset = len(self._settled)
        rows = text[offset:].split("\n")
        row = 0
        for node in self._renderer.parse(visible(text[offset:])):
            start = node.map[0] if node.map else 0
            # A block has surely begun once two of its lines are whole: the second can make a table of the first.
            if start + 2 < len(rows):
                offset += sum(len(passed) + 1 for passed in rows[row:start])
                row = start
                self._settled_rows = len(self._lines)
            self._lines += [BLANK] * bool(self._lines) + self._renderer.block(node, self.width)
        self._settled = text[:offset]

    def _settle(self, text: str, offset: int) -> None:
        self._settled, self._settled_rows = text[:offset], len(self._lines)
