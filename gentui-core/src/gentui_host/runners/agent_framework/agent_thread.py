"""Runs one conversation with an agent."""

from __future__ import annotations

import copy
import json
import warnings
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

from agent_framework import AgentSession, Content, HistoryProvider, Message, ResponseStream

from gentui_host import events, inputs
from gentui_host.events import Event
from gentui_host.runners.agent_framework import private_api
from gentui_host.runners.agent_framework.content import restore_content
from gentui_host.runners.agent_framework.reply import Reply
from gentui_host.runners.agent_framework.run import the_run
from gentui_host.runners.agent_framework.thread import Thread, events_of, is_reserved, name_of, reserved_key_notices


class AgentThread(Thread):
    """Keeps an agent's session, as a script of the user's would.

    The adapter makes a new session for each run and sends the whole conversation. That loses the session's state, and
    gives a history provider every message twice.
    """

    def __init__(self, agent: Any) -> None:
        super().__init__(name_of(agent))
        self.agent = copy.copy(agent)
        # The framework adds a history provider to this list.
        self.agent.context_providers = list(agent.context_providers)
        stand_in = copy.copy(self.agent)
        stand_in.run = self._run_agent
        self._adapter = private_api.AgentAdapter(stand_in, require_confirmation=False, emit_messages_snapshot=False)
        self._session = agent.create_session()
        self._shown_state: Event = {}
        self._has_history = False

    async def take_turn(self) -> AsyncGenerator[Event, None]:
        request = self.adapter_input(the_run().request)
        # The adapter fails if a frontend tool has the name of one of the agent's.
        own_names = {
            getattr(tool, "name", None) for tool in getattr(self.agent, "default_options", {}).get("tools", ())
        }
        request["tools"] = [tool for tool in request.get("tools") or () if tool["name"] not in own_names]
        client_names = {tool["name"] for tool in request["tools"]}
        self._has_history = self._has_history or await self._is_stored(request["threadId"])
        # With no state of its own, the adapter's snapshots hold just what `state_update` or a structured answer sets.
        given = request.pop("state", None)
        if isinstance(given, dict):
            self._take_state(given)
            for notice in reserved_key_notices(the_run().request, self._shown_state):
                yield notice
        updates: Event = {}
        async for event in events_of(self._adapter, request):
            if event["type"] == "STATE_SNAPSHOT":
                self._session.state.update(_changes(updates, event["snapshot"]))
                updates = event["snapshot"]
            if event["type"] in ("STATE_SNAPSHOT", "TOOL_CALL_RESULT", "RUN_FINISHED"):
                self.report_state()
            if event["type"] == "TOOL_CALL_START" and client_names and event["toolCallName"] not in client_names:
                # Beside a call to the client, it runs only once that has its result. Until then the client would
                # take it for a question.
                self.held_calls[event["toolCallId"]] = []
            if event["type"] != "STATE_SNAPSHOT":
                yield event

    async def _run_agent(self, messages: list[Any], *, session: Any, **options: Any) -> AsyncGenerator[Any, None]:
        run = the_run()
        # The adapter keeps the approvals, and requires that the session is the object that it made.
        session.state = {**self._session.state, **session.state}
        session.service_session_id = self._session.service_session_id
        self._session = session
        restore_content(messages, run.request)
        stream = self.agent.run(self._new_messages(messages), session=session, **options)
        self._has_history = True
        self.questions = {}
        reply = Reply(run)
        asking = None
        async for update in stream:
            self.questions.update({content.id or content.call_id: content for content in update.user_input_requests})
            update = reply.take(update)
            # The adapter stops reading at the first approval, which would leave the session half-written.
            if asking is not None:
                asking.contents += update.contents
            elif update.user_input_requests:
                asking = update
            else:
                yield update
        if isinstance(stream, ResponseStream):
            response = await stream.get_final_response()
            run.result = None if self.questions else response.value
        if asking is not None:
            yield asking

    def _new_messages(self, messages: list[Any]) -> list[Any]:
        """Return the part of the adapter's messages that the session has not seen."""
        if self.questions:
            return [self._answer_to(question, messages) for question in self.questions.values()]
        if not self._has_history:
            return messages
        start = len(messages) - 1
        while messages[start].role == messages[start - 1].role == "tool":
            start -= 1
        return messages[start:]

    def _answer_to(self, question: Any, messages: list[Any]) -> Any:
        """Return the message that answers an approval or a frontend tool's call.

        The adapter turns a rejection into a result. The framework then still waits for it, and runs no other call.
        """
        contents = [content for message in reversed(messages) for content in message.contents]
        if question.type == "function_approval_request":
            approvals = (
                item for item in contents if item.type == "function_approval_response" and item.id == question.id
            )
            return Message("user", [next(approvals, question.to_function_approval_response(False))])
        results = (item for item in contents if item.type == "function_result" and item.call_id == question.call_id)
        missing = Content.from_function_result(question.call_id, result="Error: The client gave no result.")
        return Message("tool", [next(results, missing)])

    async def _is_stored(self, thread_id: str) -> bool:
        """Return whether a history provider of the user's already knows the thread."""
        for provider in self._history_providers():
            if provider.load_messages and await provider.get_messages(thread_id, state={}):
                return True
        return False

    def _history_providers(self) -> list[Any]:
        return [provider for provider in self.agent.context_providers if isinstance(provider, HistoryProvider)]

    def _is_private(self, key: Any) -> bool:
        """Return whether a key of the state holds history or approvals, which the client may neither see nor set."""
        owners = [*self._history_providers(), *(self.agent.middleware or ())]
        return is_reserved(key) or any(key == getattr(owner, "source_id", None) for owner in owners)

    def _shared(self) -> Event:
        """Return a copy of the JSON data in the state. Each provider adds an empty dict, which is left out."""
        shared = {}
        for key, value in self._session.state.items():
            if not self._is_private(key) and (value != {} or key in self._shown_state):
                with suppress(TypeError, ValueError):
                    shared[key] = json.loads(json.dumps(_written(value), allow_nan=False))
        return shared

    def _take_state(self, given: Event) -> None:
        state = {key: value for key, value in given.items() if not self._is_private(key)}
        edits = inputs.state_edits(state, self._shown_state)
        for key in edits.removed:
            self._session.state.pop(key, None)
        self._session.state.update(_restored(copy.deepcopy(edits.changed)))
        self._shown_state = state

    def report_state(self) -> None:
        state = self._shared()
        if state != self._shown_state:
            self._shown_state = state
            the_run().emit(events.state(state))


def _written(value: Any) -> Any:
    """Return a value of the state as the framework stores it, where an object of a registered type names that."""
    session = AgentSession()
    session.state["value"] = value
    with warnings.catch_warnings():
        # These are about storing a session, which the user has not asked for.
        warnings.simplefilter("ignore")
        return session.to_dict()["state"]["value"]


def _restored(state: Event) -> Any:
    return AgentSession.from_dict({"session_id": "", "state": state}).state


def _changes(old: Event, new: Event) -> Event:
    return {key: value for key, value in new.items() if key not in old or old[key] != value}
