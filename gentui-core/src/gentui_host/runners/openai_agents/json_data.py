"""Copies the user's objects as the plain data that JSON can hold."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_jsonable_python


def as_json(value: Any) -> Any:
    """Return a value as plain data. Raise TypeError or ValueError if a part of it is not data."""
    return json.loads(json.dumps(value, default=_convert, allow_nan=False))


def as_json_or_text(value: Any) -> Any:
    """Return a value as plain data, with text in place of each part that is not data."""
    return json.loads(json.dumps(value, default=_convert_or_describe))


def fields_of(value: Any) -> dict[Any, Any]:
    """Return the items of a dict, the fields of a dataclass, or the public attributes of any other object."""
    if isinstance(value, dict):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    # A tool in another thread may add an attribute meanwhile.
    attributes = dict(vars(value))
    return {name: attribute for name, attribute in attributes.items() if not name.startswith("_")}


def _convert(value: Any) -> Any:
    """Convert a value for `json.dumps`. Pydantic alone would use up a cursor, and write `***` for a secret."""
    if isinstance(value, Iterator) or hasattr(value, "get_secret_value"):
        raise TypeError(f"{type(value).__name__} is not data")
    if dataclasses.is_dataclass(value):
        return fields_of(value)
    return to_jsonable_python(value)


def _convert_or_describe(value: Any) -> Any:
    try:
        return _convert(value)
    except (TypeError, ValueError):
        return str(value)
