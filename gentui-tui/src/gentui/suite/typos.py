"""Guesses what a mistyped name was meant to be."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

# Below this, difflib pairs words that only share a few letters, such as "prompt" and "props".
_LEAST_SIMILARITY = 0.75


def likely_meant(typed: str, names: Iterable[str]) -> str | None:
    """Return the name that `typed` is a misspelling of, or None if no name is that close."""
    close = get_close_matches(typed, names, n=1, cutoff=_LEAST_SIMILARITY)
    return close[0] if close else None
