"""Makes a graph's input, context and first state from a request."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, get_origin

from ag_ui.core import RunAgentInput
from ag_ui_langgraph.utils import agui_messages_to_langchain
from langgraph.checkpoint.base import empty_checkpoint
from pydantic import PydanticUserError, TypeAdapter
from pydantic_core import to_json

from gentui_host import history
from gentui_host.errors import HostError
from gentui_host.framework import Request
from gentui_host.runners.langgraph.messages import whole_conversation
from gentui_host.runners.langgraph.nodes import is_agent

_NOT_STATE = ("messages", "structured_response", "tools", "ag-ui", "copilotkit")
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


def argument_for(function: Any, request: Request, *, is_known: bool) -> Any:
    """Return the one argument of an `@entrypoint`, going by its annotation."""
    annotation = function.InputType
    if (get_origin(annotation) or annotation) is list:
        (node,) = function.nodes.values()
        remembers = is_known and "previous" in getattr(node.bound, "func_accepts", ())
        messages = whole_conversation(request)[-1:] if remembers else whole_conversation(request)
        return agui_messages_to_langchain(RunAgentInput.model_validate({**request, "messages": messages}).messages)
    text = history.text_of(request["messages"][-1])
    if annotation is str:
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


def make_context(schema: Any, values: dict[str, Any]) -> Any:
    try:
        return schema(**values)
    except (TypeError, ValueError) as error:
        fix = 'Give its fields defaults, or send them in the forwarded props as {"context": {...}}.'
        raise HostError(f"The graph needs a {schema.__name__} as its context.", str(error), fix) from error


async def store_state(graph: Any, config: Any, state: Any) -> None:
    """Begin a thread with the request's state. As the adapter's input, it would lose its types and some keys."""
    checkpoint = empty_checkpoint()
    for key in set(state_keys(graph)) & set(state):
        checkpoint["channel_values"][key] = state[key]
        checkpoint["channel_versions"][key] = graph.checkpointer.get_next_version(None, None)
        with suppress(PydanticUserError, ValueError):
            typed = TypeAdapter(graph.channels[key].ValueType).validate_python(state[key])
            if as_data(typed) == state[key]:
                checkpoint["channel_values"][key] = typed
    if checkpoint["channel_values"]:
        at_root = {"configurable": {**config["configurable"], "checkpoint_ns": ""}}
        metadata = {"source": "update", "step": -1, "parents": {}}
        await graph.checkpointer.aput(at_root, checkpoint, metadata, checkpoint["channel_versions"])


def json_object(text: str) -> dict[str, Any] | None:
    with suppress(ValueError):
        value = json.loads(text)
        if isinstance(value, dict):
            return value
    return None


def as_data(value: Any) -> Any:
    return json.loads(to_json(value, fallback=repr, bytes_mode="base64", inf_nan_mode="strings"))
