"""Runs the main agent for one request."""

from __future__ import annotations

import asyncio
from typing import Any

from pydantic_ai import BinaryContent, DeferredToolRequests
from pydantic_ai.capabilities import ReinjectSystemPrompt

from gentui_host import events
from gentui_host.errors import HostError, describe, sole_error
from gentui_host.events import Event
from gentui_host.framework import Request, Source, trace_exception
from gentui_host.runners.pydantic_ai.agent_run import AgentRun
from gentui_host.runners.pydantic_ai.state import as_data, has_state
from gentui_host.runners.pydantic_ai.thread import Thread, adapter_for, waiting_call_ids


class Run:
    """One request. The events of the main agent and of its sub-agents all come out of `output`."""

    def __init__(self, source: Source, request: Request, thread: Thread, *, is_known: bool) -> None:
        self.loop = asyncio.get_running_loop()
        self.output: asyncio.Queue[Any] = asyncio.Queue()
        self.usage: list[Event] = []
        self.working_subagents: list[AgentRun] = []
        self._agent = source.agent
        self._module = source.module
        self._request = request
        self._thread = thread
        self._traced: list[BaseException] = []
        self._adapter = adapter_for(source.agent, request, thread, is_known=is_known)
        self._earlier_messages = thread.result.all_messages() if is_known else None
        self.input = self._adapter.run_input
        self._shown_state = request.get("state")

    async def work(self) -> Event:
        """Run the agent to its end, and return the last event."""
        main = AgentRun(self, self.name_of(self._agent))
        try:
            arguments = self._arguments(main)
            self._thread.result = None
            result = await main.follow(lambda: self._agent.run(**arguments))
        except Exception as error:
            self.trace(error)
            return events.run_error(describe(error), type(sole_error(error)).__name__, self.usage)
        else:
            finished = self._finished(result, main.outcome)
            self._remember(result)
            return finished
        finally:
            for subagent in list(self.working_subagents):
                await subagent.end(HostError("It was still working when the run ended."))

    def state_change(self) -> Event | None:
        """Return a snapshot if the agent has changed its state. The adapter leaves it to each tool to send one."""
        if not has_state(self._thread.deps.value):
            return None
        state = as_data(self._thread.deps.value.state)
        if state == self._shown_state:
            return None
        self._shown_state = state
        self._thread.deps.client_state.mark_sent(state)
        return events.state(state)

    def name_of(self, agent: Any) -> str:
        """Return an agent's name, or else that of its variable."""
        variables = vars(self._module) if self._module else {}
        names = [name for name, value in variables.items() if value is agent]
        return agent.name or next(iter(names), "agent")

    def trace(self, error: BaseException) -> None:
        """Trace an exception once, however many tools and agents it passes through."""
        if error not in self._traced:
            self._traced.append(error)
            trace_exception(error)

    def _arguments(self, main: AgentRun) -> dict[str, Any]:
        answers = self._adapter.deferred_tool_results
        messages = self._adapter.sanitize_messages(self._adapter.messages, deferred_tool_results=answers)
        main.capabilities = main.hooks()
        if self._earlier_messages is None:
            main.capabilities.append(ReinjectSystemPrompt(id=None))
        else:
            messages = self._earlier_messages + [message for message in messages if message.kind == "request"]
        return {
            "message_history": messages,
            "deferred_tool_results": answers,
            "conversation_id": self._request["threadId"],
            "deps": self._thread.deps.value,
            "output_type": [self._agent.output_type, DeferredToolRequests],
            "toolsets": [self._adapter.toolset] if self._adapter.toolset else None,
            "capabilities": main.capabilities,
            "infer_name": False,
        }

    def _finished(self, result: Any, outcome: Event | None) -> Event:
        finished = events.run_finished(self._request, usage=self.usage, result=_answer_of(result))
        if outcome is not None:
            return {**finished, "outcome": outcome}
        if waiting_call_ids(result) and result.output.approvals:
            fix = "Upgrade to pydantic-ai 2 or newer and, if you have ag-ui-protocol, to its version 1."
            raise HostError("A call needs approval, and this version cannot ask for it. The call has not run.", fix=fix)
        return finished

    def _remember(self, result: Any) -> None:
        self._thread.result = result
        for message in self._request["messages"]:
            if message["role"] == "user":
                self._thread.user_message_id = message["id"]


def _answer_of(result: Any) -> Any:
    """Return a run's output as data, or None if it is a question or the text that has been streamed."""
    if isinstance(result.output, DeferredToolRequests | BinaryContent):
        return None
    streamed = "".join(part.content for part in result.response.parts if part.part_kind == "text")
    if isinstance(result.output, str) and streamed.endswith(result.output):
        return None
    return as_data(result.output)
