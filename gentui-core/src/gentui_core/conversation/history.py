"""What goes back to the backend with each run."""

from __future__ import annotations

from collections.abc import Iterable

import ag_ui.core as ag
from pydantic import TypeAdapter

from gentui_core.conversation.items import Message, ToolCall

MESSAGE: TypeAdapter[ag.Message] = TypeAdapter(ag.Message)
_LEFT_OUT = object()


def history(messages: Iterable[Message]) -> list[ag.Message]:
    """Each message is converted once and kept, so a turn costs little more after ten thousand of them."""
    sent = []
    for message in messages:
        if message.typed is None:
            message.typed = _convert(message)
        if message.typed is not _LEFT_OUT:
            sent.append(message.typed)
    return sent


def _convert(message: Message) -> object:
    if message.role == "activity":
        return _LEFT_OUT
    wire = message.to_wire()
    wire.pop("toolCalls", None)
    if calls := [call.to_wire() for call in message.calls if _is_sent(call)]:
        wire["toolCalls"] = calls
    elif message.role == "assistant" and not (wire.get("content") or "encryptedValue" in wire):
        # Model APIs refuse an assistant message with nothing in it.
        return _LEFT_OUT
    if message.role != "assistant":
        wire.setdefault("content", "")
    return MESSAGE.validate_python(wire)


def _is_sent(call: ToolCall) -> bool:
    """Model APIs refuse a history with a call that will never have a result."""
    return not call.hidden and (call.result is not None or call.status != "stopped")
