"""Makes a graph's input from a request."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, get_origin

from ag_ui.core import RunAgentInput
from pydantic_core import to_json

from gentui_host.errors import HostError
from gentui_host.framework import Request
from gentui_host.inputs import as_plain_text
from gentui_host.runners.langgraph.files import to_langchain
from gentui_host.runners.langgraph.messages import whole_conversation
from gentui_host.runners.langgraph.nodes import is_agent

ADAPTER_KEY = "ag-ui"
_NOT_STATE = ("messages", "structured_response", "tools", ADAPTER_KEY, "copilotkit")
_TEXT_KEYS = ("input", "user_input", "question", "query", "prompt", "message", "request", "task", "topic", "text")


def is_function(graph: Any) -> bool:
    """Return whether the graph is an `@entrypoint`, which has one argument and no state."""
    return not hasattr(graph, "builder")


def input_keys(graph: Any) -> list[str]:
    if is_function(graph):
        return []
    return [key for key in graph.builder.schemas[graph.builder.input_schema] if key in graph.channels]


def state_keys(graph: Any) -> list[str]:
    if is_function(graph):
        return []
    keys = graph.output_channels if is_agent(graph) else graph.stream_channels_list
    return [key for key in keys if key in graph.channels and key not in _NOT_STATE]


def editable_keys(graph: Any) -> list[str]:
    """Return the keys that a request's state can set. An agent may take some that it does not show."""
    return [key for key in (*state_keys(graph), *input_keys(graph)) if key not in _NOT_STATE]


def takes_messages(graph: Any) -> bool:
    if is_function(graph):
        return (get_origin(graph.InputType) or graph.InputType) is list
    return "messages" in input_keys(graph)


def argument_for(function: Any, request: Request, *, is_known: bool) -> Any:
    """Return the one argument of an `@entrypoint`, going by its annotation."""
    if takes_messages(function):
        (node,) = function.nodes.values()
        remembers = is_known and "previous" in getattr(node.bound, "func_accepts", ())
        messages = whole_conversation(request)[-1:] if remembers else whole_conversation(request)
        return to_langchain(RunAgentInput.model_validate({**request, "messages": messages}))
    text = as_plain_text(request["messages"][-1])
    if function.InputType is str:
        return text
    return json_object(text) or text


def fields_from_text(graph: Any, text: str) -> dict[str, Any]:
    """Return the input of a graph without messages. The adapter would run it with none."""
    keys = input_keys(graph)
    given = json_object(text)
    if given and given.keys() <= set(keys):
        return given
    texts = [key for key in keys if graph.channels[key].ValueType in (str, str | None)]
    usual = [key for key in _TEXT_KEYS if key in texts]
    if given is None and (usual or len(texts) == 1):
        return {(usual or texts)[0]: text}
    fix = f"Send a JSON object with any of these keys: {', '.join(keys)}."
    raise HostError('This graph has no "messages", and your message does not fit its input.', fix=fix)


def json_object(text: str) -> dict[str, Any] | None:
    with suppress(ValueError):
        value = json.loads(text)
        if isinstance(value, dict):
            return value
    return None


def as_data(value: Any) -> Any:
    return json.loads(to_json(value, fallback=repr, bytes_mode="base64", inf_nan_mode="strings"))
