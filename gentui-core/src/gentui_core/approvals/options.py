"""Reads from a JSON Schema the few answers that it allows, and which of them are yes and no."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from gentui_core.approvals import words
from gentui_core.approvals.words import Verdict
from gentui_core.protocol.wire import to_json

# References may loop or multiply, so the reading of one schema gives up after this many parts.
_MAX_PARTS = 200


@dataclass(frozen=True)
class Option:
    """One whole answer: `value`, inside the fields of `path`."""

    value: Any
    path: tuple[str, ...] = ()
    verdict: Verdict | None = None
    title: str = ""

    @property
    def label(self) -> str:
        if self.title:
            return self.title
        if isinstance(self.value, str) and self.value.strip():
            return self.value
        return to_json(self.value)

    @property
    def payload(self) -> Any:
        payload = self.value
        for name in reversed(self.path):
            payload = {name: payload}
        return payload

    def matches(self, payload: Any) -> bool:
        """Whether `payload` gives this answer, whatever else it holds."""
        for name in self.path:
            if not isinstance(payload, dict) or name not in payload:
                return False
            payload = payload[name]
        return type(payload) is type(self.value) and payload == self.value


def yes_and_no(field: str) -> list[Option]:
    """Return the two options of an object with one boolean field."""
    return [Option(True, (field,), "yes"), Option(False, (field,), "no")]


def options_of(schema: dict[str, Any] | None) -> list[Option]:
    """Return every answer that is one choice. Empty if the schema needs a form."""
    if schema is None or _is_any_object(schema):
        return yes_and_no("approved")
    try:
        options = _SchemaReader(schema).options(schema, ())
    except _TooLarge:
        return []
    distinct = {to_json(option.payload): option for option in options}
    return list(distinct.values())


def plainest(options: Iterable[Option], verdict: Verdict) -> Option | None:
    """Return the option that Approve or Reject stands for."""
    known = words.YES_WORDS if verdict == "yes" else words.NO_WORDS

    def rank(option: Option) -> int:
        word = words.normalized(option.value)
        return known.index(word) if word in known else len(known)

    candidates = [option for option in options if option.verdict == verdict]
    return min(candidates, key=rank, default=None)


def properties_of(schema: dict[str, Any] | None) -> dict[str, Any]:
    """Return the fields at the top of a schema."""
    try:
        return _properties(_SchemaReader(schema or {}).resolved(schema))
    except _TooLarge:
        return {}


class _TooLarge(Exception):
    """A schema has more than `_MAX_PARTS` parts."""


class _SchemaReader:
    """Reads the parts of one schema, and counts them. Raises _TooLarge."""

    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._parts = 0

    def resolved(self, schema: Any) -> dict[str, Any]:
        """Return `schema` with its reference and its `allOf` merged in."""
        self._parts += 1
        if self._parts > _MAX_PARTS:
            raise _TooLarge
        if not isinstance(schema, dict):
            return {}
        parts = [self.resolved(part) for part in _list(schema.get("allOf"))]
        if isinstance(schema.get("$ref"), str):
            parts.append(self.resolved(_referenced(self._root, schema["$ref"])))
        merged: dict[str, Any] = {}
        for part in [*parts, schema]:
            properties = _properties(merged) | _properties(part)
            required = [*_list(merged.get("required")), *_list(part.get("required"))]
            merged = merged | part | {"properties": properties, "required": required}
        return merged

    def options(self, schema: Any, path: tuple[str, ...]) -> list[Option]:
        """Return the options of the part `schema`, which describes the field at `path`."""
        schema = self.resolved(schema)
        if "const" in schema:
            return [_option(schema["const"], path, schema.get("title"))]
        if isinstance(schema.get("enum"), list):
            return [_option(value, path) for value in schema["enum"] if value is not None]
        if _properties(schema):
            return self._object_options(schema, path)
        if branches := _list(schema.get("oneOf") or schema.get("anyOf")):
            options = []
            for branch in branches:
                options += self.options(branch, path)
            return options
        if _takes_boolean(schema, path):
            return [_option(True, path), _option(False, path)]
        return []

    def _object_options(self, schema: dict[str, Any], path: tuple[str, ...]) -> list[Option]:
        """Return the options of the one field that decides, beside any that may be left out."""
        properties = _properties(schema)
        required = list(dict.fromkeys(map(str, schema["required"])))
        if len(required) > 1:
            return []
        names = required or _approval_fields_first(properties)
        for name in names:
            options = self.options(properties.get(name), (*path, name))
            if len(names) == 1 or any(option.verdict for option in options):
                return [_with_field_title(option, name) for option in options]
        return []


def _referenced(root: dict[str, Any], reference: str) -> Any:
    """Return the part of `root` that a local `$ref` such as `#/$defs/Choice` points to, or None."""
    if not reference.startswith("#"):
        return None
    target: Any = root
    for name in reference.split("/")[1:]:
        if not isinstance(target, dict):
            return None
        target = target.get(name)
    return target


def _approval_fields_first(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: 0 if words.field_verdict(name) == "yes" else 1)


def _option(value: Any, path: tuple[str, ...], title: Any = None) -> Option:
    """Make the option for one value. If it says one thing and its title the other, it is neither yes nor no."""
    verdicts = {_verdict(value, path), _verdict(title, path)} - {None}
    verdict = verdicts.pop() if len(verdicts) == 1 else None
    return Option(value, path, verdict, title if isinstance(title, str) else "")


def _verdict(value: Any, path: tuple[str, ...]) -> Verdict | None:
    if path:
        return words.verdict_in(path[-1], value)
    return words.verdict_of(value)


def _with_field_title(option: Option, field: str) -> Option:
    """Title a boolean option with its field's name. A bare `true` on a button would not say what is true."""
    if isinstance(option.value, bool) and not option.title:
        return replace(option, title=f"{field}: {option.label}")
    return option


def _takes_boolean(schema: dict[str, Any], path: tuple[str, ...]) -> bool:
    """Whether a field allows a boolean. One with no type does if its name is a word such as `approved`."""
    declared = schema.get("type")
    if declared is None:
        return bool(path) and words.field_verdict(path[-1]) is not None
    return declared == "boolean" or "boolean" in _list(declared)


def _is_any_object(schema: dict[str, Any]) -> bool:
    """Whether a schema asks for an object and says nothing that `{"approved": true}` would break."""
    if schema.get("type", "object") != "object" or "const" in schema:
        return False
    if any(schema.get(key) for key in ("properties", "enum", "$ref", "oneOf", "anyOf", "allOf")):
        return False
    return all(name == "approved" for name in _list(schema.get("required")))


def _properties(schema: dict[str, Any]) -> dict[str, Any]:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
