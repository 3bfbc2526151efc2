"""Whole messages, as a MESSAGES_SNAPSHOT or a request holds them, merged into a conversation."""

from __future__ import annotations

from typing import Any

from gentui_core.approvals.conventions import is_helper
from gentui_core.conversation.conversation import Conversation, message_from_wire, message_key
from gentui_core.conversation.items import NOT_IN_SNAPSHOT, Message, TextBuffer, ToolCall


def apply_snapshot(conversation: Conversation, wires: list[dict[str, Any]]) -> None:
    """Replace by id, drop what is missing, append the rest. A message that is the same is not touched."""
    keys = {message_key(wire["role"], wire["id"]) for wire in wires}
    spared = {"reasoning", "activity"} - {wire["role"] for wire in wires}
    missing = [
        message
        for message in conversation.messages
        if message.role not in spared and message_key(message.role, message.id) not in keys
    ]
    twins: dict[tuple[str, str], list[Message]] = {}
    for message in reversed(missing):
        twins.setdefault(_likeness(message.to_wire()), []).append(message)
    gone = dict.fromkeys(missing)
    for wire in wires:
        key = message_key(wire["role"], wire["id"])
        if key not in conversation.by_key and (same := twins.get(_likeness(wire))):
            # Several frameworks store a message under another id than they streamed it with. It keeps its place.
            twin = conversation.by_key[key] = same.pop()
            twin.id = wire["id"]
            twin.forget_typed()
            del gone[twin]
    if gone:
        conversation.messages[:] = [message for message in conversation.messages if message not in gone]
        for message in gone:
            conversation.mark_dropped(message, NOT_IN_SNAPSHOT)
    for wire in wires:
        merge(conversation, wire)


def merge(conversation: Conversation, wire: dict[str, Any], *, local: bool = False) -> Message:
    """Add one message, or bring the one with its id up to date."""
    message = conversation.by_key.get(message_key(wire["role"], wire["id"]))
    if message is not None and not message.dropped and message.to_wire() == wire:
        return message
    fresh = message_from_wire(wire)
    call = conversation.calls.get(wire["toolCallId"]) if "toolCallId" in wire else None
    if message is None:
        message, fresh.local = fresh, local
        message.owner = conversation.subagent(wire.get("subagentRunId"))
        conversation.add(message, after=call.parent if call else None)
    else:
        same = (message.text, message.role) == (fresh.text, fresh.role) and message.role != "activity"
        message.role, message.body, message.fields = fresh.role, fresh.body, fresh.fields
        message.shown_from = 0
        message.forget_typed()
        if message.dropped:
            conversation.add(message, after=call.parent if call else None)
        elif not same:
            conversation.changed(message)
            if call is not None:
                conversation.touch(call)
    own = {call.id: call for call in message.calls}
    message.calls = [_merge_call(conversation, message, own, entry) for entry in wire.get("toolCalls", ())]
    if call is not None:
        conversation.set_result(call, message)
    return message


def _merge_call(
    conversation: Conversation, parent: Message, own: dict[str, ToolCall], wire: dict[str, Any]
) -> ToolCall:
    name, arguments = wire["function"]["name"], wire["function"]["arguments"]
    call = own.get(wire["id"]) or conversation.calls.get(wire["id"])
    if call is not None and call.id not in own and _is_another(call, name, arguments):
        call = None
    if call is None:
        call = ToolCall(id=wire["id"], name=name, buffer=TextBuffer(arguments), status="running", owner=parent.owner)
        conversation.calls[call.id] = call
        call.hidden = is_helper(call, conversation.calls)
        if not call.hidden:
            conversation.show(call)
    elif (call.name, call.arguments) != (name, arguments):
        call.name, call.buffer = name, TextBuffer(arguments)
        conversation.touch(call)
    call.parent = parent
    call.fields = {key: value for key, value in wire.items() if key not in ("id", "type", "function")}
    return call


def _is_another(call: ToolCall, name: str, arguments: str) -> bool:
    """Some models number their calls from the start in each step. A finished one keeps its card."""
    finished = call.result is not None and call.parent is not None and not call.parent.dropped
    return finished and not call.repeats(name, arguments)


def _likeness(wire: dict[str, Any]) -> tuple[str, str]:
    calls = " ".join(call["id"] for call in wire.get("toolCalls", ()))
    return wire["role"], str(wire.get("toolCallId") or wire.get("content") or calls).strip()
