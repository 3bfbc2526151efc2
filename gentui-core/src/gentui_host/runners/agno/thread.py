"""Begins or continues a turn, in a session that holds the conversation."""

from __future__ import annotations

import copy
import inspect
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from functools import partial
from typing import Any

from ag_ui.core import RunAgentInput
from agno.models.message import Message as AgnoMessage
from agno.os.interfaces.agui import input as adapter
from agno.run.agent import RunOutput
from agno.run.base import RunContext, RunStatus

from gentui_host import events, history, inputs
from gentui_host.errors import HostError
from gentui_host.events import Event
from gentui_host.framework import Request, is_instance
from gentui_host.history import Message
from gentui_host.runners.agno.agents import TEAM, copy_of
from gentui_host.runners.agno.media import file_notices, read_content
from gentui_host.runners.agno.options import hides_dependencies, option_notices, run_options, user_id_in
from gentui_host.runners.agno.questions import answer_to, resolve
from gentui_host.runners.agno.state import share_with_paused_members, shown_state
from gentui_host.runners.agno.tracing.cards import Cards, current_cards
from gentui_host.runners.agno.translator import Translator
from gentui_host.runners.agno.turn import Call, Turn

_DEFAULT_HISTORY_RUNS = 3
_TOOL_MEDIA_TEXT = "The results above came with these files."


class Thread:
    """One conversation: a copy of the user's agent, and its session."""

    def __init__(self, original: Any, id: str) -> None:
        self._original = original
        self._id = id
        self._agent: Any = None
        self._turn = Turn()
        self._options: dict[str, Any] = {}
        """Those that the turn's RunContext was last given."""
        self._client_state = inputs.ClientState()

    def take_questions(self, request: Request) -> list[Call]:
        """Close and return the open questions if the request answers them, so that no second request can."""
        questions = self._turn.questions
        if not history.is_answer(request) or not any(answer_to(call, request) for call in questions):
            return []
        self._turn.questions = []
        return questions

    async def run(self, request: Request, questions: list[Call]) -> AsyncGenerator[Event, None]:
        """Continue the turn that asked `questions` or, with none, begin one."""
        if questions:
            for call in questions:
                resolve(call, request)
            start = partial(self._agent.acontinue_run, self._turn.output, **self._continue_turn(request))
        else:
            arguments = await self._begin_turn(request)
            start = partial(self._agent.arun, **arguments)
            limit = self._agent.num_history_runs
            if limit == _DEFAULT_HISTORY_RUNS and len(_user_messages(request)) == limit + 2:
                yield events.notice(f"Agno sends the model only the last {limit} turns. Set num_history_runs for more.")
        for notice in option_notices(request, self._original, self._agent.user_id) + file_notices(request, self._agent):
            yield notice
        streaming = {"stream": True, "stream_events": True, "yield_run_output": True}
        cards = Cards()
        current_cards.set(cards)
        stream = start(session_id=self._id, run_context=self._turn.context, **streaming)
        translator = Translator(self._turn, request, cards, self._client_state)
        async with aclosing(stream):
            async for item in stream:
                for event in translator.read(item):
                    yield event
        for event in translator.close(parses_reply=self._agent.parse_response):
            yield event
        self._client_state.mark_run_ended()

    def _continue_turn(self, request: Request) -> dict[str, Any]:
        """Take what has changed while a question was open, and return the arguments of `acontinue_run`."""
        self._take_state(self._turn.context.session_state, request)
        share_with_paused_members(self._agent, self._turn.context.session_state)
        options = run_options(request)
        # Agno calls the agent's dependency functions again if it is given dependencies.
        changed = {name: value for name, value in options.items() if value != self._options[name]}
        self._options = options
        return changed

    async def _begin_turn(self, request: Request) -> dict[str, Any]:
        """Return the arguments of `arun`. The adapter ignores history, so a session that lacks it is rebuilt."""
        user_messages = _user_messages(request)
        if not user_messages:
            raise HostError("The request has no message from the user.")
        *earlier, newest = user_messages
        last_turn = self._turn
        self._turn = Turn()
        follows = last_turn.context is not None and (not earlier or last_turn.has_answered(earlier[-1]))
        if follows and self._agent.user_id == user_id_in(request, self._original):
            state = dict(last_turn.context.session_state)
            self._take_state(state, request)
        else:
            messages = history.own_messages(request)
            state = await self._open_session(messages[: messages.index(newest)], request)
        given = RunAgentInput.model_validate({**request, "messages": []})
        tools = adapter.parse_client_tools(given.tools)
        ids = {"run_id": events.new_id(), "session_id": self._id, "user_id": self._agent.user_id}
        context = RunContext(**ids, session_state=state, client_tools=tools)
        self._turn = Turn(newest["id"], context)
        self._options = run_options(request)
        text, media = read_content(newest)
        arguments = {"input": text, "run_id": context.run_id, **media}
        arguments.update({name: value for name, value in self._options.items() if value})
        if "dependencies" in arguments and not hides_dependencies(self._agent):
            arguments["add_dependencies_to_context"] = True
        return arguments

    async def _open_session(self, earlier: list[Message], request: Request) -> dict[str, Any]:
        """Make the agent and its session, and return the state. A session in the user's own db is left as it is."""
        from agno.db.in_memory import InMemoryDb

        agent = copy_of(self._original)
        self._agent = agent
        agent.set_id()
        # An agent that asks for history keeps its own limit, even Agno's default.
        if not agent.add_history_to_context and agent.num_history_runs == _DEFAULT_HISTORY_RUNS:
            agent.num_history_runs = None
        agent.add_history_to_context = True
        # Each run is given the whole state. Agno would merge it with the stored one, and so bring back a removed key.
        agent.overwrite_db_session_state = True
        agent.user_id = user_id_in(request, self._original)
        if agent.db is None:
            agent.db = InMemoryDb()
            # Otherwise each turn would parse all those before it.
            agent.cache_session = True
        elif stored := await agent.aget_session(self._id):
            agent.user_id = stored.user_id or agent.user_id
            state = dict((stored.session_data or {}).get("session_state") or {})
            self._take_state(state, request, shown_state(state))
            return state
        state = copy.deepcopy(agent.session_state or {})
        self._take_state(state, request)
        if earlier:
            await self._store_history(earlier, state)
        return state

    def _take_state(self, state: dict[str, Any], request: Request, stored: Any = None) -> None:
        """Give `state` the request's values, and remove the keys that the user has removed.

        A value that is the same as JSON stays the object that it is. A default that the client has never had stays too.
        """
        differences = inputs.state_edits(request.get("state"), shown_state(state))
        state.update(copy.deepcopy(differences.changed))
        for key in self._client_state.take_edits(request, stored).removed:
            state.pop(key, None)

    async def _store_history(self, messages: list[Message], state: dict[str, Any]) -> None:
        """Save a session with a finished run for each turn of `messages`."""
        from agno.run.team import TeamRunOutput
        from agno.session import AgentSession, TeamSession

        agent = self._agent
        is_team = is_instance(agent, TEAM)
        session_class = TeamSession if is_team else AgentSession
        run_class = TeamRunOutput if is_team else RunOutput
        ids = {"session_id": self._id, "user_id": agent.user_id, "team_id" if is_team else "agent_id": agent.id}
        if agent.introduction:
            messages = [{"role": "assistant", "content": agent.introduction}, *messages]
        runs: list[Any] = []
        for message in _agno_messages(messages):
            if not runs or (message.role == "user" and message.content != _TOOL_MEDIA_TEXT):
                runs.append(run_class(run_id=events.new_id(), status=RunStatus.completed, messages=[], **ids))
            runs[-1].messages.append(message)
        session = session_class(**ids, session_data={"session_state": state}, created_at=int(time.time()))
        await agent.asave_session(session)
        if self._original.db is None:
            cached = await agent.aget_session(self._id)
            cached.runs = runs
            return
        for index, run in enumerate(runs):
            saving = agent.db.upsert_run(run=run, session_id=self._id, user_id=agent.user_id, run_index=index)
            if inspect.isawaitable(saving):
                await saving


def _user_messages(request: Request) -> list[Message]:
    return [message for message in history.own_messages(request) if message["role"] == "user"]


def _agno_messages(messages: list[Message]) -> Iterator[Any]:
    tool_names: dict[str, str] = {}
    tool_media: dict[str, list[Any]] = {}
    for message in messages:
        role = message["role"]
        text, media = read_content(message)
        if tool_media and role != "tool":
            # As in a live run, since most models take no file in a result.
            yield AgnoMessage(role="user", content=_TOOL_MEDIA_TEXT, **tool_media)
            tool_media = {}
        if role in ("user", "assistant"):
            calls = message.get("toolCalls") or []
            tool_names.update({call["id"]: call["function"]["name"] for call in calls})
            content = text if role == "user" else text or None
            yield AgnoMessage(role=role, content=content, tool_calls=calls or None, **media)
        elif role == "tool" and message["toolCallId"] in tool_names:
            call_id = message["toolCallId"]
            yield AgnoMessage(role=role, content=text, tool_call_id=call_id, tool_name=tool_names[call_id])
            for field, found in media.items():
                tool_media.setdefault(field, []).extend(found)
