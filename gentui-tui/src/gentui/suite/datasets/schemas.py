"""Keeps the cells in a JSON Schema to being values. Unlike other data, a schema has patterns and references."""

from __future__ import annotations

from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gentui.suite.datasets.cells import TableCell
from gentui.suite.datasets.filled import cells_in, whole_cell
from gentui.suite.nodes import Document

_KEYWORDS_WITH_NAMES = ("properties", "dependentRequired", "dependentSchemas", "dependencies", "$defs", "definitions")


def with_cells_as_values(doc: Document, schema: Node) -> Node:
    """Return the schema with each cell in a pattern escaped. Raises UsageError if a cell would be a schema itself."""
    doc.count_value(schema)
    if isinstance(schema, SequenceNode):
        return _like(schema, [with_cells_as_values(doc, item) for item in schema.value])
    if not isinstance(schema, MappingNode):
        return schema
    doc.refuse_cells(schema, "a schema")
    pairs = []
    for key, value in schema.value:
        doc.refuse_cells(key, "a keyword of a schema")
        pairs.append((key, _keyword_value(doc, doc.text(key, "a key"), value)))
    return _like(schema, pairs)


def _keyword_value(doc: Document, keyword: str, node: Node) -> Node:
    if keyword in ("const", "enum"):
        return _constant(doc, node)
    if keyword == "pattern":
        return _pattern(doc, node)
    if keyword.startswith("$"):
        doc.refuse_cells(node, keyword)
    if not isinstance(node, MappingNode) or keyword not in ("patternProperties", *_KEYWORDS_WITH_NAMES):
        return with_cells_as_values(doc, node)
    doc.refuse_cells(node, keyword)
    pairs = []
    for name, schema in node.value:
        key = _pattern(doc, name) if keyword == "patternProperties" else name
        pairs.append((key, with_cells_as_values(doc, schema)))
    return _like(node, pairs)


def _pattern(doc: Document, node: Node) -> Node:
    return _text(node, doc.pattern(node, "a pattern")) if cells_in(node) else node


def _constant(doc: Document, node: Node) -> Node:
    """Return a value in which a table's cell is text if its placeholder has quotes. A schema takes only one type."""
    doc.count_value(node)
    if isinstance(node, SequenceNode):
        return _like(node, [_constant(doc, item) for item in node.value])
    if isinstance(node, MappingNode):
        return _like(node, [(key, _constant(doc, value)) for key, value in node.value])
    cell = whole_cell(node)
    if isinstance(cell, TableCell) and cell.use.in_quotes:
        return _text(node, cell.text())
    return node


def _text(place: Node, text: str) -> Node:
    return ScalarNode(place.tag, text, place.start_mark, place.end_mark, "'")


def _like(node: Node, value: list[Any]) -> Node:
    kind = MappingNode if isinstance(node, MappingNode) else SequenceNode
    return kind(node.tag, value, node.start_mark, node.end_mark)
