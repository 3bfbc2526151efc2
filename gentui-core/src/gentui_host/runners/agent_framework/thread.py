"""What a conversation with an agent and one with a workflow have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from gentui_host import events, history, inputs
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.runners.agent_framework.content import for_adapter

_RESERVED_STATE_PREFIXES = ("_", "in_memory", "tool_approval", "message_injection.")


class Thread(ABC):
    """What one conversation keeps between its runs."""

    def __init__(self, name: str) -> None:
        self.name = name
        """What the trace calls the agent or the workflow."""
        self.agent: Any = None
        """The agent whose stream the adapter reads."""
        self.questions: dict[str, Any] = {}
        """What the framework waits for, by id."""
        self.interrupts: dict[str, Event] = {}
        self.suspended: dict[int, str] = {}
        """The ids of the sub-agents that wait for an answer, by the `id` of their objects."""
        self.held_calls: dict[str, list[Event]] = {}
        """The events of each call that is not shown until it runs or asks."""
        self.last_user_id: str | None = None
        self.has_run_agent = False
        """Whether an Agent has run, and so been given the context and the props."""

    def continues_with(self, request: Request) -> bool:
        """Return whether the request takes up just where the last run ended."""
        user_ids = user_message_ids(request)
        if not history.is_answer(request):
            return not self.questions and user_ids[-2:-1] == [self.last_user_id]
        answered = {entry["interruptId"] for entry in request.get("resume") or ()}
        return bool(self.questions) and answered <= self.interrupts.keys() and user_ids[-1:] == [self.last_user_id]

    def adapter_input(self, request: Request) -> Request:
        """Return the request with only the messages that the thread lacks, and with a plain no for each cancel."""
        messages = history.own_messages(request)
        if self.last_user_id is not None:
            start = max(index for index, message in enumerate(messages) if message["role"] == "user")
            messages = messages[start:]
        resume = [self._safe_answer(entry) for entry in request.get("resume") or ()]
        # An older client answers an approval with a tool message.
        asked = {interrupt["toolCallId"] for interrupt in self.interrupts.values() if "toolCallId" in interrupt}
        prepared = {
            **request,
            "messages": [each if each.get("toolCallId") in asked else for_adapter(each) for each in messages],
            "resume": resume or None,
            "forwardedProps": inputs.props_of(request),
        }
        # A workflow would hand empty props to every tool, as an argument that the user's own script does not give.
        if not prepared["forwardedProps"]:
            del prepared["forwardedProps"]
        return prepared

    def _safe_answer(self, entry: Event) -> Event:
        if self.interrupts[entry["interruptId"]]["reason"] != "tool_call":
            return entry
        payload = entry.get("payload")
        if entry["status"] == "resolved" and isinstance(payload, dict) and payload.get("approved") is True:
            return entry
        return {**entry, "status": "resolved", "payload": {"approved": False}}

    @abstractmethod
    def take_turn(self) -> AsyncGenerator[Event, None]:
        """Yield the adapter's events for the current run."""

    def is_reply_of(self, agent: Any) -> bool:
        """Return whether the words of an agent inside the target are the target's own reply."""
        return False

    def share_state(self, session: Any) -> None:  # noqa: B027
        """Give the state to the session of an agent that is about to run, unless it has it already."""

    def report_state(self) -> None:  # noqa: B027
        """Send the state, if there is one and it has changed."""


async def events_of(adapter: Any, request: Request) -> AsyncGenerator[Event, None]:
    async with aclosing(adapter.run(request)) as stream:
        async for event in stream:
            yield events.to_wire(event)


def name_of(agent: Any) -> str:
    return agent.name or type(agent).__name__


def user_message_ids(request: Request) -> list[str]:
    return [message["id"] for message in request["messages"] if message["role"] == "user"]


def is_reserved(key: Any) -> bool:
    """Return whether the framework keeps a key of the state for itself."""
    return str(key).startswith(_RESERVED_STATE_PREFIXES)


def reserved_key_notices(request: Request, taken: Event) -> list[Event]:
    """Name the keys of the request's state that are not among those `taken`."""
    refused = {key: value for key, value in request["state"].items() if key not in taken}
    return inputs.keys_notice(request, "state", refused, "The framework keeps that name for itself, so use another.")
