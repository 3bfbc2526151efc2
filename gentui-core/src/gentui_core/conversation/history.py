"""What goes back to the backend with each run."""

from __future__ import annotations

from collections.abc import Collection

import ag_ui.core as ag

from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Message, ToolCall
from gentui_core.protocol.decode import MESSAGE


def history(conversation: Conversation, new: Collection[Message]) -> list[ag.Message]:
    """Return every message, with each call followed by its one result: model APIs refuse anything else.

    `new` are the messages that this run adds. They go even if a snapshot has lost the calls that they answer.
    """
    sent: list[ag.Message] = []
    for message in conversation.messages:
        if message.request_form is not None:
            sent += message.request_form
        elif message.sent_as is None:
            sent += _with_results(message, conversation.turn)
        else:
            sent += alone(message, is_new=message in new)
    for message in new:
        if message.role == "tool" and _has_lost_its_call(message):
            sent.append(as_sent(message))
    return sent


def alone(message: Message, *, is_new: bool = True) -> list[ag.Message]:
    """Return what is sent for a message that has no calls. The A2UI middleware adds a new action itself."""
    if message.sent_as is None:
        return [as_sent(message)]
    if is_new and message.action is not None and message.action.middleware:
        return []
    message.request_form = [MESSAGE.validate_python(wire) for wire in message.sent_as]
    return message.request_form


def _with_results(message: Message, turn: int) -> list[ag.Message]:
    """Convert a message and the results of its calls for a request.

    What is settled is converted once and kept, so a turn costs little more after ten thousand messages.
    """
    calls = [call for call in message.calls if _is_sent(call, turn)]
    results = [call.result for call in calls if call.result is not None and not call.result.dropped]
    converted = []
    if not _is_left_out(message, calls):
        converted.append(as_sent(message, calls))
        converted.extend(as_sent(result) for result in results)
    if len(results) == len(calls):
        message.request_form = converted
    return converted


def _is_left_out(message: Message, calls: list[ToolCall]) -> bool:
    """Whether a message is not sent in its own place.

    A result goes behind its call, an activity never goes, and model APIs refuse an empty assistant message.
    """
    if message.role != "assistant":
        return message.role in ("activity", "tool")
    has_content = calls or str(message.body or "") or "encryptedValue" in message.fields
    return not has_content


def _has_lost_its_call(result: Message) -> bool:
    call = result.answers
    if call is None or call.parent is None:
        return True
    return bool(call.parent.dropped) or call not in call.parent.calls


def as_sent(message: Message, calls: Collection[ToolCall] = ()) -> ag.Message:
    """Convert one message to the protocol's model, with only `calls` as its tool calls."""
    wire = message.to_wire()
    wire.pop("toolCalls", None)
    if calls:
        wire["toolCalls"] = [call.to_wire() for call in calls]
    if message.role != "assistant":
        wire.setdefault("content", "")
    return MESSAGE.validate_python(wire)


def _is_sent(call: ToolCall, turn: int) -> bool:
    """Whether a call goes to the backend. One without a result goes only while the backend may still give it one."""
    if call.hidden and call.question is None:
        return False
    if call.result is not None and not call.result.dropped:
        return True
    return call.turn == turn and call.status in ("running", "waiting", "rejected")
