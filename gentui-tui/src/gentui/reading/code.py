"""Splits code into the tokens of its language, for a highlighter to colour."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name

# Some lexers take time that grows with the square of a line's length.
_LONGEST_LINE = 2000
# Highlighting more than this in one go would be felt at the keyboard.
LONGEST_AT_ONCE = 40_000


def tokens_of(code: str, language: str) -> list[tuple[Any, str]] | None:
    """Return the kind and the text of each token, or None if that cannot be done quickly and faithfully.

    The tokens end in a line break that `code` does not have, since lexers need one.
    """
    lexer = lexer_for(language.lower())
    if lexer is None or max(map(len, code.split("\n"))) > _LONGEST_LINE:
        return None
    source = code + "\n"
    tokens = [(kind, text) for _, kind, text in lexer.get_tokens_unprocessed(source)]
    # What is shown must be the code itself, whatever a lexer makes of it.
    return tokens if "".join([text for _, text in tokens]) == source else None


@lru_cache(64)
def lexer_for(language: str) -> Lexer | None:
    """Return the lexer for a language's name in lower case, or None if Pygments has none."""
    # Asking Pygments for a name that it lacks makes it scan every installed package.
    if language not in _known_languages():
        return None
    return get_lexer_by_name(language)


@cache
def _known_languages() -> frozenset[str]:
    names: set[str] = set()
    for _name, aliases, _file_patterns, _mime_types in get_all_lexers(plugins=False):
        names.update(aliases)
    return frozenset(names)
