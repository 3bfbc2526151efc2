"""Reads YAML with its places kept and its types left open: only the key says whether `no` is a word or false."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gentui.suite.model import Unquoted
from gentui_core.errors import UsageError
from gentui_core.text import one_line

MAX_FILE_MEGABYTES = 2
MAX_FILE_BYTES = MAX_FILE_MEGABYTES * 2**20
MAX_VALUES = 500_000
QUOTE_FIX = "Put the whole value in single quotes."

_ESCAPE_FIX = "In double quotes a backslash starts an escape. Use single quotes."
_LONGEST_EXCERPT = 60
_JSON_NUMBER = re.compile(r"-?(0|[1-9]\d{0,300})(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
_HASH_WORD = re.compile(r" #[^\s#]")
_CURLY_QUOTED = re.compile("[“„‘].*[”“’]", re.DOTALL)
_THOUSANDS = re.compile(r"\d,\d{3}(?!\d)")
_YES_OR_NO = {"yes": True, "on": True, "no": False, "off": False}
KEYWORDS = {"true": True, "false": False, "null": None, "~": None, **_YES_OR_NO}
"""What each of these words means if it has no quotes, in any letter case."""


def read_text(path: Path) -> str:
    """Return a suite's text, with its BOM and line ends as they are, so that it can be written back."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}", error.strerror or "", "Name a suite's YAML file.") from None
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
    return isinstance(node, ScalarNode) and node.style is None


class Document:
    """A parsed YAML file. Each method reads a node as one kind of value, or raises a UsageError that names the place.

    `what` is the name by which such an error calls the node.
    """

    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self._values_read = 0
        try:
            self._refuse_lost_text(text)
            self.root: Node | None = yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            problem = ", ".join(part for part in (error.context, error.problem) if part)
            fix = _no_break_space_fix(text, mark) or _syntax_fix(problem)
            raise self._error_at(mark, f"not valid YAML: {problem}", fix) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            fix = "Remove it, and save the file as UTF-8."
            raise UsageError(f"{path}:{line}: a control character, U+{error.character:04X}", fix=fix) from None
        except (ValueError, OverflowError):
            raise UsageError(f"{path}: a \\U escape is no character", fix=_ESCAPE_FIX) from None

    def error(self, node: Node, problem: str, fix: str = "") -> UsageError:
        return self._error_at(node.start_mark, problem, fix)

    def fields(self, node: Node, what: str, known: Iterable[str], required: Iterable[str] = ()) -> dict[str, Node]:
        """Read a mapping that may have only the `known` keys, in any letter case. They are returned in lower case."""
        known = list(known)
        if not isinstance(node, MappingNode) or not node.value:
            raise self.error(node, f"{what} must hold keys", f"Indent some of these under it: {', '.join(known)}.")
        found: dict[str, Node] = {}
        for key, value in node.value:
            name = self.text(key, "a key").lower()
            if name not in known:
                problem = f"unknown key {one_line(key.value, _LONGEST_EXCERPT)} in {what}"
                raise self.error(key, problem, _unknown_key_fix(name, known))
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
        self._count_value(node)
        if not isinstance(node, SequenceNode):
            return [node]
        if not node.value:
            raise self.error(node, f"{what} is empty", "Give it an item, or leave it out.")
        return list(node.value)

    def text(self, node: Node, what: str) -> str:
        """Read a text that is not blank."""
        self._count_value(node)
        if not isinstance(node, ScalarNode):
            raise self.error(node, f"{what} must be text", f"YAML gives brackets and colons a meaning. {QUOTE_FIX}")
        text: str = node.value
        if not text.strip():
            raise self.error(node, f"{what} is empty", "Give it a value. One that starts with # needs quotes.")
        if node.style in ("|", ">"):
            text = text.rstrip("\n")
        # JSON writes an emoji as two escapes, which PyYAML leaves apart.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

    def flag(self, node: Node) -> bool | None:
        """Read a yes or a no. Anything else gives None."""
        if not is_unquoted(node):
            return None
        return KEYWORDS.get(node.value.lower())

    def number(self, node: Node, what: str) -> float:
        """Read a finite number above 0."""
        text = self.text(node, what)
        if not re.fullmatch(r"\d+(\.\d+)?", text, re.ASCII) or not 0 < float(text) < math.inf:
            raise self.error(node, f"{what} must be a number above 0", "Write it like 30, with no unit or separator.")
        return float(text)

    def data(self, node: Node, *, to_send: bool = False) -> Any:
        """Read JSON-like data. Unless it is `to_send`, a value that can be read in two ways is left as Unquoted."""
        self._count_value(node)
        if isinstance(node, SequenceNode):
            return [self.data(item, to_send=to_send) for item in node.value]
        if isinstance(node, MappingNode):
            result: dict[str, Any] = {}
            for key, value in node.value:
                name = self.text(key, "a key")
                if name in result:
                    raise self.error(key, f"{one_line(name, _LONGEST_EXCERPT)} is given twice", "Give it once.")
                result[name] = self.data(value, to_send=to_send)
            return result
        assert isinstance(node, ScalarNode)
        if is_unquoted(node):
            return self._unquoted_value(node, to_send)
        if node.style in ("'", '"') and node.value.strip():
            return self.text(node, "a value")
        # As data, a text may be blank, and a block keeps its last line break.
        return node.value

    def _unquoted_value(self, node: Node, to_send: bool) -> Any:
        text = self.text(node, "a value")
        word = text.lower()
        if to_send and word in _YES_OR_NO:
            # A backend would take the text "no" for a yes.
            raise self.error(node, f"{text} may be a word or a boolean", "Write true or false, or put it in quotes.")
        if word in KEYWORDS:
            value = KEYWORDS[word]
        elif _JSON_NUMBER.fullmatch(text):
            value = json.loads(text)
        else:
            return text
        return value if to_send else Unquoted(text, value)

    def _count_value(self, node: Node) -> None:
        """Count a value as read, up to a limit. A few aliases can make a small file expand without end."""
        self._values_read += 1
        if self._values_read > MAX_VALUES:
            raise self.error(node, f"aliases expand to more than {MAX_VALUES:,} values", "Use fewer of them.")

    def _refuse_lost_text(self, text: str) -> None:
        """Raise UsageError for what is valid YAML, but takes away a part of what was typed."""
        tokens = list(yaml.scan(text, yaml.BaseLoader))
        aliases = {token.value for token in tokens if isinstance(token, yaml.AliasToken)}
        for token in tokens:
            is_unused_anchor = isinstance(token, yaml.AnchorToken) and token.value not in aliases
            if is_unused_anchor or isinstance(token, yaml.TagToken):
                dropped = one_line(text[token.start_mark.index : token.end_mark.index], _LONGEST_EXCERPT)
                raise self._error_at(token.start_mark, f"YAML would drop {dropped}", QUOTE_FIX)
            if isinstance(token, yaml.ScalarToken) and token.plain:
                self._refuse_misread_value(token, text)

    def _refuse_misread_value(self, token: yaml.ScalarToken, text: str) -> None:
        """Raise UsageError if a value without quotes does not start or end where its writer would think."""
        end = token.end_mark.index
        if _HASH_WORD.match(text, end):
            fix = f"{QUOTE_FIX} If it is a comment, put a space after the #."
            raise self._error_at(token.start_mark, "YAML would drop this value from the # on", fix)
        if _CURLY_QUOTED.fullmatch(token.value):
            fix = "Use straight quotes."
            raise self._error_at(token.start_mark, "curly quotes would count as part of the text", fix)
        if _THOUSANDS.match(text, end - 1):
            fix = "Put the number in quotes, or a space after the comma."
            raise self._error_at(token.start_mark, "YAML would split this number at its comma", fix)

    def _error_at(self, mark: Any, problem: str, fix: str) -> UsageError:
        return UsageError(f"{self.path}:{mark.line + 1}:{mark.column + 1}: {problem}", fix=fix)


def _unknown_key_fix(name: str, known: list[str]) -> str:
    close = get_close_matches(name, known, n=1)
    hint = f"Did you mean {close[0]}?" if close else "Check its indentation."
    return f"{hint} The keys here: {', '.join(known)}."


def _no_break_space_fix(text: str, mark: Any) -> str | None:
    """Return advice if a colon has a no-break space after it, on the line of a syntax error or the one before."""
    for number, line in enumerate(text.split("\n")):
        if number in (mark.line - 1, mark.line) and ":\u00a0" in line:
            return f"Line {number + 1} has a no-break space after a colon. Type a plain space there."
    return None


def _syntax_fix(problem: str) -> str:
    """Return advice for a syntax error. This matches PyYAML's message, since its errors have no other mark of kind."""
    if "'\\t'" in problem:
        return "Use spaces, not tabs."
    if "escape" in problem:
        return _ESCAPE_FIX
    if "another document" in problem:
        return "Remove the --- line, or make two files."
    return "Check the indentation. Put a value in single quotes if it holds a colon or starts with a symbol."
