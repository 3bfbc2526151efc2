"""A Markdown text that grows. Any way of delivering the same text gives the same rows."""

from __future__ import annotations

from itertools import accumulate
from typing import NamedTuple

from markdown_it.rules_block.table import MAX_AUTOCOMPLETED_CELLS
from markdown_it.tree import SyntaxTreeNode

from gentui.reading.markdown.blocks import LINES_OF_DOUBT, may_belong_to_a_diff
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import BLANK, Line, plain
from gentui.tui.kit.markdown.blocks import BlockRenderer, body_of, first_line_of

MAX_MARKDOWN = 200_000
"""Characters of one message that are formatted. The rest is shown as plain text."""

_CONTAINERS = ("bullet_list", "ordered_list", "blockquote")
_TABLE_HEAD_LINES = 2


class _Settled(NamedTuple):
    """The start of the text, which need not be parsed again."""

    text: str = ""
    rows: int = 0
    """How many rows can no longer change."""
    inside: str = ""
    """The type of the list, quote or table that it ends in the middle of."""
    table: _Table | None = None


class _Table(NamedTuple):
    """The settled part of a table. Its rows on the screen are not settled, since its columns may still grow."""

    before: _Settled
    head: str
    """The source of its headings and of the rule under them, behind which the rest is parsed."""
    body: list[tuple[str, ...]]


class _SourceLines(list[str]):
    """The lines of `source`, which ends as `text` does."""

    def __init__(self, text: str, source: str) -> None:
        super().__init__(source.split("\n"))
        self.last_beyond_doubt = len(self) - 1 - LINES_OF_DOUBT
        self._text = text
        self._starts = list(accumulate((len(line) + 1 for line in self), initial=len(text) - len(source)))

    def text_before(self, line: int) -> str:
        return self._text[: self._starts[line]]

    def surely_begins_a_block(self, line: int) -> bool:
        """Whether a block that starts at a line will do so whatever comes later."""
        # Two lines must be whole, since the second can make a table of the first.
        if line + 2 >= len(self):
            return False
        return line == 0 or not may_belong_to_a_diff(self[line - 1]) or not may_belong_to_a_diff(self[line])


class Document:
    """Keeps the rows of the blocks and list items that are finished, so that an update draws only the end of the text.

    With `raw`, nothing is formatted.
    """

    def __init__(self, width: int, ink: Ink, *, raw: bool = False) -> None:
        self.width = width
        self.ink = ink
        self.length = 0
        """That of the last text."""
        self._raw = raw
        self._renderer = BlockRenderer(ink)
        self._lines: list[Line] = []
        self._settled = _Settled()

    def update(self, text: str) -> list[Line]:
        """Return the rows for the whole of `text`. The list is reused by the next call."""
        self.length = len(text)
        if not text.startswith(self._settled.text):
            self._settled = _Settled()
        del self._lines[self._settled.rows :]
        if self._raw:
            self._add_plain(text)
            return self._lines
        if len(text) <= MAX_MARKDOWN:
            self._add_markdown(text)
            return self._lines

        markdown_end = text.rfind("\n", 0, MAX_MARKDOWN) + 1
        if len(self._settled.text) <= markdown_end:
            markdown = text[:markdown_end]
            self._add_markdown(markdown)
            self._settle(markdown)
        self._add_plain(text)
        return self._lines

    def work_for(self, text: str) -> int:
        """Return how many characters of `text` the next update may have to draw."""
        settled = self._settled
        if not text.startswith(settled.text):
            return len(text)
        # A new row of a table can change the width of all the others.
        start = len(settled.text) if settled.table is None else len(settled.table.before.text)
        return len(text) - start

    def _add_markdown(self, text: str) -> None:
        """Draw the unsettled part of `text` as Markdown, and settle as much of it as can no longer change."""
        settled = self._settled
        head = "" if settled.table is None else settled.table.head
        source = head + text[len(settled.text) :]
        nodes = self._renderer.parse(source, inside=settled.inside)
        if not _goes_on(settled, nodes):
            self._settled = _Settled() if settled.table is None else settled.table.before
            del self._lines[self._settled.rows :]
            self._add_markdown(text)
            return

        lines = _SourceLines(text, source)
        for node in nodes:
            is_resumed = node is nodes[0] and bool(settled.inside)
            if not is_resumed:
                self._begin_block(first_line_of(node), lines)
            if node.type == "table":
                self._add_table(node, lines, settled.table if is_resumed else None)
            elif node.type in _CONTAINERS:
                self._add_container(node, lines)
            else:
                self._lines += self._renderer.block(node, self.width)

    def _begin_block(self, first_line: int, lines: _SourceLines) -> None:
        if lines.surely_begins_a_block(first_line):
            self._settle(lines.text_before(first_line))
        if self._lines:
            self._lines.append(BLANK)

    def _add_container(self, node: SyntaxTreeNode, lines: _SourceLines) -> None:
        """Draw a list or a quote, and settle all before the last of its children that is beyond doubt."""
        last_sure: tuple[int, int] | None = None
        for index, child in enumerate(self._renderer.children(node, self.width)):
            self._lines += child.gap
            # A quote goes on behind an indented mark, but cannot begin there.
            can_resume = node.type != "blockquote" or lines[child.first_line].startswith(">")
            if index and can_resume and child.first_line <= lines.last_beyond_doubt:
                last_sure = (child.first_line, len(self._lines))
            self._lines += child.rows
        if last_sure is not None:
            first_line, rows = last_sure
            self._settled = _Settled(lines.text_before(first_line), rows, node.type)

    def _add_table(self, node: SyntaxTreeNode, lines: _SourceLines, begun: _Table | None) -> None:
        """Draw a table, or the rest of one that has `begun`, and keep the cells of the rows that are beyond doubt."""
        first_line = first_line_of(node)
        body_line = first_line + _TABLE_HEAD_LINES
        table = begun or _Table(self._settled, f"{lines[first_line]}\n{lines[first_line + 1]}\n", [])
        body = body_of(node)
        sure_rows = min(lines.last_beyond_doubt - body_line, len(body) - 1)
        if sure_rows > 0 and not _may_be_cut_short(table.body + body):
            text = lines.text_before(body_line + sure_rows)
            kept = table._replace(body=table.body + body[:sure_rows])
            self._settled = _Settled(text, len(self._lines), node.type, kept)
        self._lines += self._renderer.table(node, table.body + body, self.width)

    def _add_plain(self, text: str) -> None:
        """Draw the unsettled part of `text` as plain text, and settle all of its whole lines."""
        whole_lines_end = text.rfind("\n") + 1
        if whole_lines_end > len(self._settled.text):
            whole_lines = text[len(self._settled.text) : whole_lines_end]
            # The empty row after their last line break belongs to the unfinished line.
            self._lines += plain(whole_lines, self.width)[:-1]
            self._settle(text[:whole_lines_end])
        self._lines += plain(text[len(self._settled.text) :], self.width)

    def _settle(self, text: str) -> None:
        """Mark the rows drawn so far as the final ones for `text`."""
        self._settled = _Settled(text, len(self._lines))


def _goes_on(settled: _Settled, nodes: list[SyntaxTreeNode]) -> bool:
    """Whether the block that was settled in part is still what it was. A late row can turn a table into text."""
    if not settled.inside:
        return True
    if not nodes or nodes[0].type != settled.inside:
        return False
    return settled.table is None or not _may_be_cut_short(settled.table.body + body_of(nodes[0]))


def _may_be_cut_short(body: list[tuple[str, ...]]) -> bool:
    """Whether the parser might end a table for lacking too many cells, which it can tell only from all the rows."""
    return len(body) * len(body[0]) > MAX_AUTOCOMPLETED_CELLS
