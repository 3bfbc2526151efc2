"""The JSON Schema of a `json` check. Nothing that it refers to is ever fetched."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from yaml import MappingNode, Node, ScalarNode

from gentui.inputs import json_or_file
from gentui.paths import user_path
from gentui.suite.checks.errors import CheckError
from gentui.suite.datasets.filled import cells_in
from gentui.suite.datasets.schemas import with_cells_as_values
from gentui.suite.model import Unquoted
from gentui.suite.nodes import Document
from gentui.suite.typos import likely_meant
from gentui_core.errors import UsageError
from gentui_core.protocol.wire import parse_json, to_json

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_SHAPE_KEYS = ("properties", "required", "items")
_NOTES = ("title", "description", "default", "examples", "deprecated", "definitions", "discriminator", "nullable")
_COMPANIONS = ("then", "else", "minContains", "maxContains", "additionalItems", "readOnly", "writeOnly")


@dataclass(frozen=True)
class Schema:
    validator: Validator

    def mismatch(self, answer: Any) -> str | None:
        from jsonschema.exceptions import best_match
        from referencing.exceptions import Unresolvable

        try:
            error = best_match(self.validator.iter_errors(answer))
        except Unresolvable as unresolvable:
            raise CheckError(f"the schema refers to {unresolvable.ref}, which is not in it") from None
        except RecursionError:
            raise CheckError("the schema refers to itself without end") from None
        return None if error is None else f"{error.json_path}: {error.message}"


def read_schema(doc: Document, node: Node) -> Schema | None:
    """Return the schema that a `json` check holds, or None if it holds values."""
    if not isinstance(node, MappingNode) or any(cells_in(key) for key, _ in node.value):
        return None
    entries = {doc.text(key, "a key"): value for key, value in node.value}
    if list(entries) == ["schema"]:
        node = entries["schema"]
    elif not _looks_like_a_schema(entries):
        return None
    try:
        schema = _read_file(doc, node) if isinstance(node, ScalarNode) else _read_inline(doc, node)
        return Schema(_validator_for(to_json(schema)))
    except _SchemaProblem as problem:
        raise doc.error(node, *problem.args) from None


class _SchemaProblem(Exception):
    """Its arguments are the problem and the fix."""


def _looks_like_a_schema(entries: dict[str, Node]) -> bool:
    """Say whether these keys are a schema's. A value may well have a `type`, so that alone does not tell."""
    if "$schema" in entries:
        return True
    if "type" not in entries or cells_in(entries["type"]):
        return False
    is_container = entries["type"].value in ("object", "array")
    return is_container and (len(entries) == 1 or any(key in entries for key in _SHAPE_KEYS))


def _read_inline(doc: Document, node: Node) -> Any:
    return _with_types(doc.data(with_cells_as_values(doc, node)))


def _read_file(doc: Document, node: Node) -> Any:
    doc.refuse_cells(node, "a schema")
    typed = doc.text(node, "schema").removeprefix("@")
    try:
        return json_or_file(f"@{doc.path.parent / user_path(typed)}", "The schema")
    except UsageError as error:
        raise _SchemaProblem(error.title, f"{error.detail}\n{error.fix}".strip()) from None


def _with_types(data: Any, key: str = "") -> Any:
    """Give each unquoted value its type. `yes` and `no` are words, as is a `null` that names a type."""
    if isinstance(data, dict):
        return {name: _with_types(value, name) for name, value in data.items()}
    if isinstance(data, list):
        return [_with_types(item, key) for item in data]
    if not isinstance(data, Unquoted):
        return data
    is_word = data.text.lower() in ("yes", "no", "on", "off") or key in ("type", "pattern", "required")
    return data.text if is_word else data.value


@lru_cache(maxsize=64)
def _validator_for(schema_json: str) -> Validator:
    """Check a schema, and return its validator. That is slow, and every row of a dataset repeats its schema."""
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    schema = parse_json(schema_json)
    if not isinstance(schema, dict) or not schema or not isinstance(schema.get("$schema", ""), str):
        raise _SchemaProblem("a schema must hold keywords", "Write it like {type: object, required: [name]}.")
    validator_class = validators.validator_for(schema, default=Draft202012Validator)
    try:
        validator_class.check_schema(schema)
    except SchemaError as error:
        raise _SchemaProblem(f"not a JSON Schema: {error.json_path}: {error.message}", "") from None
    known = [*validator_class.VALIDATORS, *_NOTES, *_COMPANIONS]
    for keyword in _keywords(schema):
        if keyword not in known and not keyword.startswith(("$", "x-", "content", "exclusive")):
            meant = likely_meant(keyword, known)
            fix = f"Did you mean {meant}?" if meant else "List the answer's keys under properties."
            raise _SchemaProblem(f"{keyword} is not a JSON Schema keyword, so it would not be checked", fix)
    exact_class = validators.extend(validator_class, {"multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
    formats = validator_class.FORMAT_CHECKER
    validator: Validator = exact_class(_with_implied_type(schema), registry=Registry(), format_checker=formats)
    return validator


def _with_implied_type(schema: dict[str, Any]) -> dict[str, Any]:
    """Add the type that a schema's keys imply. Without one, `required` would accept null, a list or a text."""
    if "type" in schema:
        return schema
    if "required" in schema or "properties" in schema:
        return {**schema, "type": "object"}
    if "items" in schema:
        return {**schema, "type": "array"}
    return schema


def _multiple_of(validator: Validator, step: float, value: Any, schema: Any) -> Iterator[ValidationError]:
    """Check `multipleOf` on the numbers as they are written. As floats, 19.99 is no multiple of 0.01."""
    from jsonschema import ValidationError

    if not validator.is_type(value, "number"):
        return
    is_finite = isinstance(value, int) or math.isfinite(value)
    if not is_finite or Fraction(repr(value)) % Fraction(repr(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _keywords(schema: Any) -> Iterator[str]:
    """Yield the keywords of a schema and of the schemas inside it."""
    from referencing.jsonschema import DRAFT202012

    if isinstance(schema, dict):
        yield from schema
        for inner in DRAFT202012.subresources_of(schema):
            yield from _keywords(inner)
