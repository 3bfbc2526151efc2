"""Finds out which of the user's inputs a function or a class has a place for."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from typing import Any, get_origin, get_type_hints


def named_parameters(function: Any, names: Iterable[str], *, skip: int = 0) -> list[str]:
    """Return those of `names` that the function takes as keywords, after its first `skip` parameters."""
    try:
        parameters = list(inspect.signature(function).parameters.values())[skip:]
    except (TypeError, ValueError):
        return []
    keywords = [each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    return [name for name in names if name in keywords]


def arguments_for(function: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values to call the function with. An empty one does not replace its parameter's default."""
    parameters = inspect.signature(function).parameters if values else {}
    required = [name for name in values if parameters[name].default is inspect.Parameter.empty]
    return {name: value for name, value in values.items() if value or name in required}


def field_types(kind: Any) -> dict[str, Any]:
    """Return the annotated fields of a dataclass, a Pydantic model, a TypedDict or a plain class."""
    kind = get_origin(kind) or kind
    if hasattr(kind, "model_fields"):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    try:
        return get_type_hints(kind)
    except (NameError, TypeError):
        # An annotation may name what is imported only for type checkers.
        bases = getattr(kind, "__mro__", ())
        return {name: Any for base in bases for name in inspect.get_annotations(base)}
