"""Moves the `state` of the deps to and from the client."""

from __future__ import annotations

import dataclasses
from collections import deque
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from gentui_host.errors import HostError
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.inputs import StateEdits
from gentui_host.recent import MAX_THREADS


class StatesFromTools:
    """The states that an agent's tools have sent as events of their own. The user never gave those."""

    def __init__(self) -> None:
        self._snapshots: deque[Any] = deque(maxlen=MAX_THREADS)
        self._has_sent_a_delta = False

    def note(self, event: Event) -> None:
        if event["type"] == "STATE_SNAPSHOT":
            self._snapshots.append(as_data(event["snapshot"]))
        elif event["type"] == "STATE_DELTA":
            self._has_sent_a_delta = True

    def may_explain(self, request: Request) -> bool:
        """Return whether the request's state may be one of them."""
        if len(request["messages"]) == 1:
            return False
        return self._has_sent_a_delta or request.get("state") in self._snapshots


def has_state(deps: Any) -> bool:
    """Return whether the deps are like `StateDeps`. Other deps are never shown, since they often hold keys."""
    if not dataclasses.is_dataclass(deps):
        return False
    state = getattr(deps, "state", None)
    return isinstance(state, BaseModel | dict) or dataclasses.is_dataclass(state)


def edited(state: Any, edits: StateEdits) -> Any:
    """Return a new state with the edits. Its other fields keep their objects, which JSON may not be able to hold."""
    kept = {name: value for name, value in _fields_of(state).items() if name not in edits.removed}
    try:
        return validate(type(state), {**kept, **edits.changed})
    except ValidationError as error:
        problems = [f"{place_of(problem)}: {problem['msg']}" for problem in error.errors()]
        title = f"The state does not fit {type(state).__name__}."
        raise HostError(title, "\n".join(problems), "Correct the state, and try again.") from error


def validate(kind: Any, data: Any) -> Any:
    """Make a `kind` from data. The list around it lets a dataclass have fields that Pydantic does not know."""
    (value,) = TypeAdapter(list[kind], config={"arbitrary_types_allowed": True}).validate_python([data])
    return value


def place_of(problem: Any) -> str:
    """Return the path of the field that a problem of `validate` is about."""
    return ".".join(map(str, problem["loc"][1:]))


def as_data(value: Any) -> Any:
    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="strings", fallback=str)


def _fields_of(state: Any) -> dict[str, Any]:
    """Return the state's values, by the names that the client sees."""
    if isinstance(state, dict):
        return state
    if isinstance(state, BaseModel):
        aliases = {name: field.alias for name, field in type(state).model_fields.items()}
        return {aliases.get(name) or name: value for name, value in state}
    return {field.name: getattr(state, field.name) for field in dataclasses.fields(state)}
