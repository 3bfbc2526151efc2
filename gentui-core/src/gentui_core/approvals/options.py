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
    """The two options of an object with one boolean field."""
    return [Option(True, (field,), "yes"), Option(False, (field,), "no")]


def options_of(schema: dict[str, Any] | None) -> list[Option]:
    """Every answer that is one choice. Empty if the schema needs a form."""
    if schema is None or _is_any_object(schema):
        return yes_and_no("approved")
    try:
        options = _Reader(schema).options(schema, ())
    except _TooLarge:
        return []
    return list({to_json(option.payload): option for option in options}.values())


def plainest(options: Iterable[Option], verdict: Verdict) -> Option | None:
    """The option that Approve or Reject stands for."""
    known = words.YES_WORDS if verdict == "yes" else words.NO_WORDS

    def rank(option: Option) -> int:
        word = words.normalized(option.value)
        return known.index(word) if word in known else len(known)

    return min((option for option in options if option.verdict == verdict), key=rank, default=None)


def properties_of(schema: dict[str, Any] | None) -> dict[str, Any]:
    """The fields at the top of a schema."""
    try:
        return _properties(_Reader(schema or {}).resolved(schema))
    except _TooLarge:
        return {}


class _TooLarge(Exception):
    pass


class _Reader:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._parts = 0

    def resolved(self, schema: Any) -> dict[str, Any]:
        """`schema` with its reference and its `allOf` merged in."""
        self._parts += 1
        if self._parts > _MAX_PARTS:
            raise _TooLarge
        if not isinstance(schema, dict):
            return {}
        parts = [self.resolved(part) for part in _list(schema.get("allOf"))]
        if isinstance(schema.get("$ref"), str):
            parts.append(self.resolved(self._target(schema["$ref"])))
        merged: dict[str, Any] = {}
        for part in [*parts, schema]:
            properties = _properties(merged) | _properties(part)
            required = [*_list(merged.get("required")), *_list(part.get("required"))]
            merged = merged | part | {"properties": properties, "required": required}
        return merged

    def options(self, schema: Any, path: tuple[str, ...]) -> list[Option]:
        schema = self.resolved(schema)
        if "const" in schema:
            return [_option(schema["const"], path, schema.get("title"))]
        if isinstance(schema.get("enum"), list):
            return [_option(value, path) for value in schema["enum"] if value is not None]
        if _properties(schema):
            return self._object_options(schema, path)
        if branches := _list(schema.get("oneOf") or schema.get("anyOf")):
            return [option for branch in branches for option in self.options(branch, path)]
        if _takes_boolean(schema, path):
            return [_option(True, path), _option(False, path)]
        return []

    def _object_options(self, schema: dict[str, Any], path: tuple[str, ...]) -> list[Option]:
        """The options of the one field that decides, beside any that may be left out."""
        properties = _properties(schema)
        required = list(dict.fromkeys(map(str, schema["required"])))
        if len(required) > 1:
            return []
        names = required or sorted(properties, key=lambda name: words.field_verdict(name) != "yes")
        for name in names:
            options = self.options(properties.get(name), (*path, name))
            if len(names) == 1 or any(option.verdict for option in options):
                return [_named(option, name) for option in options]
        return []

    def _target(self, reference: str) -> Any:
        target: Any = self._root
        for name in reference.split("/")[1:]:
            target = target.get(name) if isinstance(target, dict) else None
        return target if reference.startswith("#") else None


def _option(value: Any, path: tuple[str, ...], title: Any = None) -> Option:
    """A value that says one thing under a title that says the other is neither yes nor no."""
    verdicts = {_verdict(value, path), _verdict(title, path)} - {None}
    verdict = verdicts.pop() if len(verdicts) == 1 else None
    return Option(value, path, verdict, title if isinstance(title, str) else "")


def _verdict(value: Any, path: tuple[str, ...]) -> Verdict | None:
    return words.verdict_in(path[-1], value) if path else words.verdict_of(value)


def _named(option: Option, field: str) -> Option:
    """A bare `true` on a button would not say what is true."""
    if isinstance(option.value, bool) and not option.title:
        return replace(option, title=f"{field}: {option.label}")
    return option


def _takes_boolean(schema: dict[str, Any], path: tuple[str, ...]) -> bool:
    declared = schema.get("type")
    if declared is None:
        return bool(path) and words.field_verdict(path[-1]) is not None
    return declared == "boolean" or "boolean" in _list(declared)


def _is_any_object(schema: dict[str, Any]) -> bool:
    narrowed = any(schema.get(key) for key in ("properties", "enum", "$ref", "oneOf", "anyOf", "allOf"))
    needs_other_fields = any(name != "approved" for name in _list(schema.get("required")))
    return schema.get("type", "object") == "object" and not (narrowed or needs_other_fields or "const" in schema)


def _properties(schema: dict[str, Any]) -> dict[str, Any]:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
