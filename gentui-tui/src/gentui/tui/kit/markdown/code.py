"""Syntax highlighting in the theme's colours."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token
from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.ink import BOLD, ITALIC, Ink
from gentui.tui.kit.draw.lines import Line, split_rows, wrap
from gentui_core.text import visible

_GROUP_LINES = (40, 160)
# Some lexers take time that grows with the square of a line's length.
_LONGEST_LINE = 2000
# Highlighting more than this in one go would be felt at the keyboard.
_LONGEST_AT_ONCE = 40_000


def code_lines(code: str, language: str, width: int, ink: Ink, *, strict: bool = False) -> list[Line]:
    """Anyone's code as a shaded block."""
    language = language if len(code) <= _LONGEST_AT_ONCE else ""
    return [line for group in groups(visible(code, strict=strict)) for line in group_lines(group, language, width, ink)]


def groups(code: str) -> Iterator[str]:
    """Pieces that are highlighted apart, so that a growing block costs only its last one.

    Where a piece ends depends only on the text before, and is at the start of a top-level paragraph if there is one.
    """
    rows = code.split("\n")
    start = 0
    for index in range(_GROUP_LINES[0], len(rows)):
        size = index - start
        if size >= _GROUP_LINES[1] or (size >= _GROUP_LINES[0] and not rows[index - 1] and rows[index][:1].strip()):
            yield "\n".join(rows[start:index])
            start = index
    yield "\n".join(rows[start:])


def group_lines(code: str, language: str, width: int, ink: Ink) -> list[Line]:
    code, lexer = code.expandtabs(4), lexer_for(language.lower())
    segments = [Segment(code, ink.block)]
    if lexer is not None and max(map(len, code.split("\n"))) <= _LONGEST_LINE:
        tokens = [Segment(text, _style(kind, ink)) for _, kind, text in lexer.get_tokens_unprocessed(code + "\n")]
        # What is shown must be the code itself, whatever a lexer makes of it.
        if "".join([token.text for token in tokens]) == code + "\n":
            segments = list(Segment.simplify(tokens))
    edge = Segment(" ", ink.block)
    return [
        Line((edge, *line.segments), line.glue, 1, ink.block)
        for row in split_rows(segments)[: code.count("\n") + 1]
        for line in wrap(row, width - 2, keep_spaces=True)
    ]


@lru_cache(64)
def lexer_for(language: str) -> Lexer | None:
    # Asking Pygments for a name that it lacks makes it scan every installed package.
    return get_lexer_by_name(language) if language in _languages() else None


@cache
def _languages() -> frozenset[str]:
    return frozenset(alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases)


@lru_cache(1024)
def _style(kind: Any, ink: Ink) -> Style:
    styles = (
        (Token.Comment, ink.muted + ITALIC),
        (Token.Keyword.Constant, ink.warning),
        (Token.Keyword, ink.secondary),
        (Token.Operator.Word, ink.secondary),
        (Token.String, ink.success),
        (Token.Number, ink.warning),
        (Token.Name.Function, ink.primary),
        (Token.Name.Class, ink.primary + BOLD),
        (Token.Name.Tag, ink.primary),
        (Token.Name.Builtin, ink.accent),
        (Token.Name.Exception, ink.accent),
        (Token.Name.Decorator, ink.accent),
        (Token.Name.Variable, ink.accent),
        (Token.Generic.Inserted, ink.success),
        (Token.Generic.Deleted, ink.error),
        (Token.Generic.Heading, BOLD),
        (Token.Generic.Subheading, ink.secondary),
    )
    return ink.block + next((style for family, style in styles if kind in family), None)
