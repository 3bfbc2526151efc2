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

from gentui_host import events, history
from gentui_host.errors import HostError
from gentui_host.events import Event
from gentui_host.framework import Request, is_instance
from gentui_host.history import Message
from gentui_host.runners.agno.agents import TEAM, copy_of
from gentui_host.runners.agno.questions import answer_to, resolve
from gentui_host.runners.agno.state import merged_state
from gentui_host.runners.agno.tracing.cards import Cards, current_cards
from gentui_host.runners.agno.translator import Translator
from gentui_host.runners.agno.turn import Call, Turn

_DEFAULT_HISTORY_RUNS = 3


class Thread:
    """One conversation: a copy of the user's agent, and its session."""

    def __init__(self, original: Any, id: str) -> None:
        self._original = original
        self._id = id
        self._agent: Any = None
        self._turn = Turn()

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
            start = partial(self._agent.acontinue_run, self._turn.output)
        else:
            arguments = await self._begin_turn(request)
            start = partial(self._agent.arun, **arguments)
            limit = self._agent.num_history_runs
            if limit == _DEFAULT_HISTORY_RUNS and len(_user_messages(request)) == limit + 2:
                yield events.notice(f"Agno sends the model only the last {limit} turns. Set num_history_runs for more.")
        streaming = {"stream": True, "stream_events": True, "yield_run_output": True}
        cards = Cards()
        current_cards.set(cards)
        stream = start(session_id=self._id, run_context=self._turn.context, **streaming)
        translator = Translator(self._turn, request, cards)
        async with aclosing(stream):
            async for item in stream:
                for event in translator.read(item):
                    yield event
        for event in translator.close(parses_reply=self._agent.parse_response):
            yield event

    async def _begin_turn(self, request: Request) -> dict[str, Any]:
        """Return the arguments of `arun`. The adapter ignores history, so a session that lacks it is rebuilt."""
        user_messages = _user_messages(request)
        if not user_messages:
            raise HostError("The request has no message from the user.")
        *earlier, newest = user_messages
        last_turn = self._turn
        self._turn = Turn()
        if last_turn.context is not None and (not earlier or last_turn.has_answered(earlier[-1])):
            state = merged_state(last_turn.context.session_state, request)
        else:
            messages = history.own_messages(request)
            state = await self._open_session(messages[: messages.index(newest)], request)
        given = RunAgentInput.model_validate({**request, "messages": [newest]})
        tools = adapter.parse_client_tools(given.tools)
        context = RunContext(run_id=events.new_id(), session_id=self._id, session_state=state, client_tools=tools)
        self._turn = Turn(newest["id"], context)
        images, audio, videos, files = adapter.extract_media(given.messages)
        arguments = {"input": adapter.extract_user_input(given.messages), "run_id": context.run_id}
        arguments.update(images=images or None, audio=audio or None, videos=videos or None, files=files or None)
        # In the RunContext, where `run_entity` puts them, they would replace the agent's own.
        if dependencies := adapter.extract_context(given.context):
            arguments.update(dependencies=dependencies, add_dependencies_to_context=True)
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
        if agent.db is None:
            agent.db = InMemoryDb()
            # Otherwise each turn would parse all those before it.
            agent.cache_session = True
        elif stored := await agent.aget_session(self._id):
            return merged_state((stored.session_data or {}).get("session_state"), request)
        state = merged_state(copy.deepcopy(agent.session_state), request)
        if earlier:
            await self._store_history(earlier, state)
        return state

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
            if message.role == "user" or not runs:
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
    for message in messages:
        role = message["role"]
        text = history.text_of(message)
        if role in ("user", "assistant"):
            calls = message.get("toolCalls") or []
            tool_names.update({call["id"]: call["function"]["name"] for call in calls})
            yield AgnoMessage(role=role, content=text or None, tool_calls=calls or None)
        elif role == "tool" and message["toolCallId"] in tool_names:
            call_id = message["toolCallId"]
            yield AgnoMessage(role=role, content=text, tool_call_id=call_id, tool_name=tool_names[call_id])
