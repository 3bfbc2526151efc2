"""Reads the kinds of value that several checks take."""

from __future__ import annotations

import re
from typing import Any

from yaml import MappingNode, Node

from gentui.suite.nodes import Document

_WHOLE_NUMBER = re.compile(r"\d{1,18}", re.ASCII)


def read_texts(doc: Document, node: Node, key: str) -> list[str]:
    return [doc.text(item, key) for item in doc.items(node, key)]


def read_count(doc: Document, node: Node, key: str, *, minimum: int = 0) -> int:
    text = doc.number_text(node, key)
    if not _WHOLE_NUMBER.fullmatch(text):
        raise doc.error(node, f"{key} must be a whole number", "Write it like 2000, with no separator.")
    if int(text) < minimum:
        raise doc.error(node, f"{key} must be at least {minimum}")
    return int(text)


def read_keys_to_compare(doc: Document, node: Node, key: str) -> Any:
    if not isinstance(node, MappingNode) or not node.value:
        raise doc.error(node, f"{key} must hold the keys to compare", f"Write it like {key}: {{name: value}}.")
    return doc.data(node)
