"""Sorts a request's props and context into a graph's configuration, runtime context and input."""

from __future__ import annotations

from typing import Any

from ag_ui.core import Context
from ag_ui_langgraph.utils import camel_to_snake

from gentui_host import inputs
from gentui_host.errors import HostError
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.runners.langgraph.inputs import ADAPTER_KEY, editable_keys, input_keys
from gentui_host.signatures import field_types

_OWN_NAMES = ("thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map")
_NAME_IS_TAKEN = "LangGraph uses that name in its configuration. Give the prop another."
_NO_FIELD = "The graph's `context_schema` has no field of that name. Add one."
_NO_PLACE = (
    "Give the graph's `context_schema` a field of that name, "
    f'or give its state the key "{ADAPTER_KEY}" and read `state["{ADAPTER_KEY}"]["context"]`.'
)


class Settings:
    """Each prop is in `configurable`, and in the runtime context and the input if those have its name.

    The props `configurable` and `context` hold values for that one place.
    """

    def __init__(self, graph: Any, request: Request) -> None:
        self._graph = graph
        self._request = request
        self._props = inputs.props_of(request)
        self._for_context = self._take_object("context")
        for_configurable = self._take_object("configurable")
        self._configurable = {**self._props, **for_configurable}
        self._fields = field_types(graph.context_schema) if graph.context_schema else {}

    def config(self) -> dict[str, Any]:
        values = {name: value for name, value in self._configurable.items() if not _is_taken(name)}
        return {"configurable": {**values, "thread_id": self._request["threadId"]}}

    def runtime_context(self) -> Any:
        schema = self._graph.context_schema
        values = {**self._props, **self._for_context}
        if schema is None:
            return values or None
        if self._fields:
            values = {**inputs.context_by_description(self._request), **values}
            values = {name: value for name, value in values.items() if name in self._fields}
        try:
            return schema(**values)
        except (TypeError, ValueError) as error:
            fix = "Give its fields defaults, or send them as props."
            raise HostError(f"The graph needs a {schema.__name__} as its context.", str(error), fix) from error

    def graph_input(self) -> dict[str, Any]:
        """Return the props that the graph's input has a key for. The adapter gives it those too, in snake case."""
        keys = set(input_keys(self._graph)) & set(editable_keys(self._graph))
        values = {camel_to_snake(name): value for name, value in self._props.items()}
        return {name: value for name, value in values.items() if name in keys}

    def adapter_state(self, stored_values: Any) -> dict[str, Any]:
        """Return the state's key in which the adapter puts the context, which it does only when a turn begins."""
        if ADAPTER_KEY not in self._graph.channels:
            return {}
        context = [Context(**entry) for entry in inputs.context_of(self._request)]
        return {ADAPTER_KEY: {**stored_values.get(ADAPTER_KEY, {}), "context": context}}

    def notices(self) -> list[Event]:
        request = self._request
        taken = {name: value for name, value in self._configurable.items() if _is_taken(name)}
        notices = inputs.keys_notice(request, "props", self._without_fields(taken), _NAME_IS_TAKEN)
        if self._fields:
            notices += inputs.keys_notice(request, "props", self._without_fields(self._for_context), _NO_FIELD)
        if ADAPTER_KEY not in input_keys(self._graph):
            context = inputs.context_by_description(request)
            notices += inputs.keys_notice(request, "context", self._without_fields(context), _NO_PLACE)
        return notices

    def _take_object(self, name: str) -> dict[str, Any]:
        if not isinstance(self._props.get(name), dict):
            return {}
        return dict(self._props.pop(name))

    def _without_fields(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name not in self._fields}


def _is_taken(name: str) -> bool:
    return name in _OWN_NAMES or name.startswith("__")
