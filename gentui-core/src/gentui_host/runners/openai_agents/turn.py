"""Runs the agent for one message of the user's."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator
from typing import Any

from agents import RunConfig, Runner
from agents.run import ModelInputData

from gentui_host import history
from gentui_host.errors import HostError
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.instructions import context_text
from gentui_host.runners.openai_agents.cards import Card
from gentui_host.runners.openai_agents.current import CurrentRun, current_run
from gentui_host.runners.openai_agents.frontend_tools import FrontendTools
from gentui_host.runners.openai_agents.items import Item, as_item
from gentui_host.runners.openai_agents.json_data import as_json_or_text
from gentui_host.runners.openai_agents.mcp_servers import McpServers
from gentui_host.runners.openai_agents.messages import last_handoff, user_ids
from gentui_host.runners.openai_agents.output import Output
from gentui_host.runners.openai_agents.questions import Questions
from gentui_host.runners.openai_agents.run_context import RunContext
from gentui_host.runners.openai_agents.scopes import Scope
from gentui_host.runners.openai_agents.transcript import Transcript


class Turn:
    """What one message of the user's sets off. It takes one more run for each time that it pauses."""

    def __init__(
        self, request: Request, agent: Any, items: list[Item], context: RunContext, servers: McpServers
    ) -> None:
        self.agent = agent
        """The agent that has the conversation."""
        self.input: Any = items
        """The history, or the SDK's RunState while the turn is paused."""
        self.context = context
        self.servers = servers
        self.structured_result: Any = None
        """The final output, unless it is just the model's text."""
        self.frontend = FrontendTools(request.get("tools") or [])
        self.output = Output(context)
        self.main = Transcript(self.output)
        self.subagents: list[Transcript] = []
        messages = history.own_messages(request)
        self._user_ids = user_ids(messages)
        self._was_handed_off = last_handoff(messages) is not None
        self._context_text = context_text(request)
        self._questions = Questions()
        self._frontend_calls: list[Any] = []
        """The SDK's approval items for the calls that wait for the client's results."""

    @property
    def is_paused(self) -> bool:
        return self._questions.are_open or bool(self._frontend_calls)

    def is_followed_by(self, request: Request) -> bool:
        """Return whether the request has this turn's messages, and one more message from the user."""
        messages = history.own_messages(request)
        if self.is_paused or not messages or messages[-1]["role"] != "user":
            return False
        return user_ids(messages[:-1]) == self._user_ids

    def is_answered_by(self, request: Request) -> bool:
        if not self.is_paused or not history.is_answer(request):
            return False
        if not self._questions.were_asked(request.get("resume") or []):
            return False
        return user_ids(history.own_messages(request)) == self._user_ids

    def take_answers(self, request: Request) -> None:
        """Tell the SDK what may run, and which of the client's tools have their results."""
        self._context_text = context_text(request)
        self._questions.answer(request.get("resume") or [], self.input)
        self.frontend.read_results(request["messages"])
        for approval in self._frontend_calls:
            if self.frontend.has_result(approval.call_id):
                self.main.cards.note_client_result(approval.call_id)
                self.input.approve(approval)
        self._frontend_calls = []

    def interrupts(self) -> list[Event]:
        return self._questions.interrupts()

    async def stream(self) -> AsyncGenerator[Event, None]:
        """Run the agent until it ends or pauses. Yield all that comes between the run's first and last event."""
        task = asyncio.create_task(self._run())
        task.add_done_callback(lambda task: self.output.end_run())
        try:
            while (event := await self.output.next_event()) is not None:
                yield event
            task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def _run(self) -> None:
        current_run.set(CurrentRun(self, self.main))
        scope = Scope("agent")
        scope.begin(self.agent.name)
        with scope.as_current():
            await self._run_agent()
        scope.end()

    async def _run_agent(self) -> None:
        if self._was_handed_off or self.main.has_handed_off:
            self.main.start_step(self.agent.name)
        config = RunConfig(call_model_input_filter=self._add_context) if self._context_text else None
        result = Runner.run_streamed(
            self.agent, self.input, context=self.context.value, hooks=self.main.hooks, run_config=config
        )
        try:
            # Nothing is awaited in this loop, so it sees each piece of a response before a hook sees the whole.
            async for event in result.stream_events():
                self.main.show_stream_event(event)
        except asyncio.CancelledError:
            result.cancel()
            await asyncio.wait([result.run_loop_task])
            raise
        finally:
            self.main.show_remainder()
        self.main.end_step()
        if not result.interruptions and result.run_loop_task.cancelled():
            raise HostError("The agent's own code cancelled the run.")

        self.agent = result.last_agent
        if result.interruptions:
            self._pause(result)
        else:
            self._finish(result)

    def _add_context(self, call: Any) -> Any:
        """Put the request's context behind an agent's instructions. The SDK has no other place that a model reads."""
        texts = (call.model_data.instructions, self._context_text)
        return ModelInputData(input=call.model_data.input, instructions="\n\n".join(filter(None, texts)))

    def _pause(self, result: Any) -> None:
        self.input = result.to_state()
        for approval in result.interruptions:
            card = self._card_of(approval)
            if card.subagent is None and self.frontend.was_offered(approval.agent, card.name):
                self._frontend_calls.append(approval)
            else:
                self._questions.ask(approval, card)

    def _finish(self, result: Any) -> None:
        self.input = result.to_input_list()
        is_model_text = isinstance(result.final_output, str) and self.agent.tool_use_behavior == "run_llm_again"
        if not is_model_text:
            self.structured_result = as_json_or_text(result.final_output)

    def _card_of(self, approval: Any) -> Card:
        """Return the card that shows exactly what is asked about. Two agents may have given their calls one id."""
        call = as_item(approval.raw_item)
        for transcript in (self.main, *self.subagents):
            card = transcript.cards.get(approval.call_id)
            if card is None or card.has_result or self._questions.is_asking_about(card):
                continue
            if card.shows(call):
                return card
        raise HostError(f"The agent asked to run {approval.name}, but its model was not seen to make that call.")
