"""Markdown's blocks as rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar

from markdown_it.tree import SyntaxTreeNode
from rich.segment import Segment
from rich.style import Style

from gentui.reading.code import lexer_for
from gentui.reading.markdown import parse_blocks
from gentui.reading.markdown.blocks import alignment_of, rows_of
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, NARROWEST_ROW, Line, indent, plain, split_rows, width_of, wrap
from gentui.tui.kit.markdown.code import group_lines, groups
from gentui.tui.kit.markdown.inline import inline

Result = TypeVar("Result")

_NARROWEST_COLUMN = 6
_UNDERLINE = Style(underline=True)


class Child(NamedTuple):
    """An item of a list or a block of a quote, drawn."""

    first_line: int
    gap: list[Line]
    """The blank row above it, if it has one."""
    rows: list[Line]


class BlockRenderer:
    """Parses Markdown, and draws its blocks.

    It caches the pieces of one pass for the next, so that an open block costs only what is new in it.
    """

    def __init__(self, ink: Ink) -> None:
        self._ink = ink
        self._last_pass: dict[Hashable, Any] = {}
        self._this_pass: dict[Hashable, Any] = {}
        self._source_lines: list[str] = []

    def parse(self, source: str, *, inside: str = "") -> list[SyntaxTreeNode]:
        """Begin a new pass, and return the top-level blocks of `source`."""
        self._last_pass = self._this_pass
        self._this_pass = {}
        self._source_lines = source.split("\n")
        return parse_blocks(source, inside=inside)

    def block(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        """Draw one block of the source that was parsed last."""
        kind = node.type
        if kind == "paragraph":
            return self._cached(self._text, _inline_source(node), width, None)
        if kind == "heading":
            return self._cached(self._text, _inline_source(node), width, self._heading_style(node.tag))
        if kind in ("fence", "code_block"):
            return self._code(node, width)
        if kind == "hr":
            return [Line([Segment("─" * width, self._ink.faint)])]
        if kind == "verbatim":
            return plain(node.content, width)
        if kind == "table":
            return self.table(node, body_of(node), width)
        lines: list[Line] = []
        for child in self.children(node, width):
            lines += child.gap
            lines += child.rows
        return lines

    def children(self, node: SyntaxTreeNode, width: int) -> Iterator[Child]:
        """Draw the items of a list, or the blocks of a quote. An empty quote still takes a row."""
        is_quote = node.type == "blockquote"
        if not node.children:
            yield Child(first_line_of(node), [], self._quoted([BLANK]))
        for index, child in enumerate(node.children):
            gap = [BLANK] if index and self._follows_blank_line(child) else []
            if is_quote:
                yield Child(first_line_of(child), self._quoted(gap), self._quoted(self.block(child, width - 2)))
            else:
                yield Child(first_line_of(child), gap, self._item(child, width))

    def table(self, node: SyntaxTreeNode, body: Sequence[tuple[str, ...]], width: int) -> list[Line]:
        """Draw `body` under the headings of `node`: as a grid if it fits, and else as one field to a row."""
        heading_cells = node.children[0].children[0].children
        texts = [tuple(map(_inline_source, heading_cells)), *body]
        natural_widths = [self._column_width(column) for column in zip(*texts, strict=True)]
        # Each column has a bar and two spaces, and one more bar closes the row.
        border_width = 3 * len(natural_widths) + 1
        widths = _fit_columns(natural_widths, width - border_width)
        if widths is None:
            return self._records(texts, width)
        alignments = tuple(map(alignment_of, heading_cells))
        return self._grid(texts, widths, alignments)

    def _cached(self, function: Callable[..., Result], *arguments: Hashable) -> Result:
        """Call a function, unless this pass or the last has called it with the same arguments."""
        key = (function.__name__, *arguments)
        result: Result | None = self._this_pass.get(key)
        if result is None:
            result = self._last_pass.get(key)
        if result is None:
            result = function(*arguments)
        self._this_pass[key] = result
        return result

    def _text(self, source: str, width: int, style: Style | None) -> list[Line]:
        return _wrap_rows(inline(source, self._ink, style), width)

    def _heading_style(self, tag: str) -> Style:
        if tag == "h1":
            return self._ink.primary + BOLD + _UNDERLINE
        if tag == "h2":
            return self._ink.primary + BOLD
        return BOLD

    def _code(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        info_words = node.info.split()
        language = info_words[0] if info_words else ""
        lines: list[Line] = []
        if _says_more_than_a_language(node):
            lines += plain(node.info.strip(), width, self._ink.muted)
        for group in groups(node.content.removesuffix("\n")):
            lines += self._cached(group_lines, group, language, width, self._ink)
        return lines

    def _follows_blank_line(self, node: SyntaxTreeNode) -> bool:
        """Whether the author left a blank line above a block."""
        if node.map is None:
            return False
        line_above = self._source_lines[node.map[0] - 1]
        return not line_above.strip(" >")

    def _quoted(self, lines: list[Line]) -> list[Line]:
        bar = Segment("▎ ", self._ink.secondary)
        return indent(lines, bar, bar)

    def _item(self, item: SyntaxTreeNode, width: int) -> list[Line]:
        """Draw the blocks of a list item behind its marker. An empty one still takes a row."""
        marker = _list_marker(item) + " "
        lines: list[Line] = []
        for child in item.children:
            if lines and self._follows_blank_line(child):
                lines.append(BLANK)
            lines += self.block(child, width - len(marker))
        return indent(lines or [BLANK], Segment(marker, self._ink.primary), copied=True)

    def _column_width(self, cells: Sequence[str]) -> int:
        return max(self._cached(self._cell_width, cell) for cell in set(cells))

    def _cell_width(self, source: str) -> int:
        rows = split_rows(self._cell(source))
        return max(*map(width_of, rows), NARROWEST_ROW)

    def _cell(self, source: str, style: Style | None = None) -> list[Segment]:
        return inline(source, self._ink, style, in_cell=True)

    def _grid(self, rows: list[tuple[str, ...]], widths: tuple[int, ...], alignments: tuple[str, ...]) -> list[Line]:
        headings, *body = rows
        lines = [self._grid_rule("╭", "┬", "╮", widths)]
        lines += self._cached(self._grid_row, headings, widths, alignments, BOLD)
        lines.append(self._grid_rule("├", "┼", "┤", widths))
        for row in body:
            lines += self._cached(self._grid_row, row, widths, alignments, None)
        lines.append(self._grid_rule("╰", "┴", "╯", widths))
        return lines

    def _grid_rule(self, left: str, crossing: str, right: str, widths: Sequence[int]) -> Line:
        dashes = ["─" * (width + 2) for width in widths]
        return Line([Segment(left + crossing.join(dashes) + right, self._ink.faint)])

    def _grid_row(
        self, cells: Sequence[str], widths: Sequence[int], alignments: Sequence[str], style: Style | None
    ) -> list[Line]:
        """Draw one row of a table, which is as tall as its tallest cell."""
        wrapped = [_wrap_rows(self._cell(cell, style), width) for cell, width in zip(cells, widths, strict=True)]
        bar = Segment("│", self._ink.faint)
        lines = []
        for parts in zip_longest(*wrapped, fillvalue=BLANK):
            segments = [bar]
            for part, width, alignment in zip(parts, widths, alignments, strict=True):
                segments += _pad_cell(part.segments, width, alignment)
                segments.append(bar)
            lines.append(Line(segments))
        return lines

    def _records(self, rows: list[tuple[str, ...]], width: int) -> list[Line]:
        """Draw a table that has more columns than fit, as one field to a row."""
        headings, *body = rows
        if not body:
            # One empty record, so that the headings are shown.
            body = [("",) * len(headings)]
        lines: list[Line] = []
        for row in body:
            if lines:
                lines.append(BLANK)
            for heading, cell in zip(headings, row, strict=True):
                lines += self._cached(self._field, heading, cell, width)
        return lines

    def _field(self, heading: str, cell: str, width: int) -> list[Line]:
        return _wrap_rows([*self._cell(heading), Segment(": "), *self._cell(cell)], width)


def first_line_of(node: SyntaxTreeNode) -> int:
    return node.map[0] if node.map else 0


def body_of(table: SyntaxTreeNode) -> list[tuple[str, ...]]:
    """Return the source of each cell under a table's headings."""
    return [tuple(map(_inline_source, row)) for row in rows_of(table)[1:]]


def _wrap_rows(segments: Sequence[Segment], width: int) -> list[Line]:
    """Wrap segments that may hold line breaks."""
    lines: list[Line] = []
    for row in split_rows(segments):
        lines += wrap(row, width)
    return lines


def _says_more_than_a_language(code: SyntaxTreeNode) -> bool:
    """Whether the text after an opening fence needs a row, as a file's name does. Highlighting shows a language."""
    info = code.info.strip().lower()
    if not info or lexer_for(info) is not None:
        return False
    # A language's name may still be arriving.
    is_unfinished = code.map is not None and code.map[1] - code.map[0] == 1
    return not (is_unfinished and info.isalpha())


def _list_marker(item: SyntaxTreeNode) -> str:
    """Return an item's own number, or a bullet. A `+` stays, since it may mean "added" or "in favour"."""
    if item.info or item.markup == "+":
        return item.info + item.markup
    return "•" if item.level == 1 else "◦"


def _inline_source(node: SyntaxTreeNode) -> str:
    """Return the text of a paragraph, a heading or a cell, with its markup."""
    return node.children[0].content


def _pad_cell(segments: Sequence[Segment], width: int, alignment: str) -> list[Segment]:
    """Align one row of a cell within `width`, and add a space at each side."""
    spare = width - width_of(segments)
    if alignment == "right":
        before = spare
    elif alignment == "center":
        before = spare // 2
    else:
        before = 0
    after = spare - before
    return [Segment(" " * (before + 1)), *segments, Segment(" " * (after + 1))]


def _fit_columns(natural_widths: list[int], room: int) -> tuple[int, ...] | None:
    """Choose the columns' widths, or return None if one would be too narrow to read.

    Narrow columns keep their width, and the wide ones share what is left.
    """
    widths = list(natural_widths)
    columns_left = len(widths)
    narrowest_first = sorted(range(len(widths)), key=lambda index: natural_widths[index])
    for index in narrowest_first:
        natural = natural_widths[index]
        share = room // columns_left
        if share < min(natural, _NARROWEST_COLUMN):
            return None
        widths[index] = min(natural, share)
        room -= widths[index]
        columns_left -= 1
    return tuple(widths)
