"""Shows the agents that a tool or a workflow runs."""

from __future__ import annotations

import functools
from collections.abc import AsyncGenerator, Awaitable
from typing import Any

from agent_framework import AgentMiddlewareLayer, AgentResponseUpdate, Content, ResponseStream, function_middleware

from gentui_host import events
from gentui_host.runners.agent_framework import private_api, tracing
from gentui_host.runners.agent_framework.failures import describe_error
from gentui_host.runners.agent_framework.reply import Reply
from gentui_host.runners.agent_framework.run import Run, current_call, current_run, from_agent
from gentui_host.runners.agent_framework.thread import name_of


class _InnerAgent:
    """Shows an agent that a tool or a workflow runs, through the adapter's own translation.

    The adapter hides most such agents, even one that asks for approval, and mixes the words of those that it shows.
    """

    def __init__(self, run: Run, agent: Any) -> None:
        self._run = run
        self._agent = agent
        self._call_id = current_call.get()
        self._reply = Reply(run)
        self._flow = private_api.FlowState()
        self._id: str | None = None

    async def stream(self, stream: Any) -> AsyncGenerator[Any, None]:
        with self:
            async with stream:
                async for update in stream:
                    self._show(update)
                    yield update
                await stream.get_final_response()

    async def response(self, pending: Awaitable[Any]) -> Any:
        with self:
            response = await pending
            if response is not None:
                contents = [content for message in response.messages for content in message.contents]
                self._show(AgentResponseUpdate(contents=[*contents, Content.from_usage(response.usage_details or {})]))
            return response

    def __enter__(self) -> None:
        if self._call_id is None and self._run.thread.is_reply_of(self._agent):
            return
        self._id = self._run.thread.suspended.pop(id(self._agent), None) or events.new_id()
        name = name_of(self._agent)
        parent = self._run.unanswered.get(self._call_id or "")
        self._run.emit(events.subagent_started(self._id, name, call_id=self._call_id, parent=parent))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._emit(private_api.close_reasoning(self._flow))
        if self._flow.message_id:
            self._emit([{"type": "TEXT_MESSAGE_END", "messageId": self._flow.message_id}])
        # Only a workflow can resume an agent.
        is_suspended = self._flow.waiting_for_approval and self._call_id is None
        for call_id in self._flow.tool_calls_by_id.keys() & self._run.unanswered.keys():
            self._run.end_arguments(call_id)
            if self._flow.waiting_for_approval and not is_suspended:
                self._run.causes[call_id] = "Not run: an agent that a tool runs cannot ask for approval."
                self._emit([events.tool_result(call_id, self._run.causes[call_id])])
        if self._id is None:
            return
        if error is not None:
            self._emit([{"type": "SUBAGENT_ERROR", "message": describe_error(error)}])
            return
        if is_suspended:
            self._run.thread.suspended[id(self._agent)] = self._id
        self._run.emit(events.subagent_finished(self._id, suspended=is_suspended))

    def _show(self, update: Any) -> None:
        self._run.shown_updates.add(update)
        for content in self._reply.take(update).contents:
            self._emit(private_api.emit_content(content, self._flow, require_confirmation=False))

    def _emit(self, translated: list[Any]) -> None:
        for event in map(events.to_wire, translated):
            # The state is the main agent's.
            if event["type"] != "STATE_SNAPSHOT":
                self._run.emit(from_agent(self._id, event))


@functools.cache
def observe_agents() -> None:
    """Make every agent report to the run that it is part of. Outside a run, nothing changes.

    Middleware would have to be added to the user's own objects, since `as_tool` holds its agent in a closure.
    """
    original = AgentMiddlewareLayer.run

    @functools.wraps(original)
    def observed(agent: Any, *arguments: Any, **options: Any) -> Any:
        run = current_run.get()
        if run is None:
            return original(agent, *arguments, **options)
        if any(not server.is_connected for server in getattr(agent, "mcp_tools", ())):
            run.agents_with_servers.append(agent)
        # An agent that a tool runs gets what that tool passes on.
        if current_call.get() is None:
            options = run.with_inputs(options)
            if options.get("session") is not None:
                run.thread.share_state(options["session"])
        observer = function_middleware(functools.partial(run.observe_tool))
        options["middleware"] = [*(options.get("middleware") or ()), observer]
        start = functools.partial(original, agent, *arguments, **options)
        if agent is run.thread.agent:
            return start()
        started = tracing.trace_agent(name_of(agent), start)
        inner = _InnerAgent(run, agent)
        if options.get("stream"):
            return ResponseStream(inner.stream(started), finalizer=lambda _: started.get_final_response())
        return inner.response(started)

    AgentMiddlewareLayer.run = observed
