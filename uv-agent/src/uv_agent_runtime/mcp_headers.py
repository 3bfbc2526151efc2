"""The HTTP headers in which MCP 2026-07-28 repeats parts of a request, so that a gateway can route it."""

from __future__ import annotations

import base64
import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_NAME_PARAMETERS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_MARK = "x-mcp-header"
_MARKABLE_TYPES = ("string", "integer", "boolean")


def routing_headers(method: str, params: Mapping[str, Any], input_schema: object) -> dict[str, str]:
    """Return the headers for a request. `input_schema` is that of the tool that it calls, if it calls one."""
    headers = {"Mcp-Method": method}
    if method in _NAME_PARAMETERS:
        headers["Mcp-Name"] = _encode(params.get(_NAME_PARAMETERS[method], ""))
    for path, schema in _marked_properties(input_schema):
        value = params.get("arguments")
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, (str, int, float)):
            headers[f"Mcp-Param-{schema[_MARK]}"] = _encode(value)
    return headers


def has_valid_marks(input_schema: object) -> bool:
    """Say whether each `x-mcp-header` is a distinct header name, on a plain property of a type that may have one."""
    names = set()
    for _, schema in _marked_properties(input_schema):
        name = schema[_MARK]
        if not (isinstance(name, str) and HEADER_NAME.fullmatch(name) and schema.get("type") in _MARKABLE_TYPES):
            return False
        names.add(name.lower())
    return len(names) == _count_marks(input_schema)


def _marked_properties(schema: object, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    if not isinstance(schema, dict):
        return
    if path and _MARK in schema:
        yield path, schema
    properties = schema.get("properties")
    if isinstance(properties, dict):
        for key, inner in properties.items():
            yield from _marked_properties(inner, (*path, key))


def _count_marks(schema: object) -> int:
    if isinstance(schema, list):
        return sum(map(_count_marks, schema))
    if not isinstance(schema, dict):
        return 0
    own = int(isinstance(schema.get(_MARK), str))
    return own + sum(map(_count_marks, schema.values()))


def _encode(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    looks_encoded = text.startswith("=?base64?") and text.endswith("?=")
    if text.isascii() and text.isprintable() and text == text.strip() and not looks_encoded:
        return text
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="
