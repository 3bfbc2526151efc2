"""Whole messages, as a MESSAGES_SNAPSHOT or a request holds them, merged into a conversation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse
from typing import Any

import ag_ui.core as ag

from gentui_core.a2ui.echoes import with_own_actions
from gentui_core.approvals.conventions import is_helper
from gentui_core.conversation.conversation import Conversation, message_from_wire, message_key
from gentui_core.conversation.items import NOT_IN_SNAPSHOT, Message, TextBuffer, ToolCall
from gentui_core.protocol.wire import same_objects_at_start, to_wire


def add_echoed_messages(conversation: Conversation, models: list[ag.Message]) -> None:
    """Add those messages of a run's input that the conversation does not have."""
    actions = conversation.surfaces.actions
    # Which message stands for which action can be told only from the whole history.
    known = 0 if actions else same_objects_at_start(conversation.echoed, models)
    for wire in with_own_actions([to_wire(model) for model in models[known:]], actions):
        if message_key(wire["role"], wire["id"]) not in conversation.by_key:
            merge_message(conversation, wire)
    conversation.echoed = list(models)


def apply_snapshot(conversation: Conversation, models: list[ag.Message]) -> None:
    """Replace by id, drop what is missing, append the rest. A message that is the same is not touched.

    The decoder gives the same object for a message that the last snapshot had. That is not even compared.
    """
    if actions := conversation.surfaces.actions:
        wires = with_own_actions([to_wire(model) for model in models], actions)
        with _dropping_missing(conversation, wires, conversation.messages):
            for wire in wires:
                merge_message(conversation, wire)
        return
    same_start = same_objects_at_start([message.in_snapshot for message in conversation.messages], models)
    models = models[same_start:]
    later = conversation.messages[same_start:]
    by_model = {id(message.in_snapshot): message for message in later}
    known = [by_model.get(id(model)) for model in models]
    wires = [to_wire(model) for model, message in zip(models, known, strict=True) if message is None]
    new_wires = iter(wires)
    others = list(filterfalse(set(known).__contains__, later))
    with _dropping_missing(conversation, wires, others):
        for model, message in zip(models, known, strict=True):
            if message is None:
                _merge_and_note(conversation, model, next(new_wires))
            elif message.in_snapshot is not model:
                # An earlier message of this snapshot has changed it.
                _merge_and_note(conversation, model, to_wire(model))


def _merge_and_note(conversation: Conversation, model: ag.Message, wire: dict[str, Any]) -> None:
    """Merge a snapshot's message, and note if merging it again would change nothing."""
    message = merge_message(conversation, wire)
    if wire.get("toolCalls") == []:
        del wire["toolCalls"]
    has_own_calls = all(call.parent is message for call in message.calls)
    if has_own_calls and message.to_wire() == wire:
        message.in_snapshot = model


@contextmanager
def _dropping_missing(conversation: Conversation, wires: list[dict[str, Any]], others: list[Message]) -> Iterator[None]:
    """Take out what a snapshot lacks, ahead of a block that merges it.

    The snapshot holds `wires`, and each of the conversation's messages that is not among `others`.
    """
    missing = _missing_messages(conversation, wires, others)
    renamed = _adopt_new_ids(conversation, missing, wires)
    gone = [message for message in missing if message not in renamed]
    if gone:
        _drop(conversation, gone)
    with conversation.surfaces.replacing(gone):
        yield


def _missing_messages(conversation: Conversation, wires: list[dict[str, Any]], others: list[Message]) -> list[Message]:
    """Return the messages that a snapshot lacks. Reasoning and activity count only if it holds some of that role."""
    keys = {message_key(wire["role"], wire["id"]) for wire in wires}
    not_in_wires = [message for message in others if message_key(message.role, message.id) not in keys]
    if not not_in_wires:
        return []
    same = set(conversation.messages).difference(others)
    roles = {wire["role"] for wire in wires} | {message.role for message in same}
    ignored_roles = {"reasoning", "activity"} - roles
    missing = []
    for message in not_in_wires:
        namesake = conversation.by_key.get(message_key(message.role, message.id))
        has_its_id_there = namesake in same and namesake.id == message.id
        if message.role not in ignored_roles and not has_its_id_there:
            missing.append(message)
    return missing


def _adopt_new_ids(conversation: Conversation, missing: list[Message], wires: list[dict[str, Any]]) -> set[Message]:
    """Give each missing message the id of a new one with the same content, and return those that got one.

    Several frameworks store a message under another id than they streamed it with. It keeps its place.
    """
    by_content: dict[tuple[str, str], list[Message]] = {}
    # In reverse, so that `pop` gives the earliest.
    for message in reversed(missing):
        by_content.setdefault(_content_key(message.to_wire()), []).append(message)
    renamed = set()
    for wire in wires:
        key = message_key(wire["role"], wire["id"])
        if key in conversation.by_key:
            continue
        if candidates := by_content.get(_content_key(wire)):
            message = candidates.pop()
            message.id = wire["id"]
            message.forget_request_form()
            conversation.by_key[key] = message
            renamed.add(message)
    return renamed


def _content_key(wire: dict[str, Any]) -> tuple[str, str]:
    """Return what identifies a message apart from its id: its role, and the call it answers, its text or its calls."""
    call_ids = " ".join(call["id"] for call in wire.get("toolCalls", ()))
    content = wire.get("toolCallId") or wire.get("content") or call_ids
    return wire["role"], str(content).strip()


def _drop(conversation: Conversation, messages: list[Message]) -> None:
    """Take messages out of the history in one pass, however many they are."""
    dropped = set(messages)
    conversation.messages[:] = [message for message in conversation.messages if message not in dropped]
    for message in messages:
        conversation.mark_dropped(message, NOT_IN_SNAPSHOT)


def merge_message(conversation: Conversation, wire: dict[str, Any], *, local: bool = False) -> Message:
    """Add one message, or bring the one with its id up to date."""
    message = conversation.by_key.get(message_key(wire["role"], wire["id"]))
    if message is not None and not message.dropped and message.to_wire() == wire:
        return message
    answered = conversation.calls.get(wire["toolCallId"]) if "toolCallId" in wire else None
    if message is None:
        message = message_from_wire(wire)
        message.local = local
        message.owner = conversation.subagent(wire.get("subagentRunId"))
        conversation.add(message, after=answered.parent if answered else None)
    else:
        _update(conversation, message, message_from_wire(wire), answered)
    own_calls = {call.id: call for call in message.calls}
    message.calls = [_merge_call(conversation, message, own_calls, entry) for entry in wire.get("toolCalls", ())]
    if answered is not None:
        conversation.set_result(answered, message)
    return message


def _update(conversation: Conversation, message: Message, newer: Message, answered: ToolCall | None) -> None:
    """Give `message` the content of `newer`. `answered` is the call whose result it is, if it is one."""
    old_text = message.text
    looks_the_same = message.role == newer.role and message.role != "activity" and old_text == newer.text
    if isinstance(newer.body, list) and newer.body != message.body:
        # The text has only a word such as [image] for each file.
        looks_the_same = False
    message.role = newer.role
    message.body = newer.body
    message.fields = newer.fields
    message.shown_from = 0
    message.forget_request_form()
    if not looks_the_same:
        conversation.layout.rewrite(message, old_text)
    if message.dropped:
        conversation.add(message, after=answered.parent if answered else None)
    elif not looks_the_same:
        conversation.changed(message)
        if answered is not None:
            conversation.touch(answered)


def _merge_call(
    conversation: Conversation, parent: Message, own_calls: dict[str, ToolCall], wire: dict[str, Any]
) -> ToolCall:
    """Add one call of the message `parent`, or bring the one with its id up to date."""
    name = wire["function"]["name"]
    arguments = wire["function"]["arguments"]
    call = own_calls.get(wire["id"])
    if call is None:
        known = conversation.calls.get(wire["id"])
        if known is not None and not _is_another_call(known, name, arguments):
            call = known
    if call is None:
        call = ToolCall(id=wire["id"], name=name, buffer=TextBuffer(arguments), status="running", owner=parent.owner)
        conversation.calls[call.id] = call
        call.hidden = is_helper(call, conversation.calls)
        if not call.hidden:
            conversation.show(call)
    elif call.name != name or call.arguments != arguments:
        call.name = name
        call.buffer = TextBuffer(arguments)
        conversation.touch(call)
    if call.parent is not None and call.parent is not parent:
        # That message may still hold the call, and will not be told of its changes.
        call.parent.in_snapshot = None
    call.parent = parent
    call.fields = {key: value for key, value in wire.items() if key not in ("id", "type", "function")}
    return call


def _is_another_call(call: ToolCall, name: str, arguments: str) -> bool:
    """Whether `name` and `arguments` belong to a new call that only has the id of `call`.

    Some models number their calls from the start in each step. A finished one keeps its card.
    """
    finished = call.result is not None and call.parent is not None and not call.parent.dropped
    return finished and not call.repeats(name, arguments)
