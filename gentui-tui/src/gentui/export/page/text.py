"""Code and terminal output as runs of styled text. A text with no styles stays a string."""

from __future__ import annotations

from functools import lru_cache
from itertools import groupby
from typing import Any, TypeAlias

from gentui.reading.terminal import TextStyle, read_terminal
from gentui.reading.terminal.sequences import has_controls
from gentui.reading.terminal.style import PLAIN
from gentui_core.text import visible

Styled: TypeAlias = str | list[list[Any]]
"""A run is its text, its classes and, for terminal output, its colours."""

# The text and the background of `.output`, in the light theme and in the dark one.
_THEMES = (((0x1C, 0x23, 0x30), (0xF1, 0xF4, 0xF8)), ((0xDF, 0xE5, 0xEE), (0x1B, 0x21, 0x2D)))
_ATTRIBUTES = ("bold", "italic", "underline", "strike")
# The first that a kind of token belongs to gives its class.
_TOKEN_CLASSES = {
    "Token.Comment": "comment",
    "Token.Keyword.Constant": "number",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "number",
    "Token.Name.Function": "defined",
    "Token.Name.Class": "defined",
    "Token.Name.Tag": "defined",
    "Token.Name.Builtin": "builtin",
    "Token.Name.Exception": "builtin",
    "Token.Name.Decorator": "builtin",
    "Token.Generic.Inserted": "inserted",
    "Token.Generic.Deleted": "deleted",
    "Token.Generic.Heading": "bold",
    "Token.Generic.Subheading": "keyword",
}


def terminal_text(text: str) -> Styled:
    """Return text as a terminal would show it, in colours that can be read in both themes."""
    if not has_controls(text):
        return text
    runs: list[list[Any]] = []
    for number, row in enumerate(read_terminal(text)):
        if number:
            runs.append(["\n", ""])
        runs += [[run.text, *_look_of(run.style)] for run in row]
    return runs


def code_text(code: str, language: str) -> Styled:
    """Colour code by its syntax, if that can be done quickly and faithfully."""
    from gentui.reading.code import LONGEST_AT_ONCE, tokens_of

    code = visible(code).removesuffix("\n")
    tokens = tokens_of(code, language) if len(code) <= LONGEST_AT_ONCE else None
    if tokens is None:
        return code
    groups = groupby(tokens, lambda token: _class_of(token[0]))
    runs = [["".join(text for _, text in group), name] for name, group in groups]
    runs[-1][0] = runs[-1][0].removesuffix("\n")
    return runs


@lru_cache(1024)
def _look_of(style: TextStyle) -> tuple[Any, ...]:
    """Return the classes of a style, and its text and background colours in the light theme and then in the dark."""
    from gentui.reading.terminal.colors import readable_colors

    if style == PLAIN:
        return ("",)
    classes = [name for name in _ATTRIBUTES if getattr(style, name)]
    colors = [f"#{bytes(color).hex()}" for theme in _THEMES for color in readable_colors(style, *theme)]
    return " ".join(["inked", *classes]), colors


@lru_cache(1024)
def _class_of(kind: Any) -> str:
    return next((name for family, name in _TOKEN_CLASSES.items() if f"{kind}.".startswith(f"{family}.")), "")
