"""Takes each request to a new turn of its thread, or to the paused turn that it answers."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from gentui_host import events, history
from gentui_host.errors import HostError, sole_error
from gentui_host.events import Event
from gentui_host.framework import Request, trace_exception
from gentui_host.recent import RecentThreads
from gentui_host.runners.openai_agents.context_class import find_context_class
from gentui_host.runners.openai_agents.failures import explain
from gentui_host.runners.openai_agents.files import file_notices
from gentui_host.runners.openai_agents.instrument import instrument_sdk
from gentui_host.runners.openai_agents.mcp_servers import McpServers
from gentui_host.runners.openai_agents.messages import input_items, last_handoff
from gentui_host.runners.openai_agents.run_context import RunContext
from gentui_host.runners.openai_agents.team import find_handoff_target, whole_team
from gentui_host.runners.openai_agents.turn import Turn


class OpenAIAgentsRunner:
    """Runs one agent for any number of threads."""

    def __init__(self, agent: Any) -> None:
        instrument_sdk()
        self._agent = agent
        self._context_class = find_context_class(whole_team(agent))
        self._servers = McpServers()
        self._turns = RecentThreads[Turn]()
        """The last turn of each thread, if it succeeded or is paused."""

    async def run(self, request: Request) -> AsyncGenerator[Event, None]:
        thread_id = request["threadId"]
        # Until this run has ended well, the thread is unknown. So an answer counts once, and a failure rebuilds.
        last = self._turns.take(thread_id)
        if last is not None and last.is_answered_by(request):
            turn = last
            self._resume(turn, request)
        elif _needs_paused_turn(request):
            for event in history.stale_answer(request):
                yield event
            return
        elif last is not None and last.is_followed_by(request):
            turn = self._next_turn(request, last)
        else:
            turn = self._rebuilt_turn(request)

        yield events.run_started(request)
        for notice in turn.context.notices(request) + file_notices(request, turn.agent):
            yield notice
        try:
            async with aclosing(turn.stream()) as stream:
                async for event in stream:
                    yield event
        except Exception as error:
            trace_exception(error)
            code = "AGENT_ERROR" if isinstance(error, HostError) else type(sole_error(error)).__name__
            yield events.run_error(explain(error), code, turn.output.take_usage())
            return
        self._turns.put(thread_id, turn)
        usage = turn.output.take_usage()
        yield events.run_finished(request, interrupts=turn.interrupts(), usage=usage, result=turn.structured_result)

    async def aclose(self) -> None:
        await self._servers.aclose()

    def _resume(self, turn: Turn, request: Request) -> None:
        try:
            turn.context.take(request)
        except HostError:
            # Nothing has run, so the user may mend the state and answer again.
            self._turns.put(request["threadId"], turn)
            raise
        turn.take_answers(request)

    def _next_turn(self, request: Request, last: Turn) -> Turn:
        """Go on from the SDK's own history. It holds more than the request, such as reasoning."""
        new_message = history.own_messages(request)[-1]
        items = [*last.input, *input_items([new_message], last.agent)]
        last.context.take(request)
        return Turn(request, last.agent, items, last.context, self._servers)

    def _rebuilt_turn(self, request: Request) -> Turn:
        """Start from the request's messages and state, with the agent that last had the conversation."""
        messages = history.own_messages(request)
        context = RunContext(self._context_class)
        context.take(request)
        name = last_handoff(messages)
        found = self._agent if name is None else find_handoff_target(self._agent, name)
        agent = found or self._agent
        turn = Turn(request, agent, input_items(messages, agent), context, self._servers)
        if found is None:
            line = f"{name} had the conversation, but cannot be found. {self._agent.name} goes on with it."
            turn.output.emit(events.notice(line))
        return turn


def _needs_paused_turn(request: Request) -> bool:
    """Return whether the request is an answer that a rebuilt thread cannot take."""
    if request.get("resume"):
        return True
    return history.is_answer(request) and bool(history.unanswered_calls(request))
