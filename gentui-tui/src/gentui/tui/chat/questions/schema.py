"""The fields of a form, read from a JSON Schema."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from gentui_core.contract import as_text

Kind = Literal["text", "number", "integer", "boolean", "choice", "choices", "json"]
ABSENT = object()
MAX_FIELDS = 50


@dataclass
class Field:
    key: str | None
    """None if the answer is this one value, and not an object."""
    label: str
    kind: Kind
    required: bool
    schema: dict[str, Any]
    options: list[tuple[str, Any]] = field(default_factory=list)

    def read(self, entered: Any) -> Any:
        """The value for what was entered, or ABSENT. Raises ValueError with what is wrong."""
        if self.kind == "boolean":
            return bool(entered)
        if entered is None or entered == "" or (entered == [] and not self.required):
            if self.required:
                raise ValueError("choose one" if self.kind == "choice" else "required")
            return ABSENT
        if self.kind == "choice":
            return self.options[entered][1]
        if self.kind == "choices":
            self._bound(len(entered), "minItems", "maxItems", "choose {}")
            return [self.options[index][1] for index in sorted(entered)]
        if self.kind == "json":
            return read_json(entered)
        return self._text(entered) if self.kind == "text" else self._number(entered.strip())

    def _text(self, text: str) -> str:
        self._bound(len(text), "minLength", "maxLength", "{} characters")
        try:
            matches = re.search(self.schema.get("pattern", ""), text)
        except (re.error, TypeError):
            # A pattern in another dialect is the backend's to check.
            return text
        if not matches:
            raise ValueError(f"must match {self.schema['pattern']}")
        return text

    def _number(self, text: str) -> float:
        whole = re.fullmatch(r"[+-]?\d{1,300}", text)
        if not whole and self.kind == "integer":
            raise ValueError("a whole number, like 3")
        if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text) or not math.isfinite(float(text)):
            raise ValueError("a number, like 2.5")
        number = int(text) if whole else float(text)
        self._bound(number, "minimum", "maximum", "{}")
        if number <= self._limit("exclusiveMinimum", -math.inf):
            raise ValueError(f"more than {self.schema['exclusiveMinimum']}")
        if number >= self._limit("exclusiveMaximum", math.inf):
            raise ValueError(f"less than {self.schema['exclusiveMaximum']}")
        return number

    def _bound(self, value: float, low: str, high: str, wording: str) -> None:
        if value < self._limit(low, -math.inf):
            raise ValueError(wording.format(f"at least {self.schema[low]}"))
        if value > self._limit(high, math.inf):
            raise ValueError(wording.format(f"at most {self.schema[high]}"))

    def _limit(self, key: str, otherwise: float) -> float:
        limit = self.schema.get(key)
        return limit if isinstance(limit, int | float) and not isinstance(limit, bool) else otherwise


def read_json(text: str) -> Any:
    def refuse(name: str) -> None:
        raise ValueError(f"JSON has no {name}")

    try:
        return json.loads(text, parse_constant=refuse)
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON: {error.msg} at line {error.lineno}, column {error.colno}") from None


def fields_of(root: dict[str, Any]) -> list[Field]:
    schema = _resolved(root, root)
    properties, required = schema.get("properties"), schema.get("required")
    if not isinstance(properties, dict) or len(properties) > MAX_FIELDS:
        return [_field(None, schema, True, root)]
    required = required if isinstance(required, list) else []
    return [_field(key, _resolved(inner, root), key in required, root) for key, inner in properties.items()]


def _field(key: str | None, schema: dict[str, Any], required: bool, root: dict[str, Any]) -> Field:
    label, declared = as_text(schema.get("title")) or key or "Answer", schema.get("type")
    if isinstance(declared, list):
        declared = next((name for name in declared if name != "null"), None)
    if options := _options(schema):
        return Field(key, label, "choice", required, schema, options)
    if declared == "array" and (options := _options(_resolved(schema.get("items"), root))):
        return Field(key, label, "choices", required, schema, options)
    kinds: dict[str, Kind] = {"string": "text", "number": "number", "integer": "integer", "boolean": "boolean"}
    return Field(key, label, kinds.get(str(declared), "json"), required, schema)


def _options(schema: dict[str, Any]) -> list[tuple[str, Any]]:
    if isinstance(schema.get("enum"), list):
        return [(as_text(value) or json.dumps(value), value) for value in schema["enum"]]
    branches = schema.get("oneOf") or schema.get("anyOf")
    if isinstance(branches, list) and all(isinstance(branch, dict) and "const" in branch for branch in branches):
        return [(as_text(branch.get("title", branch["const"])), branch["const"]) for branch in branches]
    return []


def _resolved(schema: Any, root: dict[str, Any]) -> dict[str, Any]:
    """Pydantic writes an enum as a reference, and an optional value as a union with null."""
    if not isinstance(schema, dict):
        return {}
    branches = schema.get("anyOf")
    if isinstance(branches, list):
        real = [branch for branch in branches if isinstance(branch, dict) and branch.get("type") != "null"]
        schema = {**real[0], **schema} if len(real) == 1 else schema
    section, _, name = str(schema.get("$ref", "")).removeprefix("#/").partition("/")
    target = root[section].get(name) if isinstance(root.get(section), dict) else None
    return {**target, **schema} if isinstance(target, dict) else schema
