"""What one conversation keeps between its runs."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from google.adk.sessions import InMemorySessionService
from google.adk.sessions.base_session_service import GetSessionConfig

from gentui_host import events, history, inputs
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.history import Message
from gentui_host.json_text import to_json
from gentui_host.runners.adk.questions import ASK_CONFIRMATION, response_to

DEFAULT_USER_ID = "user"


class Call(NamedTuple):
    name: str
    subagent: str | None


class Waiting(NamedTuple):
    """One of ADK's function calls that waits for the client, and the event that made it."""

    call: Any
    event: Any


@dataclass
class Thread:
    """One conversation's services, and what it has left open."""

    services: dict[str, Any]
    user_id: str
    is_whole: bool = False
    """Whether the session holds the whole conversation, with no run that was cut short."""
    open_calls: dict[str, Call] = field(default_factory=dict)
    """The calls that have no result."""
    waiting: dict[str, Waiting] = field(default_factory=dict)
    client_state: inputs.ClientState = field(default_factory=inputs.ClientState)
    emptied_keys: set[str] = field(default_factory=set)
    """Those that the user has removed from the state, and that the store can only set to None."""

    def user_notice(self, request: Request) -> list[Event]:
        """Say so if the request names another user than the session's."""
        wanted = user_id_in(request)
        if wanted == self.user_id:
            return []
        line = f"The agent's user_id is still {self.user_id}, since a session in ADK cannot change its user."
        return inputs.notice_once(request, f"{line} A new thread or a branch takes the new one.", wanted)

    def answers_in(self, request: Request) -> dict[str, Any]:
        """Return the answers by their calls' ids, with the results of the client's tools. A cancel is None."""
        answers: dict[str, Any] = {}
        for message in request["messages"]:
            if message["role"] == "tool" and message["toolCallId"] in self.waiting:
                text = history.text_of(message)
                answers[message["toolCallId"]] = parse_json(text) or text
        for entry in request.get("resume") or ():
            answers[entry["interruptId"]] = entry.get("payload") if entry.get("status") == "resolved" else None
        return answers

    def refusal_of(self, request: Request, answers: dict[str, Any]) -> list[Event]:
        """Return the whole run for answers that must not reach the agent, or nothing if they may."""
        if not self.is_whole or not answers or not answers.keys() <= self.waiting.keys():
            return history.stale_answer(request)
        if all(call.name == ASK_CONFIRMATION or answers.get(call.id) is not None for call, _ in self.waiting.values()):
            return []
        # ADK has no way to decline a request for input, and a node might take any value for a yes.
        self.is_whole = False
        run = [events.run_started(request)]
        for call_id in history.unanswered_calls(request):
            run.append(events.tool_result(call_id, {"error": "The user cancelled the turn."}, failed=True))
        return [*run, {**events.run_finished(request), "outcome": {"type": "cancelled"}}]

    def messages_for(self, answers: dict[str, Any]) -> list[Message]:
        """Return the waiting calls and then all their answers. The adapter acts only on answers that stand together."""
        calls = []
        results = []
        for call, _ in self.waiting.values():
            content = to_json(response_to(call, answers.get(call.id)))
            calls.append({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": "{}"}})
            results.append({"id": events.new_id(), "role": "tool", "toolCallId": call.id, "content": content})
        return [{"id": events.new_id(), "role": "assistant", "toolCalls": calls}, *results]


class SessionStore(InMemorySessionService):
    """Hands out its events without a deep copy. The adapter reads the session about ten times in a turn."""

    async def get_session(self, *, app_name: str, user_id: str, session_id: str, config: Any = None) -> Any:
        key = {"app_name": app_name, "user_id": user_id, "session_id": session_id}
        session = await super().get_session(**key, config=config or GetSessionConfig(num_recent_events=0))
        if session is not None and config is None:
            session.events = list(self.sessions[app_name][user_id][session_id].events)
        return session


def user_id_in(request: Request) -> str:
    return str(inputs.props_of(request).get("user_id") or DEFAULT_USER_ID)


def parse_json(text: str) -> Any:
    """Return the value of JSON text, or None if it is no JSON."""
    try:
        return json.loads(text)
    except ValueError:
        return None
