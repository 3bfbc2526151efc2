"""Writes the blocks of a reply, fences and tables, so that each ends where it should."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from markdown_it.tree import SyntaxTreeNode

from gentui.export.markdown.inline import escaped, inline_line, inline_text, longest_run_of_backticks
from gentui.reading.markdown import parse_blocks, parse_inline
from gentui.reading.markdown.blocks import alignment_of, rows_of
from gentui_core.text import visible

_SHORTEST_FENCE = 3
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}")
# GitHub would draw these in place of their text.
_DRAWN_LANGUAGES = ("mermaid", "math", "geojson", "topojson", "stl")
# The levels above are those of the export's own headings.
_HEADING_SHIFT = 2
_DEEPEST_HEADING = 6
# Viewers drop what is nested too deeply.
_DEEPEST_NESTING = 7
_ALIGNMENTS = {"left": ":--", "center": ":-:", "right": "--:"}
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_LAID_OUT_BY_SPACES = re.compile(r"^[ \t]+\S|\t", re.MULTILINE)


def reply(text: str) -> str:
    """Write a reply as the screen shows it. One that is nested too deeply for a viewer is written as it was sent."""
    blocks = parse_blocks(text)
    if _nesting(blocks) > _DEEPEST_NESTING:
        return fence(text)
    return _blocks(blocks)


def plain(text: str) -> str:
    """Write text that is not Markdown. If it is laid out with spaces, as pasted code is, it goes in a fence."""
    text = visible(text)
    if _LAID_OUT_BY_SPACES.search(text):
        return fence(text)
    return "\n\n".join(escaped(paragraph) for paragraph in _PARAGRAPH_BREAK.split(text))


def quoted(markdown: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in markdown.split("\n"))


def fence(text: str, language: str = "") -> str:
    """Put text between fences that are longer than any run of backticks in it."""
    marks = "`" * max(_SHORTEST_FENCE, longest_run_of_backticks(text) + 1)
    body = visible(text).removesuffix("\n")
    return f"{marks}{language}\n{body}\n{marks}"


def table(rows: Sequence[Sequence[str]], alignments: Iterable[str] = ()) -> str:
    """Write cells that are already Markdown. The first row holds the headings."""
    headings, *body = [[cell.replace("|", "\\|") for cell in row] for row in rows]
    rule = list(alignments) or ["---" for _ in headings]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *body])


def _nesting(nodes: Sequence[SyntaxTreeNode]) -> int:
    """Return how many quotes and list items lie inside each other."""
    depths = [0]
    for node in nodes:
        own = 1 if node.type in ("blockquote", "list_item") else 0
        depths.append(own + _nesting(node.children))
    return max(depths)


def _blocks(nodes: Sequence[SyntaxTreeNode], *, in_item: bool = False) -> str:
    written = ""
    numbering = _Numbering()
    for index, node in enumerate(nodes):
        follows_its_text = in_item and index == 1 and nodes[0].type == "paragraph"
        if index:
            written += "\n" if follows_its_text and node.type == "bullet_list" else "\n\n"
        written += _list(node, numbering) if node.type.endswith("_list") else _block(node)
    return written


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "paragraph":
            return inline_text(parse_inline(node.children[0].content)) or "&nbsp;"
        case "heading":
            level = min(int(node.tag[1]) + _HEADING_SHIFT, _DEEPEST_HEADING)
            return f"{'#' * level} {inline_line(parse_inline(node.children[0].content))}"
        case "hr":
            return "***"
        case "blockquote":
            return quoted(_blocks(node.children))
        case "table":
            return _table(node)
    return _code(node)


def _code(node: SyntaxTreeNode) -> str:
    """Write a fence. What follows its marks goes above it, unless it is only the name of a language."""
    info = node.info.strip()
    if _LANGUAGE.fullmatch(info) and info.lower() not in _DRAWN_LANGUAGES:
        return fence(node.content, info)
    if info:
        return f"{escaped(info)}\n{fence(node.content)}"
    return fence(node.content)


def _table(node: SyntaxTreeNode) -> str:
    rows = rows_of(node)
    cells = [[inline_line(parse_inline(cell.children[0].content, in_cell=True)) for cell in row] for row in rows]
    return table(cells, [_ALIGNMENTS.get(alignment_of(cell), "---") for cell in rows[0]])


class _Numbering:
    """Keeps each item's own number. A viewer counts up from a list's first, and another delimiter starts a list."""

    def __init__(self) -> None:
        self._expected: int | None = None
        self._delimiter = "."

    def marker_for(self, number: int) -> str:
        if self._expected not in (None, number):
            self._delimiter = ")" if self._delimiter == "." else "."
        self._expected = number + 1
        return f"{number}{self._delimiter} "


def _list(node: SyntaxTreeNode, numbering: _Numbering) -> str:
    items = []
    for item in node.children:
        marker = numbering.marker_for(int(item.info)) if node.type == "ordered_list" else "- "
        first, *rest = (_item_text(item) or "&nbsp;").split("\n")
        indented = [" " * len(marker) + line if line else "" for line in rest]
        items.append("\n".join([marker + first, *indented]))
    return "\n".join(items)


def _item_text(item: SyntaxTreeNode) -> str:
    """Write what an item holds. A `+` marker is kept as text, since a viewer would draw it as a bullet."""
    text = _blocks(item.children, in_item=True)
    if item.markup != "+":
        return text
    starts_with_words = bool(item.children) and item.children[0].type == "paragraph"
    separator = " " if starts_with_words else "\n\n"
    return f"\\+{separator}{text}".rstrip()
