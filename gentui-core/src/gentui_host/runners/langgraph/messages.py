"""Reads the messages of a request and of a graph's state."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages
from langgraph.types import Command

from gentui_host import events, history
from gentui_host.framework import Request
from gentui_host.history import Message
from gentui_host.runners.langgraph.files import with_usable_files

NO_RESULT = "This call has no result. It was cancelled, or the run ended before it did."


def messages_in(value: Any) -> list[Any]:
    """Return the messages in a state, or in what a node or a tool has returned."""
    if isinstance(value, BaseMessage):
        return [value]
    if isinstance(value, Command):
        return messages_in(value.update)
    if isinstance(value, list):
        return [message for part in value for message in messages_in(part)]
    written = value.get("messages", []) if isinstance(value, dict) else getattr(value, "messages", [])
    written = getattr(written, "value", written)  # Of an Overwrite.
    with suppress(ValueError, NotImplementedError):
        return list(convert_to_messages(written if isinstance(written, list) else [written]))
    return []


def open_calls(messages: list[Any]) -> list[str]:
    """Return those of a stored thread's last calls that have no result. Models refuse such a history."""
    answered = set()
    for message in reversed(messages):
        if message.type != "tool":
            return [call["id"] for call in getattr(message, "tool_calls", ()) if call["id"] not in answered]
        answered.add(message.tool_call_id)
    return []


def whole_conversation(request: Request) -> list[Message]:
    """Return the request's messages in a form that models accept: with a result for each call, and no reasoning.

    Providers refuse reasoning that has lost its signature.
    """
    own = history.own_messages(request)
    sent = [with_usable_files(each) for each in own if each["role"] not in ("reasoning", "activity")]
    return sent + [result_for(call_id, {}) for call_id in history.unanswered_calls({"messages": sent})]


def this_turn(request: Request) -> list[Message]:
    messages: list[Message] = request["messages"]
    users = [index for index, message in enumerate(messages) if message["role"] == "user"]
    return messages[max(users, default=-1) + 1 :]


def results_in(messages: list[Message]) -> dict[str, Message]:
    return {message["toolCallId"]: message for message in messages if message["role"] == "tool"}


def result_for(call_id: str, results: dict[str, Message]) -> Message:
    absent = {"id": events.new_id(), "role": "tool", "toolCallId": call_id, "content": NO_RESULT, "error": NO_RESULT}
    return results.get(call_id, absent)
