"""A reply's Markdown, read as the screen reads it, for prose.js."""

from __future__ import annotations

import re
from typing import Any

from markdown_it.tree import SyntaxTreeNode

from gentui.export.page.text import code_text
from gentui.reading.markdown import Piece, parse_blocks, parse_inline
from gentui.reading.markdown.blocks import alignment_of, rows_of
from gentui.reading.markdown.plain import list_marker

_OPENABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_STYLES = ("bold", "italic", "struck", "code", "aside")


def describe_prose(text: str) -> list[dict[str, Any]]:
    return [_block(node) for node in parse_blocks(text)]


def _block(node: SyntaxTreeNode) -> dict[str, Any]:
    match node.type:
        case "paragraph":
            return {"type": "paragraph", "pieces": _pieces(node)}
        case "heading":
            return {"type": "heading", "level": int(node.tag[1]), "pieces": _pieces(node)}
        case "hr":
            return {"type": "rule"}
        case "blockquote":
            return {"type": "quote", "blocks": [_block(child) for child in node.children]}
        case "bullet_list" | "ordered_list":
            return {"type": "list", "items": [_item(item) for item in node.children]}
        case "table":
            rows = rows_of(node)
            alignments = [alignment_of(cell) for cell in rows[0]]
            cells = [[_pieces(cell, in_cell=True) for cell in row] for row in rows]
            return {"type": "table", "alignments": alignments, "rows": cells}
    language = next(iter(node.info.split()), "")
    return {"type": "code", "about": node.info.strip(), "text": code_text(node.content, language)}


def _item(item: SyntaxTreeNode) -> dict[str, Any]:
    return {"marker": list_marker(item), "blocks": [_block(child) for child in item.children]}


def _pieces(node: SyntaxTreeNode, *, in_cell: bool = False) -> list[Any]:
    return [_piece(piece) for piece in parse_inline(node.children[0].content, in_cell=in_cell)]


def _piece(piece: Piece) -> Any:
    """Return plain text as it is, and any other with its classes and its address. Only web and mail links open."""
    classes = " ".join(name for name in _STYLES if getattr(piece, name))
    url = piece.url if _OPENABLE.match(piece.url) else ""
    return [piece.text, classes, url] if classes or url else piece.text
