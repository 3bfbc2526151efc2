"""Puts what a request says about A2UI surfaces in a form that any agent can take.

A client sends the press of a button as a call to `log_a2ui_event` and its result. An agent that keeps its own thread
never made that call, and some models refuse a call that follows their reply. So our runners give it the user's voice.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from gentui_host.events import to_wire
from gentui_host.framework import Request
from gentui_host.history import Message, text_of

ACTION_TOOL = "log_a2ui_event"
ACTION_PROP = "a2uiAction"
RENDER_TOOL = "render_a2ui"
CATALOG_DESCRIPTION = (
    "A2UI Component Schema — available components for generating UI surfaces. "
    "Use these component names and properties when creating A2UI operations."
)
"""AG-UI's adapters find the catalog by comparing a context entry's description with exactly this."""

AnyMessage = TypeVar("AnyMessage")


def with_actions_as_text(request: Request) -> Request:
    """Return the request with a user's message for each action, and without the prop that repeats the newest."""
    messages = _with_pairs_joined(request["messages"], _message_for_action)
    plain = {**request, "messages": messages}
    if messages[-1:] != request["messages"][-1:]:
        plain["forwardedProps"] = _without_action(request.get("forwardedProps"))
    return plain


def input_for_model(input: Any) -> Any:
    """Do `with_actions_as_text` on a RunAgentInput, and leave out a catalog that `repeats_a_tool`."""
    messages = _with_pairs_joined(input.messages, _model_for_action)
    tools = [vars(tool) for tool in input.tools or ()]
    context = [entry for entry in input.context or () if not repeats_a_tool(vars(entry), tools)]
    changes = {"messages": messages, "context": context}
    if messages[-1:] != input.messages[-1:]:
        changes["forwarded_props"] = _without_action(input.forwarded_props)
    return input.model_copy(update=changes)


def repeats_a_tool(entry: Mapping[str, str], tools: Iterable[Mapping[str, Any]]) -> bool:
    """Return whether a context entry is a catalog whose components the parameters of `render_a2ui` name already.

    Gentui's do. Another client's may leave that to the context, which the model then needs.
    """
    if entry["description"] != CATALOG_DESCRIPTION:
        return False
    components = _object_in(entry["value"]).get("components")
    if not isinstance(components, dict):
        return False
    schemas = [json.dumps(tool.get("parameters"), ensure_ascii=False) for tool in tools if tool["name"] == RENDER_TOOL]
    return any(all(name in schema for name in components) for schema in schemas)


def _with_pairs_joined(
    messages: Iterable[AnyMessage], join: Callable[[AnyMessage, AnyMessage], AnyMessage | None]
) -> list[AnyMessage]:
    """Return the messages, with one in place of any two in a row that `join` gives one for."""
    kept: list[AnyMessage] = []
    for message in messages:
        joined = join(kept[-1], message) if kept else None
        if joined is None:
            kept.append(message)
        else:
            kept[-1] = joined
    return kept


def _message_for_action(caller: Message, result: Message) -> Message | None:
    """Return the user's message, if these two are an action. The client knows it in a snapshot by the caller's id."""
    calls = caller.get("toolCalls") or []
    if len(calls) != 1 or caller.get("content") or result.get("toolCallId") != calls[0]["id"]:
        return None
    function = calls[0]["function"]
    if function["name"] != ACTION_TOOL or "surfaceId" not in _object_in(function["arguments"]):
        return None
    return {"id": caller["id"], "role": "user", "content": text_of(result)}


def _model_for_action(caller: Any, result: Any) -> Any:
    """Do `_message_for_action` on the protocol's models."""
    calls = getattr(caller, "tool_calls", None)
    if not calls or calls[0].function.name != ACTION_TOOL:
        return None
    from ag_ui.core import UserMessage

    message = _message_for_action(to_wire(caller), to_wire(result))
    return None if message is None else UserMessage(**message)


def _without_action(props: Any) -> Any:
    if not isinstance(props, dict):
        return props
    return {name: value for name, value in props.items() if name != ACTION_PROP}


def _object_in(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
