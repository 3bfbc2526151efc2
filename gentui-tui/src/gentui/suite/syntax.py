"""Parses YAML into nodes that know their places. What would lose a part of the text is an error, like bad syntax."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode

from gentui_core.errors import UsageError
from gentui_core.text import one_line

QUOTE_FIX = "Put the whole value in single quotes."
LONGEST_EXCERPT = 60

_ESCAPE_FIX = "In double quotes a backslash starts an escape. Use single quotes."
_BOM = "\ufeff"
_HASH_WORD = re.compile(r"[ \t]#[^\s#]")
_CURLY_QUOTED = re.compile("[“„‘].*[”“’]", re.DOTALL)
_THOUSANDS = re.compile(r"\d,\d{3}(?!\d)")

# libyaml builds nodes by recursion in C, where nothing stops it before the stack ends.
_MAX_DEPTH = 500
_OPENING_TOKENS = (
    yaml.BlockMappingStartToken,
    yaml.BlockSequenceStartToken,
    yaml.FlowMappingStartToken,
    yaml.FlowSequenceStartToken,
)
_CLOSING_TOKENS = (yaml.BlockEndToken, yaml.FlowMappingEndToken, yaml.FlowSequenceEndToken)
_TOKENS_WITH_TEXT = (yaml.ScalarToken, yaml.AnchorToken, yaml.AliasToken, yaml.TagToken)

# YAML would read {{column}} as a mapping. While it parses, two code points that Unicode reserves for a program's own
# use stand in for those braces, so that every line and column stays as it is. A quote between them may end
# a value, as in {a: {b: "{{"}}, so those braces are left alone.
_PLACEHOLDER = re.compile(r"""\{\{((?:[^{}\r\n"']|\b'\b)*+)\}\}""")
_MASKED_PLACEHOLDER = "\ufdd0\ufdd0\\1\ufdd1\ufdd1"
_UNMASK = str.maketrans("\ufdd0\ufdd1", "{}")
_MASK_IN_USE = re.compile(r"[\ufdd0\ufdd1]|\\(u|U0000)(?i:fdd[01])")


class Parsed(NamedTuple):
    root: Node | None
    has_aliases: bool


def parse_yaml(text: str, path: Path) -> Parsed:
    """Parse the text of the file at `path`, or raise a UsageError that names the place."""
    source = text.removeprefix(_BOM)
    masks = 0
    if "{{" in source and not _MASK_IN_USE.search(source):
        source, masks = _PLACEHOLDER.subn(_MASKED_PLACEHOLDER, source)
    parsed = _parse_with_libyaml(source, path) or _parse_with_python(source, path)
    if masks:
        for node in _all_nodes(parsed.root):
            if isinstance(node, ScalarNode):
                node.value = node.value.translate(_UNMASK)
    if text.startswith(_BOM):
        for node in _all_nodes(parsed.root):
            node.start_mark = _after_bom(node.start_mark)
            node.end_mark = _after_bom(node.end_mark)
    return parsed


def place_of(path: Path, mark: Any) -> str:
    """Write a place in a file as editors read it, as in `suite.yaml:12:5`."""
    return f"{path}:{mark.line + 1}:{mark.column + 1}"


def _parse_with_libyaml(text: str, path: Path) -> Parsed | None:
    """Parse many times faster than Python does. Returns None if libyaml is missing, or refuses the text.

    Python then has the last word: its errors say more, and it reads the pairs of escapes that JSON writes for emoji.
    """
    if not yaml.__with_libyaml__:
        return None
    try:
        return _parse(text, path, yaml.CBaseLoader)
    except (yaml.YAMLError, UnicodeError):
        return None


def _parse_with_python(text: str, path: Path) -> Parsed:
    try:
        return _parse(text, path, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = ", ".join(part for part in (error.context, error.problem) if part)
        problem = problem.replace(r"\ufdd0", "{").replace(r"\ufdd1", "}")
        fix = _no_break_space_fix(text, mark) or _syntax_fix(problem)
        raise _error(path, mark, f"not valid YAML: {problem}", fix) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        fix = "Remove it, and save the file as UTF-8."
        raise UsageError(f"{path}:{line}: a control character, U+{error.character:04X}", fix=fix) from None
    except (ValueError, OverflowError):
        raise UsageError(f"{path}: a \\U escape is no character", fix=_ESCAPE_FIX) from None


def _parse(text: str, path: Path, loader: Any) -> Parsed:
    tokens = _scan(text, path, loader)
    aliases = {token.value for token in tokens if isinstance(token, yaml.AliasToken)}
    for token in tokens:
        is_unused_anchor = isinstance(token, yaml.AnchorToken) and token.value not in aliases
        if is_unused_anchor or isinstance(token, yaml.TagToken):
            dropped = one_line(text[token.start_mark.index : token.end_mark.index], LONGEST_EXCERPT)
            raise _error(path, token.start_mark, f"YAML would drop {dropped}", QUOTE_FIX)
        if isinstance(token, yaml.ScalarToken) and token.plain:
            _refuse_misread_value(token, text, path)
    return Parsed(yaml.compose(text, loader), has_aliases=bool(aliases))


def _scan(text: str, path: Path, loader: Any) -> list[Any]:
    """Return the tokens that hold some of the text. Raises UsageError past `_MAX_DEPTH` levels."""
    tokens = []
    depth = 0
    for token in yaml.scan(text, loader):
        if isinstance(token, _OPENING_TOKENS):
            depth += 1
        elif isinstance(token, _CLOSING_TOKENS):
            depth = max(depth - 1, 0)
        elif isinstance(token, _TOKENS_WITH_TEXT):
            tokens.append(token)
        if depth > _MAX_DEPTH:
            raise _error(path, token.start_mark, "this is nested too deeply", "Check the brackets before it.")
    return tokens


def _refuse_misread_value(token: yaml.ScalarToken, text: str, path: Path) -> None:
    """Raise UsageError if a value without quotes does not start or end where its writer would think."""
    end = token.end_mark.index
    if _HASH_WORD.match(text, end):
        fix = f"{QUOTE_FIX} If it is a comment, put a space after the #."
        raise _error(path, token.start_mark, "YAML would drop this value from the # on", fix)
    if _CURLY_QUOTED.fullmatch(token.value):
        raise _error(path, token.start_mark, "curly quotes would count as part of the text", "Use straight quotes.")
    if _THOUSANDS.match(text, end - 1):
        fix = "Put the number in quotes, or a space after the comma."
        raise _error(path, token.start_mark, "YAML would split this number at its comma", fix)


def _all_nodes(root: Node | None) -> Iterator[Node]:
    """Yield each node once, however many aliases lead to it."""
    seen = set()
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node is None or node in seen:
            continue
        seen.add(node)
        yield node
        if isinstance(node, MappingNode):
            for pair in node.value:
                waiting.extend(pair)
        elif not isinstance(node, ScalarNode):
            waiting.extend(node.value)


def _after_bom(mark: Any) -> yaml.Mark:
    """Return the mark with an index that counts the BOM, as an index into the file's text must."""
    return yaml.Mark(mark.name, mark.index + len(_BOM), mark.line, mark.column, None, 0)


def _error(path: Path, mark: Any, problem: str, fix: str) -> UsageError:
    return UsageError(f"{place_of(path, mark)}: {problem.translate(_UNMASK)}", fix=fix)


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
