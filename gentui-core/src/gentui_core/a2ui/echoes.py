"""Recognises an action when a backend repeats the history."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gentui_core.a2ui.action import ACTION_TOOL, identity_of
from gentui_core.conversation.items import Message
from gentui_core.protocol.wire import parse_json


def with_own_actions(wires: list[dict[str, Any]], actions: Mapping[str, Message]) -> list[dict[str, Any]]:
    """Put the user's message for each of `actions` in place of the call and the result that stand for it.

    The backend's ids for those two are kept for later requests, since the middleware makes up its own.
    """
    if not actions:
        return wires
    by_id = {message.id: message for message in actions.values()}
    by_call: dict[str, tuple[Message, dict[str, Any]]] = {}
    kept = []
    for wire in wires:
        if message := _action_called_by(wire, actions):
            by_call[wire["toolCalls"][0]["id"]] = (message, wire)
            kept.append(message.to_wire())
        elif wire["role"] == "tool" and wire.get("toolCallId") in by_call:
            message, call = by_call[wire["toolCallId"]]
            message.sent_as = [call, wire]
            message.forget_request_form()
        elif wire["role"] == "user" and wire["id"] in by_id:
            # A hosted agent was given it as the user's words, with any secret in them.
            kept.append(by_id[wire["id"]].to_wire())
        else:
            kept.append(wire)
    return kept


def _action_called_by(wire: dict[str, Any], actions: Mapping[str, Message]) -> Message | None:
    calls = wire.get("toolCalls") or []
    if len(calls) != 1 or wire.get("content") or calls[0]["function"]["name"] != ACTION_TOOL:
        return None
    return actions.get(identity_of(parse_json(calls[0]["function"]["arguments"])))
