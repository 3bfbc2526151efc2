"""Reads a request's messages, to rebuild a thread for the SDK."""

from __future__ import annotations

from typing import Any

from gentui_host import history, inputs
from gentui_host.history import Message
from gentui_host.runners.openai_agents.files import input_part
from gentui_host.runners.openai_agents.items import Item

# Keys in the metadata of a tool's result, which comes back with each request.
HANDED_TO = "handedTo"
MODEL_WAS_TOLD = "modelWasTold"


def input_items(messages: list[Message], agent: Any) -> list[Item]:
    """Convert messages for an agent. Reasoning is left out: a provider takes back only its own, with its own id."""
    items: list[Item] = []
    for message in messages:
        role = message["role"]
        text = history.text_of(message)
        if role == "tool":
            content = _input_parts(message, agent) if inputs.files_of(message) else text
            output = _metadata_of(message).get(MODEL_WAS_TOLD, content)
            items.append({"type": "function_call_output", "call_id": message["toolCallId"], "output": output})
        elif role == "user" and isinstance(message["content"], list):
            items.append({"role": role, "content": _input_parts(message, agent)})
        elif role == "user" or (text and role in ("assistant", "system", "developer")):
            items.append({"role": role, "content": text})
        for call in message.get("toolCalls") or ():
            items.append(_call_item(call))
    return items


def user_ids(messages: list[Message]) -> list[str]:
    """Return the ids of the user's messages."""
    return [message["id"] for message in messages if message["role"] == "user"]


def last_handoff(messages: list[Message]) -> str | None:
    """Return the name of the agent to which the conversation was last handed."""
    for message in reversed(messages):
        name = _metadata_of(message).get(HANDED_TO)
        if name:
            return str(name)
    return None


def _metadata_of(message: Message) -> dict[str, Any]:
    return message.get("metadata") or {}


def _call_item(call: dict[str, Any]) -> Item:
    return {
        "type": "function_call",
        "call_id": call["id"],
        "name": call["function"]["name"],
        "arguments": call["function"]["arguments"] or "{}",
    }


def _input_parts(message: Message, agent: Any) -> list[Item]:
    return [input_part(piece, agent) for piece in inputs.content_of(message)]
