"""Markdown as the words that the screen shows, with no styles."""

from __future__ import annotations

from markdown_it.tree import SyntaxTreeNode

from gentui.reading.markdown.blocks import parse_blocks, rows_of
from gentui.reading.markdown.inline import parse_inline


def plain_lines(source: str) -> list[str]:
    return [line for block in parse_blocks(source) for line in _lines_of(block)]


def list_marker(item: SyntaxTreeNode) -> str:
    """Return an item's own number, or a bullet. A `+` stays, since it may mean "added" or "in favour"."""
    if item.info or item.markup == "+":
        return item.info + item.markup
    return "•"


def _lines_of(block: SyntaxTreeNode) -> list[str]:
    if block.type in ("paragraph", "heading"):
        return _words_of(block).split("\n")
    if block.type == "table":
        return [" | ".join(_words_of(cell, in_cell=True) for cell in row) for row in rows_of(block)]
    if not block.is_nested:
        return block.content.splitlines()
    lines = [line for child in block.children for line in _lines_of(child)]
    if block.type != "list_item":
        return lines
    first, *rest = lines or [""]
    return [f"{list_marker(block)} {first}", *(f"  {line}" for line in rest)]


def _words_of(block: SyntaxTreeNode, *, in_cell: bool = False) -> str:
    return "".join(piece.text for piece in parse_inline(block.children[0].content, in_cell=in_cell))
