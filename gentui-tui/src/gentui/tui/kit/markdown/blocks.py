"""Markdown's blocks as rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import zip_longest
from typing import Any, TypeVar

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, indent, plain, split_rows, width_of, wrap
from gentui.tui.kit.markdown.code import group_lines, groups
from gentui.tui.kit.markdown.inline import inline

Result = TypeVar("Result")

# References would let a late line change an early block. HTML is shown as the text that it is.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 40}).enable("table").disable(["reference", "inline"])
_NARROWEST_COLUMN = 6


class BlockRenderer:
    """Remembers the pieces of one pass for the next, so that an open block costs only what is new in it."""

    def __init__(self, ink: Ink) -> None:
        self._ink = ink
        self._last: dict[Hashable, Any] = {}
        self._used: dict[Hashable, Any] = {}
        self._source: list[str] = []

    def parse(self, source: str) -> list[SyntaxTreeNode]:
        self._last, self._used = self._used, {}
        self._source = source.split("\n")
        return SyntaxTreeNode(_PARSER.parse(source)).children

    def block(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        ink = self._ink
        if node.type in ("paragraph", "heading"):
            style = {"p": None, "h1": ink.primary + BOLD + Style(underline=True), "h2": ink.primary + BOLD}.get(
                node.tag, BOLD
            )
            return self._remember(self._text, node.children[0].content, width, style)
        if node.type in ("fence", "code_block"):
            language = (node.info.split() or [""])[0]
            pieces = groups(node.content.removesuffix("\n"))
            return [line for code in pieces for line in self._remember(group_lines, code, language, width, ink)]
        if node.type == "hr":
            return [Line([Segment("─" * width, ink.faint)])]
        if node.level > 24:
            # The parser drops what is nested deeper than its limit.
            return self._verbatim(node, width)
        if node.type == "blockquote":
            bar = Segment("▎ ", ink.secondary)
            return indent(self._children(node, width - 2), bar, bar)
        return self._table(node, width) if node.type == "table" else self._list(node, width)

    def _remember(self, make: Callable[..., Result], *arguments: Hashable) -> Result:
        key = (make.__name__, *arguments)
        result: Result = self._used.get(key) or self._last.get(key) or make(*arguments)
        self._used[key] = result
        return result

    def _text(self, source: str, width: int, style: Style | None) -> list[Line]:
        return [line for row in split_rows(inline(source, self._ink, style)) for line in wrap(row, width)]

    def _verbatim(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        return plain("\n".join(self._source[slice(*(node.map or (0, 0)))]), width)

    def _spaced(self, node: SyntaxTreeNode) -> bool:
        """Whether the author left a blank line above it."""
        return node.map is not None and not self._source[node.map[0] - 1].strip(" >")

    def _children(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        lines: list[Line] = []
        for child in node.children:
            lines += [BLANK] * (bool(lines) and self._spaced(child)) + self.block(child, width)
        return lines or [BLANK]

    def _list(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        lines: list[Line] = []
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            marker = f"{number}. " if node.type == "ordered_list" else "◦ " if node.level else "• "
            body = indent(self._children(item, width - len(marker)), Segment(marker, self._ink.primary), copied=True)
            lines += [BLANK] * (bool(lines) and self._spaced(item)) + body
        return lines

    def _table(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        rows = [row.children for section in node.children for row in section.children]
        sources = [[cell.children[0].content for cell in row] for row in rows]
        start, end = node.map or (0, 0)
        if any(_cells(row) > len(rows[0]) for row in self._source[start + 2 : end]):
            # The parser drops cells that have no heading.
            return self._verbatim(node, width)
        natural = [
            max(self._remember(self._width, source) for source in column) for column in zip(*sources, strict=True)
        ]
        widths = _fit(natural, width - 3 * len(natural) - 1)
        if widths is None:
            return self._records(sources, width)
        sides = tuple(str(cell.attrs.get("style", "")).rpartition(":")[2] for cell in rows[0])
        body = [self._remember(self._row, tuple(row), widths, sides, not index) for index, row in enumerate(sources)]

        def rule(left: str, middle: str, right: str) -> Line:
            return Line([Segment(left + middle.join("─" * (size + 2) for size in widths) + right, self._ink.faint)])

        return [rule(*"╭┬╮"), *body[0], rule(*"├┼┤"), *(line for row in body[1:] for line in row), rule(*"╰┴╯")]

    def _width(self, source: str) -> int:
        return max(width_of(inline(source, self._ink)), 2)

    def _row(self, sources: Sequence[str], widths: Sequence[int], sides: Sequence[str], heading: bool) -> list[Line]:
        cells = [
            self._text(source, size, BOLD if heading else None) for source, size in zip(sources, widths, strict=True)
        ]
        bar = Segment("│", self._ink.faint)
        lines = []
        for parts in zip_longest(*cells, fillvalue=BLANK):
            segments = [bar]
            for part, size, side in zip(parts, widths, sides, strict=True):
                spare = size - width_of(part.segments)
                before = {"right": spare, "center": spare // 2}.get(side, 0)
                segments += [Segment(" " * (before + 1)), *part.segments, Segment(" " * (spare - before + 1)), bar]
            lines.append(Line(segments))
        return lines

    def _records(self, sources: list[list[str]], width: int) -> list[Line]:
        """A table with more columns than fit, as one field to a row."""
        lines: list[Line] = []
        for row in sources[1:] or [[""] * len(sources[0])]:
            lines += [BLANK] * bool(lines)
            for heading, source in zip(sources[0], row, strict=True):
                lines += self._remember(self._text, f"{heading}: {source}", width, None)
        return lines


def _cells(row: str) -> int:
    return row.replace("\\|", "").strip(" >").strip("|").count("|") + 1


def _fit(natural: list[int], room: int) -> tuple[int, ...] | None:
    """Narrow columns keep their width, and the wide ones share what is left."""
    widths = list(natural)
    for done, index in enumerate(sorted(range(len(natural)), key=natural.__getitem__)):
        widths[index] = min(natural[index], room // (len(natural) - done))
        if widths[index] < min(natural[index], _NARROWEST_COLUMN):
            return None
        room -= widths[index]
    return tuple(widths)
