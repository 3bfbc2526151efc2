"""Makes the run context from a thread's state and props, and the state from the run context."""

from __future__ import annotations

import copy
import dataclasses
import inspect
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, TypeAdapter

from gentui_host import inputs
from gentui_host.errors import HostError, describe
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.runners.openai_agents.context_class import type_hints
from gentui_host.runners.openai_agents.json_data import as_json, fields_of


class RunContext:
    """The run context, and the state that stands for it.

    The state of an object has only the fields that were changed and that JSON can hold. So a key or a connection
    among its defaults stays out of the journal, and a default that the user edits takes effect at a reload.
    The props count as defaults, so they stay out of the state too.
    """

    def __init__(self, context_class: type | None) -> None:
        self.value: Any = {} if context_class is None else None
        self.state: dict[str, Any] = {}
        self._class = context_class
        self._props: dict[str, Any] = {}
        self._defaults: dict[str, Any] = {}

    def take(self, request: Request) -> None:
        """Take a request's state and props. If the context cannot be made of them, raise HostError and change nothing.

        An edit makes an object anew, so that its class checks the values. A dict keeps what JSON cannot hold.
        """
        state = request.get("state")
        # A request that is written by hand has an empty state only because the field is required.
        if not isinstance(state, dict) or not (state or request.get("protocolVersion")):
            state = self.state
        props = {name: data for name, data in inputs.props_of(request).items() if self._has_field(name)}
        given = {**props, **state}
        edits = inputs.state_edits(given, {**self._props, **self.state})
        if self._class is None:
            self.value.update(copy.deepcopy(edits.changed))
            for name in edits.removed:
                self.value.pop(name, None)
        elif self.value is None or edits.changed or edits.removed:
            self.value = _make_context(self._class, copy.deepcopy(given))
        self.state = state
        self._props = props
        self._defaults = {name: data for name, data in self._json_fields().items() if name not in state}

    def notices(self, request: Request) -> list[Event]:
        """Name the props and the keys of the state that are not in the context."""
        props = inputs.props_of(request)
        unknown_props = {name: data for name, data in props.items() if not self._has_field(name)}
        hidden_props = {name: data for name, data in self._props.items() if self.state.get(name, data) != data}
        no_field = f"The run context, a {type(self.value).__name__}, has no such field. Add one to the class."
        in_state = "The run context has the state's value of that name. Remove it from the state."
        found = inputs.shape_notices(request)
        found += inputs.keys_notice(request, "props", unknown_props, no_field)
        found += inputs.keys_notice(request, "props", hidden_props, in_state)
        # Any other object takes an unknown key as an attribute.
        if isinstance(self.value, BaseModel):
            unknown_keys = {name: data for name, data in self.state.items() if not self._has_field(name)}
            found += inputs.keys_notice(request, "state", unknown_keys, no_field)
        return found

    def update_state(self) -> bool:
        """Bring `state` up to date, and return whether it has changed."""
        if not _has_fields(self.value):
            return False
        before = self.state
        fields = self._json_fields()
        # A field that has once changed stays in the state.
        self._defaults = {name: data for name, data in self._defaults.items() if fields.get(name) == data}
        self.state = {name: data for name, data in fields.items() if name not in self._defaults}
        return bool(self.state != before)

    def _has_field(self, name: str) -> bool:
        if self._class is None:
            return True
        if issubclass(self._class, BaseModel):
            fields = self._class.model_fields
            is_alias = any(field.alias == name for field in fields.values())
            return name in fields or is_alias or self._class.model_config.get("extra") == "allow"
        return name in type_hints(self._class) or name in inspect.signature(self._class).parameters

    def _json_fields(self) -> dict[str, Any]:
        fields = {}
        for name, value in fields_of(self.value).items():
            with suppress(TypeError, ValueError, RuntimeError):
                fields[str(name)] = as_json(value)
        return fields


def _has_fields(value: Any) -> bool:
    return isinstance(value, dict) or hasattr(value, "__dict__") or dataclasses.is_dataclass(value)


def _make_context(context_class: type, state: dict[str, Any]) -> Any:
    try:
        if issubclass(context_class, BaseModel):
            return context_class.model_validate(state, by_name=True)
        return _make_plain_object(context_class, state)
    except Exception as error:
        title = f"Gentui cannot make the agent's context, a {context_class.__name__}"
        fix = "Give each of its fields a default, or a value of its type in the state or the props."
        raise HostError(title, describe(error), fix) from error


def _make_plain_object(context_class: type, state: dict[str, Any]) -> Any:
    """Give the constructor the fields that it takes, and set the others afterwards."""
    hints = type_hints(context_class)
    parameters = inspect.signature(context_class).parameters
    arguments = {}
    attributes = {}
    for name, data in state.items():
        value = TypeAdapter(hints.get(name, Any)).validate_python(data)
        if name in parameters:
            arguments[name] = value
        else:
            attributes[name] = value
    context = context_class(**arguments)
    for name, value in attributes.items():
        setattr(context, name, value)
    return context
