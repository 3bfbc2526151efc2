"""The fields of a form, read from a JSON Schema."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from gentui_core.contract import as_text

Kind = Literal["text", "number", "integer", "boolean", "choice", "choices", "json"]

ABSENT = object()
"""The value of an optional field that was left empty."""
MAX_FIELDS = 50
"""An object with more fields than this is written as JSON."""

_KIND_OF_TYPE: dict[str, Kind] = {"string": "text", "number": "number", "integer": "integer", "boolean": "boolean"}
_INTEGER = re.compile(r"[+-]?\d{1,300}")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


class FieldOption(NamedTuple):
    label: str
    value: Any


@dataclass
class Field:
    """One thing that a form asks for. The kind `choice` takes one of `options`, and `choices` takes any of them."""

    key: str | None
    """None if the answer is this one value, and not an object."""
    label: str
    kind: Kind
    required: bool
    schema: dict[str, Any]
    options: list[FieldOption] = field(default_factory=list)

    def read(self, entered: Any) -> Any:
        """Turn what was entered into the field's value, or ABSENT. Raises ValueError with what is wrong.

        What is entered is text, or else the indexes of the options that are on.
        """
        if self.kind == "boolean":
            return bool(entered)
        if not entered and not self.required:
            return ABSENT
        if self.kind == "choice":
            return self._read_choice(entered)
        if self.kind == "choices":
            return self._read_choices(entered)
        if not entered:
            raise ValueError("required")
        if self.kind == "json":
            return read_json(entered)
        if self.kind == "text":
            return self._read_text(entered)
        return self._read_number(entered.strip())

    def _read_choice(self, indexes: list[int]) -> Any:
        if not indexes:
            raise ValueError("choose one")
        return self.options[indexes[0]].value

    def _read_choices(self, indexes: list[int]) -> list[Any]:
        self._check_range(len(indexes), "minItems", "maxItems", wording="choose {}")
        return [self.options[index].value for index in sorted(indexes)]

    def _read_text(self, text: str) -> str:
        self._check_range(len(text), "minLength", "maxLength", wording="{} characters")
        try:
            matches = re.search(self.schema.get("pattern", ""), text)
        except (re.error, TypeError):
            # A pattern in another dialect is the backend's to check.
            return text
        if not matches:
            raise ValueError(f"must match {self.schema['pattern']}")
        return text

    def _read_number(self, text: str) -> float:
        is_whole = _INTEGER.fullmatch(text) is not None
        if self.kind == "integer" and not is_whole:
            raise ValueError("a whole number, like 3")
        if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
            raise ValueError("a number, like 2.5")
        number = int(text) if is_whole else float(text)
        self._check_range(number, "minimum", "maximum", wording="{}")
        if number <= self._limit("exclusiveMinimum", default=-math.inf):
            raise ValueError(f"more than {self.schema['exclusiveMinimum']}")
        if number >= self._limit("exclusiveMaximum", default=math.inf):
            raise ValueError(f"less than {self.schema['exclusiveMaximum']}")
        return number

    def _check_range(self, value: float, lowest_key: str, highest_key: str, wording: str) -> None:
        """Raise ValueError if `value` is outside the limits under two keys of the schema."""
        if value < self._limit(lowest_key, default=-math.inf):
            raise ValueError(wording.format(f"at least {self.schema[lowest_key]}"))
        if value > self._limit(highest_key, default=math.inf):
            raise ValueError(wording.format(f"at most {self.schema[highest_key]}"))

    def _limit(self, key: str, default: float) -> float:
        limit = self.schema.get(key)
        if isinstance(limit, int | float) and not isinstance(limit, bool):
            return limit
        return default


def read_json(text: str) -> Any:
    """Parse what the user typed as strict JSON. Raises ValueError with what is wrong."""

    def refuse_constant(name: str) -> None:
        raise ValueError(f"JSON has no {name}")

    try:
        return json.loads(text, parse_constant=refuse_constant)
    except json.JSONDecodeError as error:
        if text.strip().isalpha():
            raise ValueError("in JSON, a word needs double quotes around it") from None
        raise ValueError(f"not JSON: {error.msg} at line {error.lineno}, column {error.colno}") from None


def fields_of(root: dict[str, Any]) -> list[Field]:
    """Make a field for each property of a schema. Any other schema is one field that has no key."""
    schema = _resolve(root, root)
    properties = schema.get("properties")
    if not isinstance(properties, dict) or len(properties) > MAX_FIELDS:
        return [_make_field(None, schema, root, required=True)]
    required = schema.get("required")
    if not isinstance(required, list):
        required = []
    return [
        _make_field(key, _resolve(inner, root), root, required=key in required) for key, inner in properties.items()
    ]


def payload_of(values: dict[str | None, Any]) -> Any:
    """Make an answer from the values of fields, by key. A field that has no key is the whole answer."""
    if None in values:
        return values[None]
    return values


def _make_field(key: str | None, schema: dict[str, Any], root: dict[str, Any], *, required: bool) -> Field:
    label = as_text(schema.get("title")) or key or "Answer"
    options = _options_of(schema)
    if options:
        return Field(key, label, "choice", required, schema, options)
    declared = _declared_type(schema)
    if declared == "array":
        options = _options_of(_resolve(schema.get("items"), root))
        if options:
            return Field(key, label, "choices", required, schema, options)
    return Field(key, label, _KIND_OF_TYPE.get(declared, "json"), required, schema)


def _declared_type(schema: dict[str, Any]) -> str:
    """The type that a schema names or, of several, the first that is not null."""
    declared = schema.get("type", "")
    names = declared if isinstance(declared, list) else [declared]
    for name in names:
        if name != "null":
            return str(name)
    return ""


def _options_of(schema: dict[str, Any]) -> list[FieldOption]:
    """The values of an enum, or of a union of constants. Any other schema has none."""
    if isinstance(schema.get("enum"), list):
        return [FieldOption(as_text(value) or json.dumps(value), value) for value in schema["enum"]]
    branches = schema.get("oneOf") or schema.get("anyOf")
    if not isinstance(branches, list):
        return []
    options = []
    for branch in branches:
        if not isinstance(branch, dict) or "const" not in branch:
            return []
        value = branch["const"]
        options.append(FieldOption(as_text(branch.get("title", value)), value))
    return options


def _resolve(schema: Any, root: dict[str, Any]) -> dict[str, Any]:
    """Merge into a schema what it refers to.

    Pydantic writes an enum as a reference, and an optional value as a union with null.
    """
    if not isinstance(schema, dict):
        return {}
    schema = {**_optional_branch(schema), **schema}
    return {**_referenced(schema, root), **schema}


def _optional_branch(schema: dict[str, Any]) -> dict[str, Any]:
    """The one branch of a union that is not null. It is empty if there is no such union."""
    branches = schema.get("anyOf")
    if not isinstance(branches, list):
        return {}
    not_null = [branch for branch in branches if isinstance(branch, dict) and branch.get("type") != "null"]
    return not_null[0] if len(not_null) == 1 else {}


def _referenced(schema: dict[str, Any], root: dict[str, Any]) -> dict[str, Any]:
    """The schema that a reference such as `#/$defs/Size` names. It is empty if there is none."""
    reference = str(schema.get("$ref", ""))
    section, _, name = reference.removeprefix("#/").partition("/")
    definitions = root.get(section)
    if not isinstance(definitions, dict):
        return {}
    target = definitions.get(name)
    return target if isinstance(target, dict) else {}
