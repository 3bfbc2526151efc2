"""Finds each `{{column}}` in a test, and makes a copy of the test's nodes for a row.

Cells go into nodes that are already parsed, and each text is searched once. So no cell is YAML or a template.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gentui.suite.datasets.cells import Cell, Purpose, TableCell, Use
from gentui.suite.datasets.dataset import Dataset, Record, column_key
from gentui.suite.datasets.filled import FilledText, node_for
from gentui.suite.nodes import Document, is_unquoted
from gentui.suite.syntax import place_of
from gentui_core.text import one_line

MAX_FILLED_VALUES = 5_000_000

_BRACES = re.compile(
    r"""
      \{\{ (?P<doubled> \{\{ [^{}]* \}\} ) \}\}
    | \{\{ (?P<doubled_opening> \{\{ )
    | \{\{ (?P<column> [^{}]* ) \}\}
    | \{\{ (?!\{)
    """,
    re.VERBOSE,
)


class _Placeholder(NamedTuple):
    key: str
    use: Use


class _Text(NamedTuple):
    """A text with at least one placeholder."""

    typed: ScalarNode
    parts: list[str | _Placeholder]


class _List(NamedTuple):
    typed: Node
    items: list[_Piece]


class _Mapping(NamedTuple):
    typed: Node
    pairs: list[tuple[_Piece, _Piece]]


# A node with no braces in it stands for itself, and all rows share it.
_Piece = Node | _Text | _List | _Mapping


class Template:
    """The `fields` of a test that has `cases`. Raises UsageError if they name a column that `dataset` lacks."""

    def __init__(self, doc: Document, fields: dict[str, Node], dataset: Dataset) -> None:
        self._doc = doc
        self._dataset = dataset
        self._size = 0
        self.columns: list[str] = []
        """The key of the column at each placeholder, in the order of the test."""
        self._filled_columns: set[str] = set()
        self._fields = {
            key: self._prepare(node, _purpose_under(key, None)) for key, node in fields.items() if key != "cases"
        }
        if not self.columns:
            example = next(iter(dataset.columns.values()))
            fix = f"Write a column's name in double braces, as in say: {{{{{one_line(example)}}}}}."
            raise doc.error(fields["cases"], "the test uses no column, so every row would be the same", fix)
        if self._size * len(dataset.records) > MAX_FILLED_VALUES:
            problem = f"the test has more than {MAX_FILLED_VALUES:,} values over all its rows"
            raise doc.error(fields["cases"], problem, "Use fewer rows, or move a large state to a JSON file.")

    @property
    def labelling_column(self) -> str | None:
        """The first column that is used, but none that goes in a surface's field, which may be for a password."""
        return next((column for column in self.columns if column not in self._filled_columns), None)

    def fill(self, record: Record) -> dict[str, Node]:
        """Return the test's fields for one row."""
        return {key: self._fill(piece, record) for key, piece in self._fields.items()}

    def _prepare(self, node: Node, purpose: Purpose | None) -> _Piece:
        self._doc.count_value(node)
        self._size += 1
        if isinstance(node, ScalarNode):
            return self._prepare_text(node, purpose or "input")
        if isinstance(node, SequenceNode):
            items = [self._prepare(item, purpose) for item in node.value]
            return node if items == node.value else _List(node, items)
        pairs = []
        for key, value in node.value:
            inner = _purpose_under(key.value, purpose) if isinstance(key, ScalarNode) else purpose
            pairs.append((self._prepare(key, purpose), self._prepare(value, inner)))
        return node if pairs == node.value else _Mapping(node, pairs)

    def _prepare_text(self, node: ScalarNode, purpose: Purpose) -> _Piece:
        text: str = node.value
        if "{{" not in text:
            return node
        parts: list[str | _Placeholder] = []
        typed = ""
        end = 0
        for match in _BRACES.finditer(text):
            typed += text[end : match.start()]
            end = match.end()
            if literal := match["doubled"] or match["doubled_opening"]:
                typed += literal
            else:
                parts += [typed, self._placeholder(match["column"], node, purpose)]
                typed = ""
        typed += text[end:]
        if not parts:
            return ScalarNode(node.tag, typed, node.start_mark, node.end_mark, node.style)
        return _Text(node, [part for part in (*parts, typed) if part])

    def _placeholder(self, column: str | None, node: ScalarNode, purpose: Purpose) -> _Placeholder:
        if column is None or not column.strip():
            fix = "Write '{{column}}'. If you mean the braces themselves, double them: '{{{{'."
            raise self._doc.error(node, "{{ must be followed by a column's name and }}", fix)
        use = Use(column.strip(), place_of(self._doc.path, node.start_mark), purpose, in_quotes=not is_unquoted(node))
        self._dataset.require_column(use)
        self.columns.append(column_key(column))
        if purpose == "fill":
            self._filled_columns.add(column_key(column))
        return _Placeholder(column_key(column), use)

    def _fill(self, piece: _Piece, record: Record) -> Node:
        if isinstance(piece, Node):
            return piece
        if isinstance(piece, _Text):
            return self._fill_text(piece, record)
        typed = piece.typed
        if isinstance(piece, _List):
            items = [self._fill(item, record) for item in piece.items]
            return SequenceNode(typed.tag, items, typed.start_mark, typed.end_mark)
        pairs = [(self._fill(key, record), self._fill(value, record)) for key, value in piece.pairs]
        return MappingNode(typed.tag, pairs, typed.start_mark, typed.end_mark)

    def _fill_text(self, text: _Text, record: Record) -> Node:
        parts: list[str | Cell] = []
        for part in text.parts:
            if isinstance(part, str):
                parts.append(part)
                continue
            cell = self._dataset.cell(record, part.key, part.use)
            is_whole_value = len(text.parts) == 1
            # A null or an empty text in JSON is a value. Where text is needed, its reader refuses it.
            if not is_whole_value or isinstance(cell, TableCell):
                _refuse_blank(cell)
            if is_whole_value:
                return node_for(cell, text.typed)
            parts.append(cell)
        return FilledText(parts, text.typed)


def _purpose_under(key: str, outer: Purpose | None) -> Purpose | None:
    """Return what the values under a key are for. It is None among the keys of a test or a turn."""
    key = key.lower()
    if outer == "answer" and key == "edit":
        # An edit is a yes already, and its values are a tool's arguments.
        return "input"
    if outer is not None or key == "turns":
        return outer
    if key == "expect":
        return "check"
    if key == "fill":
        return "fill"
    if key in ("answer", "answers"):
        return "answer"
    return "input"


def _refuse_blank(cell: Cell) -> None:
    """Raise UsageError for a blank cell in a check, which could then hardly fail, or in an answer."""
    if cell.use.purpose in ("check", "answer") and cell.is_blank():
        fix = "Fill in the cell, or move the row to a test that does not use this column."
        raise cell.error(f"this {cell.use.purpose} has a blank cell", fix)
