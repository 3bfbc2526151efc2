"""Recognises an action when a backend repeats the history."""

from __future__ import annotations

from typing import Any

from gentui_core.a2ui.action import ACTION_TOOL, identity_of
from gentui_core.conversation.items import NOT_IN_SNAPSHOT, Message
from gentui_core.protocol.wire import parse_json


def with_own_actions(wires: list[dict[str, Any]], actions: list[Message]) -> list[dict[str, Any]]:
    """Put the user's message for each of `actions` in place of whatever a backend has made of it.

    The backend's ids for the call and the result are kept for later requests, since the middleware makes up its own.
    """
    if not actions:
        return wires
    unmatched = _Unmatched(actions)
    by_call: dict[str, tuple[Message, dict[str, Any]]] = {}
    kept = []
    for wire in wires:
        if wire["role"] == "tool" and wire.get("toolCallId") in by_call:
            message, call = by_call[wire["toolCallId"]]
            _keep_ids(message, [call, wire])
        elif echoed := unmatched.take(wire):
            kept.append(echoed.to_wire())
            if wire["role"] == "assistant":
                by_call[wire["toolCalls"][0]["id"]] = (echoed, wire)
        else:
            kept.append(wire)
    return kept


class _Unmatched:
    """The actions that a history may hold, and that have not been found in it yet."""

    def __init__(self, actions: list[Message]) -> None:
        self._by_id: dict[str, Message] = {}
        self._by_content: dict[str, list[Message]] = {}
        self._taken: set[Message] = set()
        # In reverse, so that `pop` gives the earliest.
        for message in reversed(actions):
            assert message.action is not None and message.sent_as is not None
            if message.dropped in ("", NOT_IN_SNAPSHOT):
                self._by_id[message.id] = message
                for content in {identity_of(message.action.event), str(message.sent_as[-1].get("content"))}:
                    self._by_content.setdefault(content, []).append(message)

    def take(self, wire: dict[str, Any]) -> Message | None:
        """Return the action that a message stands for, if any."""
        content = _content_of(wire)
        if content is None:
            return None
        message = self._by_id.get(wire["id"])
        candidates = self._by_content.get(content, [])
        while message is None or message in self._taken:
            if not candidates:
                return None
            message = candidates.pop()
        self._taken.add(message)
        return message


def _content_of(wire: dict[str, Any]) -> str | None:
    """Return what tells which action a message stands for, or None if it can stand for none."""
    if wire["role"] == "user":
        # A hosted agent is given an action as the user's words, with any secret in them.
        return wire["content"] if isinstance(wire.get("content"), str) else ""
    calls = wire.get("toolCalls") or []
    if len(calls) != 1 or wire.get("content") or calls[0]["function"]["name"] != ACTION_TOOL:
        return None
    return identity_of(parse_json(calls[0]["function"]["arguments"]))


def _keep_ids(message: Message, pair: list[dict[str, Any]]) -> None:
    if message.sent_as != pair:
        message.sent_as = pair
        message.forget_request_form()
