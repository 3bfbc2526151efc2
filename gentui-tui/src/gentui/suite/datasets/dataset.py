"""The rows of a test, whatever kind of file they came from."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from typing import Any

from gentui.suite.datasets.cells import Cell, Use
from gentui.suite.typos import likely_meant
from gentui_core.errors import UsageError
from gentui_core.text import one_line

MAX_ROWS = 50_000
MAX_COLUMNS = 1_000

_LONGEST_LIST = 300


@dataclass(frozen=True)
class Record:
    """One row as it was read. Its `values` are found by `column_key`."""

    number: int
    values: dict[str, Any]


def column_key(name: str) -> str:
    """Return the form in which names of columns are compared: in any letter case, and with any spaces."""
    return unicodedata.normalize("NFC", " ".join(name.casefold().split()))


class Dataset:
    """Rows whose cells have types, as in JSON and YAML. `source` is the file, as errors name it."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.columns: dict[str, str] = {}
        """The name of each column as it was first written, by its `column_key`."""
        self.records: list[Record] = []

    def add_columns(self, number: int, names: list[str]) -> list[str]:
        """Add the columns that row `number` names, and return their keys."""
        keys: dict[str, None] = {}
        for name in names:
            key = column_key(name)
            if key in keys:
                problem = f"two columns are called {one_line(name)}"
                raise self.error(number, problem, "Rename one. Letter case and spaces do not tell columns apart.")
            keys[key] = None
            self.columns.setdefault(key, name.strip())
            if len(self.columns) > MAX_COLUMNS:
                raise self.error(number, f"more than {MAX_COLUMNS:,} columns", "Remove those that no test uses.")
        return list(keys)

    def add_record(self, number: int, values: dict[str, Any]) -> None:
        if len(self.records) == MAX_ROWS:
            raise UsageError(f"{self.source} has more than {MAX_ROWS:,} rows", fix="Split it into several files.")
        self.records.append(Record(number, values))

    def require_column(self, use: Use) -> None:
        """Raise UsageError if there is no such column."""
        if column_key(use.column) in self.columns:
            return
        title = f"{use.place}: {self.source} has no column {one_line(use.column)}"
        detail = f"Its columns: {one_line(', '.join(self.columns.values()), _LONGEST_LIST)}."
        raise UsageError(title, detail, self._missing_column_fix(use.column))

    def cell(self, record: Record, key: str, use: Use) -> Cell:
        name = one_line(self.columns[key])
        if key not in record.values:
            title = f"{self.source}, row {record.number}: there is no cell for {name}"
            raise UsageError(title, f"It is used at {use.place}.", self._missing_cell_fix())
        return self._cell(
            record.values[key], key, f"It comes from {self.source}, row {record.number}, column {name}.", use
        )

    def error(self, number: int, problem: str, fix: str) -> UsageError:
        return UsageError(f"{self.source}, row {number}: {problem}", fix=fix)

    def _cell(self, value: Any, key: str, origin: str, use: Use) -> Cell:
        return Cell(value, origin, use)

    def _missing_cell_fix(self) -> str:
        return "Add it to the row. For a blank cell, write null."

    def _missing_column_fix(self, name: str) -> str:
        if meant := likely_meant(column_key(name), self.columns):
            return f"Did you mean {{{{{one_line(self.columns[meant])}}}}}?"
        return "Add the column, or correct its name. If you mean the braces themselves, double them: '{{{{name}}}}'."
