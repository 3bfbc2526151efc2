"""A Markdown text that grows. Any way of delivering the same text gives the same rows."""

from __future__ import annotations

from gentui.reading.markdown.blocks import may_belong_to_a_diff
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import BLANK, Line, plain
from gentui.tui.kit.markdown.blocks import BlockRenderer

MAX_MARKDOWN = 200_000
"""Characters of one message that are formatted. The rest is shown as plain text."""


class Document:
    """Keeps the rows of the blocks that are finished, so that an update draws only the end of the text.

    With `raw`, nothing is formatted.
    """

    def __init__(self, width: int, ink: Ink, *, raw: bool = False) -> None:
        self.width = width
        self.ink = ink
        self._raw = raw
        self._renderer = BlockRenderer(ink)
        self._lines: list[Line] = []
        self._settled = ""
        """The text whose rows can no longer change."""
        self._settled_rows = 0

    def update(self, text: str) -> list[Line]:
        """Return the rows for the whole of `text`. The list is reused by the next call."""
        if not text.startswith(self._settled):
            self._settled = ""
            self._settled_rows = 0
        del self._lines[self._settled_rows :]
        if self._raw:
            self._add_plain(text)
            return self._lines
        if len(text) <= MAX_MARKDOWN:
            self._add_markdown(text)
            return self._lines

        markdown_end = text.rfind("\n", 0, MAX_MARKDOWN) + 1
        if len(self._settled) <= markdown_end:
            markdown = text[:markdown_end]
            self._add_markdown(markdown)
            self._settle(markdown)
        self._add_plain(text)
        return self._lines

    def _add_markdown(self, text: str) -> None:
        """Draw the unsettled part of `text` as Markdown, and settle all before the last block that has surely begun."""
        settled_end = len(self._settled)
        unsettled = text[settled_end:]
        source_lines = unsettled.split("\n")
        lines_settled = 0
        for node in self._renderer.parse(unsettled):
            first_line = node.map[0] if node.map else 0
            if _has_surely_begun(source_lines, first_line):
                settled_end += sum(len(line) + 1 for line in source_lines[lines_settled:first_line])
                lines_settled = first_line
                self._settled_rows = len(self._lines)
            if self._lines:
                self._lines.append(BLANK)
            self._lines += self._renderer.block(node, self.width)
        self._settled = text[:settled_end]

    def _add_plain(self, text: str) -> None:
        """Draw the unsettled part of `text` as plain text, and settle all of its whole lines."""
        whole_lines_end = text.rfind("\n") + 1
        if whole_lines_end > len(self._settled):
            whole_lines = text[len(self._settled) : whole_lines_end]
            # The empty row after their last line break belongs to the unfinished line.
            self._lines += plain(whole_lines, self.width)[:-1]
            self._settle(text[:whole_lines_end])
        self._lines += plain(text[len(self._settled) :], self.width)

    def _settle(self, text: str) -> None:
        """Mark the rows drawn so far as the final ones for `text`."""
        self._settled = text
        self._settled_rows = len(self._lines)


def _has_surely_begun(lines: list[str], first: int) -> bool:
    """Whether a block will start at line `first`, whatever comes later."""
    # Two lines must be whole, since the second can make a table of the first.
    if first + 2 >= len(lines):
        return False
    return first == 0 or not may_belong_to_a_diff(lines[first - 1]) or not may_belong_to_a_diff(lines[first])
