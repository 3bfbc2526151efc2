"""Reads a list or a dict as Python writes it, which some frameworks send in place of JSON. Nothing is run."""

from __future__ import annotations

import ast
import warnings
from typing import Any

from gentui_core.protocol.wire import parse_json, to_json

LONGEST_REPR = 100_000


def python_expression(text: str) -> ast.expr:
    """Parse one Python expression. Raises ValueError if `text` is none, or is longer than `LONGEST_REPR`."""
    if len(text) > LONGEST_REPR:
        raise ValueError("too long")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode="eval").body
    except (SyntaxError, MemoryError, RecursionError) as error:
        raise ValueError("not Python") from error


def python_literal(text: str) -> Any:
    """Return the JSON-like data that `text` writes in Python, or else `text`."""
    try:
        return parse_json(to_json(ast.literal_eval(python_expression(text))), text)
    except (ValueError, TypeError, MemoryError, RecursionError):
        return text
