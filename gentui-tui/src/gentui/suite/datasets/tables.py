"""Reads CSV and TSV files as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from gentui.suite.datasets.dataset import Table
from gentui_core.errors import UsageError
from gentui_core.text import count

_SEPARATORS = ("\t", ";", ",", "|")
_NO_SEPARATOR = "\0"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\n ])"?[,;\t ]*\n', re.IGNORECASE)
_ONLY_SEPARATORS = re.compile(r"[\s,;|]*")
_ROWS_SAMPLED = 20


def read_table(text: str, source: str) -> Table:
    """Read a text whose first row names the columns. Its lines end in \\n."""
    if declared := _SEPARATOR_LINE.match(text):
        # Excel does not show this line, so it has no row number.
        text = text[declared.end() :]
        separator = declared[1]
    else:
        separator = _find_separator(text)
    table = Table(source, separator)
    rows = _rows(text, separator, source)
    header_number, header = next(rows, (1, []))
    # A column with no name, such as the index that pandas writes, cannot be used and is left out.
    positions = [position for position, name in enumerate(header) if name]
    keys = table.add_columns(header_number, [header[position] for position in positions])
    for number, cells in rows:
        if any(cells[len(header) :]):
            problem = f"it has {count(len(cells), 'cell')}, but the header has {len(header)}"
            fix = f"Put double quotes around a cell that holds {separator!r}. The header is row {header_number}."
            raise table.error(number, problem, fix)
        if cells == header:
            raise table.error(number, "it repeats the header", "Remove this row.")
        values = {key: cells[position] for key, position in zip(keys, positions, strict=True) if position < len(cells)}
        table.add_record(number, values)
    return table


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


def _rows(text: str, separator: str, source: str) -> Iterator[tuple[int, list[str]]]:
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
                yield number, cells
    except csv.Error:
        problem = "a quote is not closed, or text follows the closing quote"
        fix = 'Put double quotes around the whole cell, and double each one inside it: "a ""quoted"" word".'
        if lines.tell() - start > csv.field_size_limit():
            problem = f"a quote is not closed, or a cell is longer than {csv.field_size_limit():,} characters"
            fix = "Close the quote. For cells of that length, use JSONL."
        raise UsageError(f"{source}, row {number + 1}: {problem}", fix=fix) from None
