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
# Some lexers take time that grows with the square of a line's length.
_LONGEST_LINE = 2000
_LONGEST_CODE = 40_000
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
    code = visible(code).removesuffix("\n")
    lexer = _lexer_for(language.lower())
    if lexer is None or len(code) > _LONGEST_CODE or max(map(len, code.split("\n"))) > _LONGEST_LINE:
        return code
    tokens = [(_class_of(kind), text) for _, kind, text in lexer.get_tokens_unprocessed(f"{code}\n")]
    runs = [["".join(text for _, text in group), name] for name, group in groupby(tokens, lambda token: token[0])]
    if "".join(text for text, _ in runs) != f"{code}\n":
        return code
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


@lru_cache(64)
def _lexer_for(language: str) -> Any:
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    # Asking Pygments for a name that it lacks makes it load the plugins of every installed package.
    is_known = any(language in aliases for _, aliases, _, _ in get_all_lexers(plugins=False))
    return get_lexer_by_name(language) if is_known else None


@lru_cache(1024)
def _class_of(kind: Any) -> str:
    return next((name for family, name in _TOKEN_CLASSES.items() if f"{kind}.".startswith(f"{family}.")), "")
