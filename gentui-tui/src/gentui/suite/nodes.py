"""YAML with its places kept and its types left open: only the key says whether `no` is a word or false."""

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

MAX_FILE_BYTES = 2 * 2**20
MAX_VALUES = 500_000
QUOTE_FIX = "Put the whole value in single quotes."

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,300})(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
_HASH_WORD = re.compile(r" #[^\s#]")
_THOUSANDS = re.compile(r"\d,\d{3}(?!\d)")
_JSON_WORDS = {"true": True, "false": False, "null": None, "~": None}
_YES_OR_NO = {"yes": True, "on": True, "no": False, "off": False}


def read_text(path: Path) -> str:
    """With its BOM and line ends as they are, so that it can be written back."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise UsageError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB", fix="Split it into several files.")
        return data.decode("utf-8")
    except OSError as error:
        raise UsageError(f"Cannot read {path}", error.strerror or "", "Name a suite's YAML file.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8", fix="Save it again with the UTF-8 encoding.") from None


class Document:
    """Each method reads a node as one kind of value, or raises a UsageError that names the place."""

    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self._values = 0
        try:
            self._refuse_lost_text(text)
            self.root: Node | None = yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            problem = ", ".join(filter(None, (error.context, error.problem)))
            raise self._error_at(mark, f"not valid YAML: {problem}", _syntax_fix(problem)) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            fix = "Remove it, and save the file as UTF-8."
            raise UsageError(f"{path}:{line}: a control character, U+{error.character:04X}", fix=fix) from None
        except (ValueError, OverflowError):
            raise UsageError(f"{path}: a \\U escape is no character", fix=_syntax_fix("escape")) from None

    def error(self, node: Node, problem: str, fix: str = "") -> UsageError:
        return self._error_at(node.start_mark, problem, fix)

    def fields(self, node: Node, what: str, known: Iterable[str], required: Iterable[str] = ()) -> dict[str, Node]:
        known = list(known)
        if not isinstance(node, MappingNode) or not node.value:
            raise self.error(node, f"{what} must hold keys", f"Indent some of these under it: {', '.join(known)}.")
        found: dict[str, Node] = {}
        for key, value in node.value:
            name = self.text(key, "a key").lower()
            if name not in known:
                close = get_close_matches(name, known, n=1)
                hint = f"Did you mean {close[0]}? " if close else "Check its indentation. "
                raise self.error(
                    key, f"unknown key {one_line(key.value, 60)} in {what}", f"{hint}The keys here: {', '.join(known)}."
                )
            if name in found:
                raise self.error(
                    key, f"{name} is given twice", "Give it once, with a list, or start a new item with -."
                )
            found[name] = value
        if missing := [name for name in required if name not in found]:
            raise self.error(node, f"{what} has no {missing[0]}", f"Add {missing[0]}:, in line with the other keys.")
        return found

    def items(self, node: Node, what: str) -> list[Node]:
        """One item may stand without a list around it."""
        self._count(node)
        if not isinstance(node, SequenceNode):
            return [node]
        if not node.value:
            raise self.error(node, f"{what} is empty", "Give it an item, or leave it out.")
        return list(node.value)

    def text(self, node: Node, what: str) -> str:
        self._count(node)
        if not isinstance(node, ScalarNode):
            raise self.error(node, f"{what} must be text", f"YAML gives brackets and colons a meaning. {QUOTE_FIX}")
        if not node.value.strip():
            raise self.error(node, f"{what} is empty", "Give it a value. One that starts with # needs quotes.")
        text: str = node.value.rstrip("\n") if node.style in ("|", ">") else node.value
        # JSON writes an emoji as two escapes, which PyYAML leaves apart.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

    def flag(self, node: Node) -> bool | None:
        """None if it is not a yes or a no."""
        plain = isinstance(node, ScalarNode) and node.style is None
        return (_JSON_WORDS | _YES_OR_NO).get(node.value.lower()) if plain else None

    def number(self, node: Node, what: str) -> float:
        text = self.text(node, what)
        if not re.fullmatch(r"\d+(\.\d+)?", text, re.ASCII) or not 0 < float(text) < math.inf:
            raise self.error(node, f"{what} must be a number above 0", "Write it like 30, with no unit or separator.")
        return float(text)

    def data(self, node: Node, *, to_send: bool = False) -> Any:
        """JSON-like data. Unless it is `to_send`, a value that can be read in two ways is left as Unquoted."""
        self._count(node)
        if isinstance(node, SequenceNode):
            return [self.data(item, to_send=to_send) for item in node.value]
        if isinstance(node, MappingNode):
            result: dict[str, Any] = {}
            for key, value in node.value:
                if (name := self.text(key, "a key")) in result:
                    raise self.error(key, f"{one_line(name, 60)} is given twice", "Give it once.")
                result[name] = self.data(value, to_send=to_send)
            return result
        assert isinstance(node, ScalarNode)
        if node.style is not None:
            return self.text(node, "a value") if node.value.strip() and node.style in "'\"" else node.value
        text = self.text(node, "a value")
        if text.lower() in _YES_OR_NO and to_send:
            # A backend would take the text "no" for a yes.
            raise self.error(node, f"{text} may be a word or a boolean", "Write true or false, or put it in quotes.")
        words = _JSON_WORDS | _YES_OR_NO
        if text.lower() not in words and not _NUMBER.fullmatch(text):
            return text
        value = words[text.lower()] if text.lower() in words else json.loads(text)
        return value if to_send else Unquoted(text, value)

    def _count(self, node: Node) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise self.error(node, f"aliases expand to more than {MAX_VALUES:,} values", "Use fewer of them.")

    def _refuse_lost_text(self, text: str) -> None:
        """These are valid YAML, but take away a part of what was typed."""
        tokens = list(yaml.scan(text, yaml.BaseLoader))
        aliases = {token.value for token in tokens if isinstance(token, yaml.AliasToken)}
        for token in tokens:
            mark, end = token.start_mark, token.end_mark.index
            if isinstance(token, yaml.TagToken) or (isinstance(token, yaml.AnchorToken) and token.value not in aliases):
                raise self._error_at(mark, f"YAML would drop {one_line(text[mark.index : end], 60)}", QUOTE_FIX)
            if not isinstance(token, yaml.ScalarToken) or not token.plain:
                continue
            if _HASH_WORD.match(text, end):
                fix = f"{QUOTE_FIX} If it is a comment, put a space after the #."
                raise self._error_at(mark, "YAML would drop this value from the # on", fix)
            if re.fullmatch("[“„‘].*[”“’]", token.value, re.DOTALL):
                raise self._error_at(mark, "curly quotes would count as part of the text", "Use straight quotes.")
            if _THOUSANDS.match(text, end - 1):
                fix = "Put the number in quotes, or a space after the comma."
                raise self._error_at(mark, "YAML would split this number at its comma", fix)

    def _error_at(self, mark: Any, problem: str, fix: str) -> UsageError:
        return UsageError(f"{self.path}:{mark.line + 1}:{mark.column + 1}: {problem}", fix=fix)


def _syntax_fix(problem: str) -> str:
    if "'\\t'" in problem:
        return "Use spaces, not tabs."
    if "escape" in problem:
        return "In double quotes a backslash starts an escape. Use single quotes."
    if "another document" in problem:
        return "Remove the --- line, or make two files."
    return "Check the indentation. Put a value in single quotes if it holds a colon or starts with a symbol."
