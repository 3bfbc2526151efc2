"""Finds the class of the run context in the user's annotations."""

from __future__ import annotations

import typing
from collections.abc import Mapping
from typing import Any

from agents import RunContextWrapper

_STANDARD_MODULES = ("builtins", "types", "typing")


def find_context_class(team: list[Any]) -> type | None:
    """Return the class that `Agent[...]` or a `RunContextWrapper[...]` names, or None if a dict will do."""
    annotations = [agent.__orig_class__ for agent in team if hasattr(agent, "__orig_class__")]
    for agent in team:
        for function in _functions_of(agent):
            annotations.extend(hint for hint in type_hints(function).values() if _is_context_wrapper(hint))
    for annotation in annotations:
        context_class = _user_class_in(_first_argument(annotation))
        if context_class is not None:
            return context_class
    return None


def type_hints(subject: Any) -> dict[str, Any]:
    """Return the annotations of a function or a class, or none if they cannot be evaluated."""
    try:
        return typing.get_type_hints(subject)
    except (NameError, TypeError):
        return {}


def _functions_of(agent: Any) -> list[Any]:
    """Return the user's functions to which the SDK may give the context."""
    candidates = [agent.instructions]
    for tool in agent.tools:
        candidates.append(getattr(tool, "__wrapped__", None))
    for guardrail in (*agent.input_guardrails, *agent.output_guardrails):
        candidates.append(guardrail.guardrail_function)
    return [candidate for candidate in candidates if callable(candidate)]


def _is_context_wrapper(hint: Any) -> bool:
    origin = typing.get_origin(hint)
    return isinstance(origin, type) and issubclass(origin, RunContextWrapper)


def _user_class_in(hint: Any) -> type | None:
    """Return `Context` for `Context[T]`, `Context` or `Context | None`. Return None for a mapping."""
    for candidate in (typing.get_origin(hint), hint, _first_argument(hint)):
        if not isinstance(candidate, type):
            continue
        if issubclass(candidate, Mapping):
            return None
        if candidate.__module__ not in _STANDARD_MODULES:
            return candidate
    return None


def _first_argument(hint: Any) -> Any:
    arguments = typing.get_args(hint)
    return arguments[0] if arguments else None
