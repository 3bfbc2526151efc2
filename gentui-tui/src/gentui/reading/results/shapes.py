"""Says what a value is, and finds the table in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from gentui.reading.results.values import Field, Key, Object, Value, size_of
from gentui.reading.results.writing import key_text, text_of

Count = Callable[[int, str, str], str]
"""Writes a number into the singular or the plural phrase, as an app's `count` does in its language."""

MOST_COLUMNS = 40
_KEYS_NAMED = 8
_LONGEST_KEY = 40
_LONGEST_SUMMARY = 80


class ResultTable(NamedTuple):
    columns: list[Key]
    rows: list[dict[Key, Value]]
    """A row lacks the keys that its object lacked, since a missing key is not a null."""
    items: list[Value]
    """The whole list."""
    name: Key | None = None
    """The key that the list is under, if it is inside an object."""
    beside: tuple[Field, ...] = ()
    """That object's other fields. Whoever shows the table must show these too."""


def count_in_english(number: int, one: str, many: str) -> str:
    return (one if number == 1 else many).format(f"{number:,}")


def summary_of(value: Value, count: Count = count_in_english) -> str:
    """Say what a value is, as in "3 items: title, score" and "2 keys: query, results"."""
    if isinstance(value, str):
        if "\n" in value.strip("\n"):
            return count(value.strip("\n").count("\n") + 1, "{} line", "{} lines")
        return count(len(value), "{} character", "{} characters")
    if not size_of(value):
        return text_of(value, _LONGEST_SUMMARY)
    keys = _first_keys(value if isinstance(value, list) else [value])
    names = [key_text(key, _LONGEST_KEY) for key in keys]
    if len(names) > _KEYS_NAMED:
        names[_KEYS_NAMED:] = ["…"]
    size = size_text(value, count)
    return f"{size}: {', '.join(names)}" if names else size


def size_text(value: Value, count: Count = count_in_english) -> str:
    """Say how large an object or a list is, as in "3 items"."""
    if not isinstance(value, Object):
        return count(size_of(value), "{} item", "{} items")
    size = count(size_of(value), "{} key", "{} keys")
    return f"{key_text(value.name, _LONGEST_KEY)}, {size}" if value.name else size


def table_of(value: Value, most_rows: int | None = None) -> ResultTable | None:
    """Return the table of a list of flat objects, or of the only such list among an object's fields.

    With `most_rows`, the items after that many are not looked at.
    """
    if not isinstance(value, Object):
        return _table_of_list(value, most_rows)
    found = enumerate(_table_of_list(part, most_rows) for _, part in value.fields)
    tables = [(index, table) for index, table in found if table is not None]
    if len(tables) != 1:
        return None
    index, table = tables[0]
    beside = (*value.fields[:index], *value.fields[index + 1 :])
    return table._replace(name=value.fields[index][0], beside=beside)


def _first_keys(items: Iterable[Value]) -> list[Key]:
    """Return the keys of some objects, up to one more than a summary names. No keys if any item is not an object."""
    keys: dict[Key, None] = {}
    for item in items:
        if not isinstance(item, Object):
            return []
        for key, _ in item.fields:
            if len(keys) > _KEYS_NAMED:
                break
            keys[key] = None
    return list(keys)


def _table_of_list(value: Value, most_rows: int | None) -> ResultTable | None:
    if not isinstance(value, list):
        return None
    columns: dict[Key, Value] = {}
    rows = []
    for item in value[:most_rows]:
        if not isinstance(item, Object):
            return None
        row = dict(item.fields)
        columns.update(row)
        has_a_key_twice = len(row) != len(item.fields)
        if has_a_key_twice or len(columns) > MOST_COLUMNS or not _is_flat(row.values()):
            return None
        rows.append(row)
    return ResultTable(list(columns), rows, value) if columns else None


def _is_flat(cells: Iterable[Value]) -> bool:
    """Whether each cell is a single value, or a list of single values such as tags."""
    for cell in cells:
        if isinstance(cell, Object) and cell.fields:
            return False
        if isinstance(cell, list) and any(map(size_of, cell)):
            return False
    return True
