"""What goes back to the backend with each run."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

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
    unpaired = {message: None for message in new if message.role == "tool"}
    for message in conversation.messages:
        if message.role in ("activity", "tool"):
            continue
        calls = tuple(call for call in message.calls if _is_sent(call, conversation.turn)) if message.calls else ()
        if (typed := as_sent(message, calls)) is None:
            continue
        sent.append(typed)
        for call in calls:
            if call.result is not None and not call.result.dropped:
                sent.append(as_sent(call.result))
                unpaired.pop(call.result, None)
    return [*sent, *map(as_sent, unpaired)]


def as_sent(message: Message, calls: tuple[ToolCall, ...] = ()) -> Any:
    """Each message is converted once and kept, so a turn costs little more after ten thousand of them."""
    if message.typed is None or message.typed[0] != calls:
        message.typed = (calls, _convert(message, calls))
    return message.typed[1]


def _convert(message: Message, calls: tuple[ToolCall, ...]) -> ag.Message | None:
    wire = message.to_wire()
    wire.pop("toolCalls", None)
    if calls:
        wire["toolCalls"] = [call.to_wire() for call in calls]
    elif message.role == "assistant" and not (wire.get("content") or "encryptedValue" in wire):
        # Model APIs refuse an assistant message with nothing in it.
        return None
    if message.role != "assistant":
        wire.setdefault("content", "")
    return MESSAGE.validate_python(wire)


def _is_sent(call: ToolCall, turn: int) -> bool:
    """A call without a result goes only while the backend may still give it one."""
    if call.hidden:
        return False
    if call.result is not None and not call.result.dropped:
        return True
    return call.turn == turn and call.status in ("running", "waiting", "rejected")
