"""Reads YAML with its places kept and its types left open: only the key says whether `no` is a word or false."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gentui.suite.datasets.filled import FilledText, cells_in, whole_cell
from gentui.suite.model import Unquoted
from gentui.suite.spelling import KEYWORDS, YES_OR_NO, json_number
from gentui.suite.syntax import LONGEST_EXCERPT, QUOTE_FIX, parse_yaml, place_of
from gentui.suite.typos import likely_meant
from gentui_core.errors import UsageError
from gentui_core.text import one_line

MAX_FILE_MEGABYTES = 2
MAX_FILE_BYTES = MAX_FILE_MEGABYTES * 2**20
MAX_VALUES = 500_000


def read_text(path: Path) -> str:
    """Return a suite's text, with its BOM and line ends as they are, so that it can be written back."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        fix = f"Name the suites in it, as in {path}/*.yaml" if os.path.isdir(path) else "Name a suite's YAML file."
        raise UsageError(f"Cannot read {path}", error.strerror or "", fix) from None
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{path} is larger than {MAX_FILE_MEGABYTES} MB", fix="Split it into several files.")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8", fix="Save it again with the UTF-8 encoding.") from None


def line_number(node: Node) -> int:
    """Return the line on which the node starts, counted from 1."""
    line: int = node.start_mark.line + 1
    return line


def is_unquoted(node: Node) -> bool:
    """Say whether the node is a single value that is written with no quotes, and not as a block of text."""
    return isinstance(node, ScalarNode) and not node.style


class Document:
    """A parsed YAML file. Each method reads a node as one kind of value, or raises a UsageError that names the place.

    `what` is the name by which such an error calls the node. A node may have been filled from a row of `cases`.
    `key_places` has a sentence for each key that the file can hold, which says where that key belongs.
    """

    def __init__(self, text: str, path: Path, key_places: Mapping[str, str] | None = None) -> None:
        self.path = path
        self._key_places = key_places or {}
        parsed = parse_yaml(text, path)
        self.root = parsed.root
        self._values_read = 0
        self._is_counting = parsed.has_aliases

    def error(self, node: Node, problem: str, fix: str = "") -> UsageError:
        origins = "\n".join(cell.origin for cell in cells_in(node))
        return UsageError(f"{place_of(self.path, node.start_mark)}: {problem}", origins, fix)

    def refuse_cells(self, node: Node, what: str) -> None:
        """Raise UsageError if a row has filled the node. Only the suite may say what runs, and where."""
        if cells_in(node):
            raise self.error(node, f"{what} cannot come from a cell", "A cell is data. Write this in the suite itself.")

    def fields(self, node: Node, what: str, known: Iterable[str], required: Iterable[str] = ()) -> dict[str, Node]:
        """Read a mapping that may have only the `known` keys, in any letter case. They are returned in lower case."""
        known = list(known)
        self.refuse_cells(node, what)
        if not isinstance(node, MappingNode) or not node.value:
            raise self.error(node, f"{what} must hold keys", f"Indent some of these under it: {', '.join(known)}.")
        found: dict[str, Node] = {}
        for key, value in node.value:
            self.refuse_cells(key, f"a key of {what}")
            name = self.text(key, "a key").lower()
            if name not in known:
                raise self._wrong_key(key, what, known, found)
            if name in found:
                fix = "Give it once, with a list, or start a new item with -."
                raise self.error(key, f"{name} is given twice", fix)
            found[name] = value
        for name in required:
            if name not in found:
                raise self.error(node, f"{what} has no {name}", f"Add {name}:, in line with the other keys.")
        return found

    def items(self, node: Node, what: str) -> list[Node]:
        """Read a list that is not empty. One item may stand without a list around it."""
        self.count_value(node)
        if not isinstance(node, SequenceNode):
            return [node]
        if not node.value:
            raise self.error(node, f"{what} is empty", "Give it an item, or leave it out.")
        return list(node.value)

    def text(self, node: Node, what: str) -> str:
        """Read a text that is not blank."""
        self.count_value(node)
        if not isinstance(node, ScalarNode):
            fix = f"YAML gives brackets and colons a meaning. {QUOTE_FIX}"
            if cells_in(node):
                fix = "The cell holds a list or an object. Give it a text."
            raise self.error(node, f"{what} must be text", fix)
        text: str = node.value
        if not text.strip():
            fix = "Give it a value. One that starts with # needs quotes."
            if cells_in(node):
                fix = "Fill in the cell, or move the row to a test that does not use this column."
            raise self.error(node, f"{what} is empty", fix)
        if text.startswith("{{") and is_unquoted(node):
            fix = "Only a test with cases: has columns. If you mean the braces themselves, put the value in quotes."
            raise self.error(node, f"nothing fills in {one_line(text, LONGEST_EXCERPT)}", fix)
        if node.style in ("|", ">"):
            text = text.rstrip("\n")
        # JSON writes an emoji as two escapes, which PyYAML leaves apart.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

    def pattern(self, node: Node, what: str) -> str:
        """Read the text of a regular expression, in which a cell matches only itself."""
        text = self.text(node, what)
        if isinstance(node, FilledText):
            return node.as_pattern()
        return text

    def flag(self, node: Node) -> bool | None:
        """Read a yes or a no. Anything else gives None."""
        if cell := whole_cell(node):
            return cell.flag()
        if not is_unquoted(node):
            return None
        return KEYWORDS.get(node.value.lower())

    def number(self, node: Node, what: str) -> float:
        """Read a finite number above 0."""
        text = self.number_text(node, what)
        if not re.fullmatch(r"\d+(\.\d+)?", text, re.ASCII) or not 0 < float(text) < math.inf:
            raise self.error(node, f"{what} must be a number above 0", "Write it like 30, with no unit or separator.")
        return float(text)

    def number_text(self, node: Node, what: str) -> str:
        """Read a text that should be a number. A cell such as 0,05 or 1E-05 comes as plain digits and a point."""
        text = self.text(node, what)
        cell = whole_cell(node)
        number = cell.number() if cell else None
        if number is None:
            return text
        return format(Decimal(str(number)), "f")

    def data(self, node: Node, *, to_send: bool = False) -> Any:
        """Read JSON-like data. Unless it is `to_send`, a value that can be read in two ways is left as Unquoted."""
        self.count_value(node)
        if isinstance(node, SequenceNode):
            return [self.data(item, to_send=to_send) for item in node.value]
        if isinstance(node, MappingNode):
            result: dict[str, Any] = {}
            for key, value in node.value:
                name = self.text(key, "a key")
                if name in result:
                    raise self.error(key, f"{one_line(name, LONGEST_EXCERPT)} is given twice", "Give it once.")
                result[name] = self.data(value, to_send=to_send)
            return result
        assert isinstance(node, ScalarNode)
        if cell := whole_cell(node):
            return cell.to_send() if to_send else cell.to_compare()
        if is_unquoted(node):
            return self._unquoted_value(node, to_send)
        if node.style in ("'", '"') and node.value.strip():
            return self.text(node, "a value")
        # As data, a text may be blank, and a block keeps its last line break.
        return node.value

    def count_value(self, node: Node) -> None:
        """Count a value as read, up to a limit. A few aliases can make a small file expand without end."""
        if not self._is_counting:
            return
        self._values_read += 1
        if self._values_read > MAX_VALUES:
            raise self.error(node, f"aliases expand to more than {MAX_VALUES:,} values", "Use fewer of them.")

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """Read without the limit on aliases. It is for a test that was counted once, and is now read for each row."""
        was_counting = self._is_counting
        self._is_counting = False
        try:
            yield
        finally:
            self._is_counting = was_counting

    def _wrong_key(self, key: Node, what: str, known: list[str], before: dict[str, Node]) -> UsageError:
        """Return the error for a key that `what` cannot have, with its likely cause. `before` has the earlier keys."""
        name = key.value.lower()
        shown = one_line(key.value, LONGEST_EXCERPT)
        problem = f"unknown key {shown} in {what}"
        hints = []
        if name in self._key_places:
            problem = f"{shown} does not belong in {what}"
            hints.append(self._key_places[name])
        elif meant := likely_meant(name, known):
            hints.append(f"Did you mean {meant}?")
        previous = next(reversed(before), None)
        if previous is not None and is_unquoted(before[previous]) and not before[previous].value:
            hints.append(f"Check its indentation, since {previous} has nothing under it.")
        hints.append(f"The keys here are {', '.join(known)}.")
        return self.error(key, problem, " ".join(hints))

    def _unquoted_value(self, node: Node, to_send: bool) -> Any:
        text = self.text(node, "a value")
        word = text.lower()
        if to_send and word in YES_OR_NO:
            # A backend would take the text "no" for a yes.
            raise self.error(node, f"{text} may be a word or a boolean", "Write true or false, or put it in quotes.")
        if word in KEYWORDS:
            value: Any = KEYWORDS[word]
        else:
            value = json_number(text)
            if value is None:
                return text
        return value if to_send else Unquoted(text, value)
