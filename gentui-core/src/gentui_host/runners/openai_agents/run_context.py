"""Makes the run context from a thread's state, and the state from the run context."""

from __future__ import annotations

import dataclasses
import inspect
import json
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, TypeAdapter

from gentui_host.errors import HostError, describe
from gentui_host.runners.openai_agents.context_class import type_hints
from gentui_host.runners.openai_agents.json_data import as_json, fields_of


class RunContext:
    """The run context, and the state that stands for it.

    The state of an object has only the fields that were changed and that JSON can hold. So a key or a connection
    among its defaults stays out of the journal, and a default that the user edits takes effect at a reload.
    """

    def __init__(self, context_class: type | None, state: Any) -> None:
        self.state = state
        if context_class is None:
            self.value = json.loads(json.dumps(state))
            self._defaults = {}
        else:
            self.value = _make_context(context_class, state)
            self._defaults = {name: data for name, data in self._json_fields().items() if name not in state}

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
        fix = "Give each of its fields a default. If its fields have changed, start a new thread."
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
