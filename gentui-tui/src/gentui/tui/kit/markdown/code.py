"""Syntax highlighting in the theme's colours."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pygments.token import Token
from rich.segment import Segment
from rich.style import Style

from gentui.reading.code import LONGEST_AT_ONCE, tokens_of
from gentui.tui.kit.draw.ink import BOLD, ITALIC, Ink
from gentui.tui.kit.draw.lines import TAB_SIZE, Line, split_rows, wrap
from gentui_core.text import visible

_FEWEST_GROUP_LINES = 40
_MOST_GROUP_LINES = 160


def code_lines(code: str, language: str, width: int, ink: Ink, *, strict: bool = False) -> list[Line]:
    """Draw anyone's code as a shaded block."""
    if len(code) > LONGEST_AT_ONCE:
        language = ""
    lines: list[Line] = []
    for group in groups(visible(code, strict=strict)):
        lines += group_lines(group, language, width, ink)
    return lines


def groups(code: str) -> Iterator[str]:
    """Split code into groups of lines that are highlighted apart, so that a growing block costs only its last one.

    Where a group ends depends only on the text before, and is at the start of a top-level paragraph if there is one.
    """
    rows = code.split("\n")
    start = 0
    for index in range(_FEWEST_GROUP_LINES, len(rows)):
        size = index - start
        if size < _FEWEST_GROUP_LINES:
            continue
        starts_paragraph = rows[index - 1] == "" and rows[index][:1].strip() != ""
        if starts_paragraph or size >= _MOST_GROUP_LINES:
            yield "\n".join(rows[start:index])
            start = index
    yield "\n".join(rows[start:])


def group_lines(code: str, language: str, width: int, ink: Ink) -> list[Line]:
    """Draw one group of code that is already safe, with a shaded cell to spare at each side."""
    code = code.expandtabs(TAB_SIZE)
    # Highlighting adds a line break, and so an empty last row.
    row_count = code.count("\n") + 1
    rows = split_rows(_highlight(code, language, ink))[:row_count]
    edge = Segment(" ", ink.block)
    margin = len(edge.text)
    lines = []
    for row in rows:
        for line in wrap(row, width - 2, keep_spaces=True):
            lines.append(Line((edge, *line.segments), line.glue, margin, ink.block))
    return lines


def _highlight(code: str, language: str, ink: Ink) -> list[Segment]:
    """Colour code by its syntax, or only shade it if that cannot be done quickly and faithfully."""
    tokens = tokens_of(code, language)
    if tokens is None:
        return [Segment(code, ink.block)]
    return list(Segment.simplify([Segment(text, _token_style(kind, ink)) for kind, text in tokens]))


@lru_cache(1024)
def _token_style(kind: Any, ink: Ink) -> Style:
    """Return the style of the first family that a kind of token belongs to."""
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
    for family, style in styles:
        if kind in family:
            return ink.block + style
    return ink.block
