"""What goes back to the backend with each run."""

from __future__ import annotations

from collections.abc import Collection

import ag_ui.core as ag
from pydantic import TypeAdapter

from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Message, ToolCall

MESSAGE: TypeAdapter[ag.Message] = TypeAdapter(ag.Message)


def history(conversation: Conversation, new: Collection[Message]) -> list[ag.Message]:
    """Every message, with each call followed by its one result: model APIs refuse anything else.

    `new` are the messages that this run adds. They go even if a snapshot has lost the calls that they answer.
    """
    sent: list[ag.Message] = []
    for message in conversation.messages:
        sent += _with_results(message, conversation.turn) if message.typed is None else message.typed
    return sent + [as_sent(message) for message in new if message.role == "tool" and _has_lost_its_call(message)]


def _with_results(message: Message, turn: int) -> list[ag.Message]:
    """What is settled is converted once and kept, so a turn costs little more after ten thousand messages."""
    calls = [call for call in message.calls if _is_sent(call, turn)]
    results = [call.result for call in calls if call.result is not None and not call.result.dropped]
    # Model APIs refuse an assistant message with nothing in it.
    empty = message.role == "assistant" and not (calls or str(message.body or "") or "encryptedValue" in message.fields)
    typed = [] if empty or message.role in ("activity", "tool") else [as_sent(message, calls), *map(as_sent, results)]
    if len(results) == len(calls):
        message.typed = typed
    return typed


def _has_lost_its_call(result: Message) -> bool:
    call = result.answers
    return call is None or call.parent is None or bool(call.parent.dropped) or call not in call.parent.calls


def as_sent(message: Message, calls: Collection[ToolCall] = ()) -> ag.Message:
    wire = message.to_wire()
    wire.pop("toolCalls", None)
    if calls:
        wire["toolCalls"] = [call.to_wire() for call in calls]
    if message.role != "assistant":
        wire.setdefault("content", "")
    return MESSAGE.validate_python(wire)


def _is_sent(call: ToolCall, turn: int) -> bool:
    """A call without a result goes only while the backend may still give it one."""
    if call.hidden and call.question is None:
        return False
    if call.result is not None and not call.result.dropped:
        return True
    return call.turn == turn and call.status in ("running", "waiting", "rejected")
