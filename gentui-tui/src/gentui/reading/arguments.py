"""Reads a call's arguments, with their numbers and keys as they were sent."""

from __future__ import annotations

from gentui.reading.results.values import Object, parse_exactly

CODE_ARGUMENTS = {"command": "bash", "code": "python"}
"""The arguments that hold code, each with its language."""


def parse_arguments(text: str) -> Object | None:
    """Return the JSON object that `text` is, or None if it is anything else. A blank text is an empty object."""
    try:
        value = parse_exactly(text.strip() or "{}")
    except ValueError:
        return None
    return value if isinstance(value, Object) else None
