"""The `say` of what stays English whatever the app's language: exports, stored threads and what the model is told."""

from __future__ import annotations


def in_english(words: str, *values: object) -> str:
    return words.format(*values)
