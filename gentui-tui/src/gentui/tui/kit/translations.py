"""What an app needs in order to speak another language."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

Translate = Callable[[str], str]
"""An app's `translate`, for code that draws with no app at hand."""


class Translations(Protocol):
    def of_words(self, words: str) -> str:
        """Return the translation of a label or a pattern, or else `words`."""

    def of_message(self, text: str) -> str:
        """Return a finished text with those of its sentences translated that are ours."""
