"""Reads rows that are objects: JSON lines, a JSON array, or a YAML list in a file or in the suite."""

from __future__ import annotations

import io
import json
import re
from typing import Any

from yaml import MappingNode, Node, SequenceNode

from gentui.inputs import strict_json
from gentui.suite.datasets.dataset import MAX_ROWS, Dataset
from gentui.suite.nodes import Document, is_unquoted, line_number
from gentui_core.errors import UsageError

_BEFORE_ITEM = re.compile(r"\s*[\[,]\s*")


def read_json(text: str, source: str) -> Dataset:
    """Read an array of objects, or an object on each line. A row's number is its line."""
    dataset = Dataset(source)
    if text.lstrip().startswith("["):
        items = strict_json(text, source)[: MAX_ROWS + 1]
        for number, item in zip(_row_numbers(_lines_of_items(text, len(items))), items, strict=True):
            _add_json_row(dataset, number, item)
        return dataset
    for number, line in enumerate(io.StringIO(text), 1):
        if line.strip():
            _add_json_row(dataset, number, _read_json_line(line, f"{source}, row {number}"))
    return dataset


def read_yaml(doc: Document, node: Node | None, source: str) -> Dataset:
    """Read a list of mappings. A row's number is the line on which it starts."""
    dataset = Dataset(source)
    if node is None:
        return dataset
    fix = "Start each row with a dash, as in - {question: hi, reply: hello}."
    if not isinstance(node, SequenceNode):
        raise doc.error(node, "the rows must be a list", fix)
    numbers = _row_numbers([line_number(item) for item in node.value])
    for number, item in zip(numbers, node.value, strict=True):
        if not isinstance(item, MappingNode) or not item.value:
            raise doc.error(item, "a row must hold a value for each column", fix)
        keys = dataset.add_columns(number, [doc.text(key, "a column's name") for key, _ in item.value])
        values = [_read_yaml_cell(doc, value) for _, value in item.value]
        dataset.add_record(number, dict(zip(keys, values, strict=True)))
    return dataset


def _read_yaml_cell(doc: Document, node: Node) -> Any:
    if is_unquoted(node) and not node.value:
        return None
    return doc.data(node)


def _read_json_line(line: str, place: str) -> Any:
    try:
        return strict_json(line.rstrip(), place)
    except UsageError as error:
        # To the parser, every line is the first.
        detail = error.detail.replace(" at line 1, column", " at column")
        fix = f"{error.fix} Put each row on one line, or all of them in an array."
        raise UsageError(error.title, detail, fix) from None


def _add_json_row(dataset: Dataset, number: int, item: Any) -> None:
    if not isinstance(item, dict) or not item:
        raise dataset.error(number, "a row must be an object with a value for each column", 'Write {"question": "hi"}.')
    keys = dataset.add_columns(number, list(item))
    dataset.add_record(number, dict(zip(keys, item.values(), strict=True)))


def _lines_of_items(text: str, items: int) -> list[int]:
    """Return the line on which each of the first items of a valid JSON array starts."""
    decoder = json.JSONDecoder()
    lines = []
    line = 1
    start = 0
    end = 0
    for _ in range(items):
        gap = _BEFORE_ITEM.match(text, end)
        assert gap is not None
        line += text.count("\n", start, gap.end())
        lines.append(line)
        start = gap.end()
        _, end = decoder.raw_decode(text, start)
    return lines


def _row_numbers(lines: list[int]) -> list[int]:
    """Return the rows' lines as their numbers. If rows share a line, they are counted from 1 instead."""
    if len(set(lines)) == len(lines):
        return lines
    return list(range(1, len(lines) + 1))
