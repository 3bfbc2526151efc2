"""Makes a thread's deps, and moves their state to and from the client."""

from __future__ import annotations

import copy
import dataclasses
import inspect
from typing import Any, get_origin

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from gentui_host.errors import HostError
from gentui_host.framework import Source


async def make_deps(source: Source, state: Any) -> Any:
    """Return a thread's deps: the module's `deps`, or else an instance of the agent's `deps_type` from the state."""
    given = getattr(source.module, "deps", None)
    if inspect.isfunction(given):
        made = given()
        return await made if inspect.isawaitable(made) else made
    if given is not None and not inspect.ismodule(given):
        return _with_own_state(given) if has_state(given) else given
    if source.agent.deps_type in (object, Any, None, type(None)):
        return None
    return _deps_from_state(source.agent.deps_type, state)


def _with_own_state(deps: Any) -> Any:
    twin = copy.copy(deps)
    twin.state = copy.deepcopy(deps.state)
    return twin


def _deps_from_state(deps_type: Any, state: Any) -> Any:
    fields = getattr(get_origin(deps_type) or deps_type, "__dataclass_fields__", {})
    is_for_state = "state" in fields and not isinstance(fields["state"].default, str)
    try:
        return _validate(deps_type, {"state": state} if is_for_state else state)
    except (ValidationError, PydanticUserError) as error:
        name = getattr(deps_type, "__name__", str(deps_type))
        fix = (
            f"Add `deps = {name}(...)` at the top level of the agent's file. "
            "To give each thread its own, write a function `deps()` that returns them."
        )
        raise HostError(f"The agent needs deps of type {name}.", _missing_values(error), fix) from error


def _missing_values(error: Exception) -> str:
    problems = error.errors() if hasattr(error, "errors") else []
    names = [".".join(map(str, problem["loc"][1:])) for problem in problems if problem["loc"][1:]]
    if not names:
        return "Gentui cannot make them from the state."
    return f"The state has no valid value for {', '.join(names)}."


def _validate(kind: Any, data: Any) -> Any:
    """Make a `kind` from data. The list around it lets a dataclass have fields that Pydantic does not know."""
    (value,) = TypeAdapter(list[kind], config={"arbitrary_types_allowed": True}).validate_python([data])
    return value


def has_state(deps: Any) -> bool:
    """Return whether the deps are like `StateDeps`. Other deps are never shown, since they often hold keys."""
    if not dataclasses.is_dataclass(deps):
        return False
    state = getattr(deps, "state", None)
    return isinstance(state, BaseModel | dict) or dataclasses.is_dataclass(state)


def load_state(deps: Any, state: Any) -> None:
    """Give the deps the request's state, if it differs from theirs. What JSON cannot hold is otherwise kept."""
    if has_state(deps) and state and state != as_data(deps.state):
        deps.state = _validate(type(deps.state), state)


def as_data(value: Any) -> Any:
    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="strings", fallback=str)
