"""Writes JSON for data that may hold anything."""

from __future__ import annotations

import dataclasses
import json
from typing import Any


def to_json(value: Any, *, bytes_as_size: bool = False) -> str:
    """Write compact JSON for data that may hold models, dates or anything else that a tool returns.

    With `bytes_as_size`, only the size of binary data is written. Every prompt repeats the images before it.
    """
    default = _size_or_json_data if bytes_as_size else _as_json_data
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=default)


def _size_or_json_data(value: Any) -> Any:
    if isinstance(value, bytes | bytearray):
        return f"[{len(value):,} bytes]"
    return _as_json_data(value)


def _as_json_data(value: Any) -> Any:
    if isinstance(value, type):
        return str(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(by_alias=True)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return str(value)
