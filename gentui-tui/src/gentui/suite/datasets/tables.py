"""Reads CSV and TSV files as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from gentui.suite.datasets.cells import Cell, TableCell, Use
from gentui.suite.datasets.dataset import MAX_ROWS, Dataset, column_key
from gentui.suite.datasets.numbers import decimal_mark
from gentui_core.errors import UsageError
from gentui_core.text import count

_SEPARATORS = ("\t", ";", ",", "|")
_NO_SEPARATOR = "\0"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\n ])"?[,;\t ]*\n', re.IGNORECASE)
_ONLY_SEPARATORS = re.compile(r"[\s,;|]*")
_BETWEEN_NAMES = re.compile(r'[,;|\t"]')
_ROWS_SAMPLED = 20


class _TableRow(NamedTuple):
    number: int
    cells: list[str]


class Table(Dataset):
    """Rows whose cells are texts under a header. A column with no name, such as pandas' index, is left out."""

    def __init__(self, source: str, separator: str, header: _TableRow, rows: list[_TableRow]) -> None:
        super().__init__(source)
        self._separator = separator
        self._first_rows = rows[:_ROWS_SAMPLED]
        self._decimal_marks: dict[str, str | None] = {}
        positions = [position for position, name in enumerate(header.cells) if name]
        keys = self.add_columns(header.number, [header.cells[position] for position in positions])
        self._refuse_misfits(header, rows)
        for number, cells in rows:
            values = [cells[position] for position in positions if position < len(cells)]
            self.add_record(number, dict(zip(keys, values, strict=False)))

    def _refuse_misfits(self, header: _TableRow, rows: list[_TableRow]) -> None:
        """Raise UsageError for a second header, or for a row whose cells a stray separator may have shifted."""
        width = len(header.cells)
        # Some programs end every row with a separator.
        all_alike = len({len(row.cells) for row in rows}) == 1
        for number, cells in rows:
            extra = cells[width:]
            if any(extra) or (extra and not all_alike):
                problem = f"it has {count(len(cells), 'cell')}, but the header has {width}"
                fix = f"Put double quotes around a cell with {self._separator!r}. The header is row {header.number}."
                raise self.error(number, problem, fix)
            if cells == header.cells:
                raise self.error(number, "it repeats the header", "Remove this row.")

    def _cell(self, value: Any, key: str, origin: str, use: Use) -> Cell:
        if key not in self._decimal_marks:
            column = (record.values.get(key, "") for record in self.records)
            self._decimal_marks[key] = decimal_mark(column, self._separator)
        return TableCell(value, origin, use, self._decimal_marks[key])

    def _missing_cell_fix(self) -> str:
        return "The row has fewer cells than the header. Look for a missing separator, or a line break with no quotes."

    def _missing_column_fix(self, name: str) -> str:
        for number, cells in self._first_rows:
            # Under a title, a whole row may have been read as one cell.
            words = _BETWEEN_NAMES.split(",".join(cells))
            if column_key(name) in map(column_key, words):
                return f"If row {number} is the header, remove the rows above it."
        return super()._missing_column_fix(name)


def read_table(text: str, source: str) -> Table:
    """Read a text whose first row names the columns. Its lines end in \\n."""
    if declared := _SEPARATOR_LINE.match(text):
        # Excel does not show this line, so it has no row number.
        text = text[declared.end() :]
        separator = declared[1]
    else:
        separator = _find_separator(text)
    rows = _rows(text, separator, source)
    header = next(rows, _TableRow(1, []))
    return Table(source, separator, header, list(islice(rows, MAX_ROWS + 1)))


def _find_separator(text: str) -> str:
    """Return the separator that splits the header and, of several, the one that splits most rows in the same way.

    If none splits the header, there is one column, and a comma in a cell is just a comma.
    """
    scores = {}
    for separator in _SEPARATORS:
        widths = _first_widths(text, separator)
        if widths and widths[0] > 1:
            scores[separator] = (widths.count(widths[0]), widths[0])
    if scores:
        return max(scores, key=scores.__getitem__)
    return _NO_SEPARATOR


def _first_widths(text: str, separator: str) -> list[int]:
    """Return how many cells each of the first rows would have, leaving out blank ones."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = (cells for cells in reader if not _ONLY_SEPARATORS.fullmatch("".join(cells)))
    widths = []
    # With the wrong separator, a quote can open a cell that never ends.
    with suppress(csv.Error):
        for cells in islice(rows, _ROWS_SAMPLED):
            widths.append(len(cells))
    return widths


def _rows(text: str, separator: str, source: str) -> Iterator[_TableRow]:
    """Yield the cells of each row that is not blank, with the number that a spreadsheet shows for it."""
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 0
    start = 0
    try:
        for number, row in enumerate(reader, 1):
            start = lines.tell()
            cells = [cell.strip() for cell in row]
            is_blank = not any(cells) or (len(cells) == 1 and _ONLY_SEPARATORS.fullmatch(cells[0]))
            if not is_blank:
                yield _TableRow(number, cells)
    except csv.Error:
        problem = "a quote is not closed, or text follows the closing quote"
        fix = 'Put double quotes around the whole cell, and double each one inside it: "a ""quoted"" word".'
        if lines.tell() - start > csv.field_size_limit():
            problem = f"a quote is not closed, or a cell is longer than {csv.field_size_limit():,} characters"
            fix = "Close the quote. For cells of that length, use JSONL."
        raise UsageError(f"{source}, row {number + 1}: {problem}", fix=fix) from None
