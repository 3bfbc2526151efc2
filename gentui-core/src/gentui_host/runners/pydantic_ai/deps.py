"""Makes a thread's deps from the agent's file and from the request's state, context and props."""

from __future__ import annotations

import copy
import inspect
from typing import Any, get_origin

from pydantic import PydanticUserError, ValidationError

from gentui_host import inputs
from gentui_host.errors import HostError
from gentui_host.events import Event
from gentui_host.framework import Request, Source
from gentui_host.runners.pydantic_ai.state import as_data, edited, has_state, place_of, validate
from gentui_host.signatures import arguments_for, field_types, named_parameters

_NO_DEPS = (object, Any, None, type(None))
_NO_STATE = "Its deps have no place for that. Give the agent `deps_type=StateDeps[YourModel]`, with those fields."
_NO_FIELD = (
    "Its deps have no field of that name. Add one, or write a function `deps({})` in the agent's file that makes them."
)


class ThreadDeps:
    """The deps of one thread: the module's `deps`, what its function `deps` returns, or else a new `deps_type`.

    A prop or an entry of the context sets the field that has its name. When one that the deps use changes, they are
    made again, and keep their state.
    """

    def __init__(self, source: Source) -> None:
        self.value: Any = None
        self.client_state = inputs.ClientState()
        self._type = source.agent.deps_type
        self._own: Any = getattr(source.module, "deps", None)
        if inspect.ismodule(self._own):
            self._own = None
        self._is_built = self._own is None and self._type not in _NO_DEPS
        self._parameters: list[str] = []
        if inspect.isfunction(self._own):
            self._parameters = named_parameters(self._own, ("state", "context", "props"))
        self._made_from: Any = None
        self._lost_state: dict[str, Any] = {}

    async def update(self, request: Request) -> None:
        """Make the deps fit the request. Raises HostError if they cannot be made."""
        if self._made_from != self._ingredients(request):
            made = await self._make(request)
            if has_state(self.value) and has_state(made):
                made.state = self.value.state
            self.value = made
            self._made_from = copy.deepcopy(self._ingredients(request))
        if has_state(self.value):
            self._edit_state(request)

    def notices(self, request: Request) -> list[Event]:
        """Return the notices for the context and the props that the deps have no place for."""
        notices = inputs.shape_notices({**request, "state": None})
        for name in ("context", "props"):
            if name not in self._parameters:
                values = _given(request)[name]
                taken = self._fields_among(values, self.value)
                lost = {key: value for key, value in values.items() if key not in taken}
                notices += inputs.keys_notice(request, name, lost, _NO_FIELD.format(name))
        return notices

    def state_notices(self, request: Request) -> list[Event]:
        """Return the notices for what the deps do not take of the state."""
        state = _given(request)["state"]
        if has_state(self.value):
            reason = f"{type(self.value.state).__name__} has no field of that name. Add one."
            lost = inputs.keys_notice(request, "state", self._lost_state, reason)
            return lost + inputs.shape_notices(request)
        if "state" in self._parameters or (self._is_built and self._holds_whole(state)):
            return []
        if not isinstance(state, dict):
            return inputs.shape_notices(request)
        taken = self._fields_among(state, self.value) if self._is_built else {}
        return inputs.keys_notice(request, "state", {key: state[key] for key in state if key not in taken}, _NO_STATE)

    def _ingredients(self, request: Request) -> dict[str, Any]:
        """Return what the deps take from the request when they are made."""
        given = _given(request)
        used = {name: given[name] for name in self._parameters}
        if self._is_built:
            used["state"] = given["state"]
        if has_state(self.value):
            used.pop("state", None)
        return {**used, "fields": self._field_values(request, self.value)}

    async def _make(self, request: Request) -> Any:
        if self._is_built:
            return self._build(request)
        deps = self._own
        if inspect.isfunction(deps):
            given = copy.deepcopy(_given(request))
            deps = deps(**arguments_for(deps, {name: given[name] for name in self._parameters}))
            if inspect.isawaitable(deps):
                deps = await deps
        elif has_state(deps):
            deps = copy.copy(deps)
            deps.state = copy.deepcopy(deps.state)
        return _with_fields(deps, self._field_values(request, deps))

    def _build(self, request: Request) -> Any:
        """Return an instance of the agent's `deps_type`."""
        data = self.value.state if has_state(self.value) else copy.deepcopy(_given(request)["state"])
        if self._has_state_field():
            data = {"state": data}
        if isinstance(data, dict):
            data = {**data, **self._field_values(request, None)}
        try:
            return validate(self._type, data)
        except (ValidationError, PydanticUserError) as error:
            name = getattr(self._type, "__name__", str(self._type))
            fix = (
                "Give those values in the state or the props, "
                f"or add `deps = {name}(...)` at the top level of the agent's file. "
                "To give each thread its own, write a function `deps()` that returns them."
            )
            raise HostError(f"The agent needs deps of type {name}.", _missing_values(error), fix) from error

    def _edit_state(self, request: Request) -> None:
        # If the edits do not fit, the next request must count as having them too.
        client_state = copy.copy(self.client_state)
        edits = client_state.take_edits(request, as_data(self.value.state))
        if edits.changed or edits.removed:
            self.value.state = edited(self.value.state, edits)
        self.client_state = client_state
        keys = as_data(self.value.state)
        self._lost_state = {key: value for key, value in edits.changed.items() if key not in keys}

    def _field_values(self, request: Request, deps: Any) -> dict[str, Any]:
        values = {}
        for name in ("context", "props"):
            if name not in self._parameters:
                values.update(self._fields_among(_given(request)[name], deps))
        return copy.deepcopy(values)

    def _fields_among(self, values: dict[str, Any], deps: Any) -> dict[str, Any]:
        """Return the values that the deps have a field for. A plain dict has one for each."""
        if not values:
            return {}
        kind = self._type if self._is_built else type(deps)
        if (get_origin(kind) or kind) is dict:
            return values
        names = {*field_types(kind), *(() if self._is_built else getattr(deps, "__dict__", ()))}
        if has_state(deps) or (self._is_built and self._has_state_field()):
            names.discard("state")
        return {name: value for name, value in values.items() if name in names}

    def _has_state_field(self) -> bool:
        fields = getattr(get_origin(self._type) or self._type, "__dataclass_fields__", {})
        return "state" in fields and not isinstance(fields["state"].default, str)

    def _holds_whole(self, state: Any) -> bool:
        """Return whether deps that are built take the state as one value, and not key by key."""
        return self._has_state_field() or not isinstance(state, dict)


def _given(request: Request) -> dict[str, Any]:
    return {
        "state": request.get("state") or {},
        "context": inputs.context_by_description(request),
        "props": inputs.props_of(request),
    }


def _with_fields(deps: Any, values: dict[str, Any]) -> Any:
    """Return a copy of the deps with these values, or the deps themselves if there are none."""
    if not values:
        return deps
    if isinstance(deps, dict):
        return {**deps, **values}
    changed = copy.copy(deps)
    types = field_types(type(deps))
    for name, value in values.items():
        try:
            # The class may be frozen.
            object.__setattr__(changed, name, validate(types.get(name, Any), value))
        except ValidationError as error:
            title = f"The value for {name} does not fit {type(deps).__name__}."
            raise HostError(title, error.errors()[0]["msg"], "Correct it in the props or the context.") from error
    return changed


def _missing_values(error: Exception) -> str:
    problems = error.errors() if hasattr(error, "errors") else []
    names = [place_of(problem) for problem in problems if place_of(problem)]
    if not names:
        return "Gentui cannot make them from the state and the props."
    return f"The state and the props have no valid value for {', '.join(names)}."
