"""Names the rows of a dataset: for people, and for a later run that looks for the same row."""

from __future__ import annotations

import hashlib
import json

from gentui.suite.datasets.cells import as_json_data, text_of
from gentui.suite.datasets.dataset import Dataset, Record
from gentui.suite.model import Row
from gentui_core.text import one_line

_NAMING_COLUMNS = ("id", "name")
_LONGEST_LABEL = 40
_DIGEST_LENGTH = 12


def rows_of(dataset: Dataset, first_used: str | None) -> list[Row]:
    """Return a Row for each record. Its label is its id or name, or else its cell in the column `first_used`."""
    naming_column = _naming_column(dataset)
    labelling_column = naming_column or first_used
    rows = []
    for record in dataset.records:
        key = _text(record, naming_column) if naming_column else _digest(record)
        label = one_line(_text(record, labelling_column), _LONGEST_LABEL) if labelling_column else ""
        cells = {
            name: as_json_data(record.values[key]) for key, name in dataset.columns.items() if key in record.values
        }
        rows.append(Row(record.number, cells, key, label))
    return rows


def name_with_row(name: str, row: Row, *, has_cells: bool) -> str:
    """Name a row's test, as in `refunds [row 7: A-1007]`. A label that its cells already show is left out."""
    if has_cells:
        name = one_line(name)
    if not row.label or (has_cells and row.label.removesuffix("…") in name):
        return f"{name} [row {row.number}]"
    return f"{name} [row {row.number}: {row.label}]"


def _naming_column(dataset: Dataset) -> str | None:
    """Return the column `id` or `name`, if each row has a value of its own there."""
    for column in _NAMING_COLUMNS:
        values = {_text(record, column) for record in dataset.records}
        if len(values) == len(dataset.records) and "" not in values:
            return column
    return None


def _digest(record: Record) -> str:
    """Return a digest that stays the same if columns are moved or blank ones are added."""
    texts = {column: _text(record, column) for column in record.values}
    cells = sorted((column, text) for column, text in texts.items() if column and text)
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()[:_DIGEST_LENGTH]


def _text(record: Record, column: str) -> str:
    return text_of(record.values.get(column)).strip()
