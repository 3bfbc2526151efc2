"""Takes one turn, and mends the adapter's events."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from contextvars import ContextVar
from typing import Any
from weakref import WeakSet

from agent_framework import AgentResponseUpdate, MiddlewareTermination

from gentui_host import events, inputs
from gentui_host.errors import HostError, sole_error
from gentui_host.events import Event
from gentui_host.framework import Request, trace_exception
from gentui_host.instructions import context_text
from gentui_host.json_text import to_json
from gentui_host.runners.agent_framework import private_api, tracing
from gentui_host.runners.agent_framework.content import HIDDEN_CAUSE, file_notices
from gentui_host.runners.agent_framework.failures import describe_error
from gentui_host.runners.agent_framework.thread import Thread, user_message_ids

_ADAPTER_FIELD_PREFIX = "_agentFramework"
_REPEATED_IN_CUSTOM_EVENTS = ("usage", "status", "function_approval_request", "request_info", "WorkflowInterruptEvent")
current_run: ContextVar[Run | None] = ContextVar("gentui_run", default=None)
current_call: ContextVar[str | None] = ContextVar("gentui_call", default=None)


class Run:
    """Mends the adapter's events, and merges them with those of the agents that it does not show."""

    def __init__(self, request: Request, thread: Thread, agents_with_servers: list[Any]) -> None:
        self.request = request
        self.thread = thread
        self.agents_with_servers = agents_with_servers
        self.queue: asyncio.Queue[Event | None] = asyncio.Queue()
        self.usage_readers: list[Callable[[], Event]] = []
        """One for each run of an agent."""
        self.shown_updates: WeakSet[Any] = WeakSet()
        self.causes: dict[str, str] = {}
        """Why each call failed, by its id."""
        self.result_parts: dict[str, list[Event]] = {}
        """The content of each result that holds a file, by its call's id. The adapter sends only the text."""
        self.unanswered: dict[str, str | None] = {}
        """The calls with no result yet, each with its sub-agent's id."""
        self.result: Any = None
        self.error: Exception | None = None
        self._streaming: set[str] = set()
        self._loop = asyncio.get_running_loop()

    async def work(self) -> Event:
        """Take the turn, and return the event that ends the run."""
        current_run.set(self)
        # The adapter starts a workflow's run only at its first event, and ours may come sooner.
        self.emit(events.run_started(self.request))
        try:
            with tracing.traced("agent", self.thread.name) as span:
                last = await self._relay_turn()
                if last["type"] == "RUN_ERROR":
                    span.end(error=last["message"])
            return self._finish(last) if last["type"] == "RUN_FINISHED" else last
        except HostError:
            raise
        except Exception as error:
            trace_exception(error)
            self.thread.report_state()
            return events.run_error(describe_error(error), type(sole_error(error)).__name__, self._usage())
        finally:
            self._loop.call_soon(self.queue.put_nowait, None)

    async def _relay_turn(self) -> Event:
        """Emit the adapter's events, and return the one with which it ends the run."""
        last: Event = {}
        for notice in inputs.shape_notices(self.request) + file_notices(self.request):
            self.emit(notice)
        async with aclosing(self.thread.take_turn()) as stream:
            async for event in stream:
                if event["type"] in ("RUN_FINISHED", "RUN_ERROR"):
                    last = event
                elif event["type"] != "RUN_STARTED":
                    self.emit(event)
        if self.error is not None:
            raise self.error
        if last["type"] == "RUN_FINISHED" and not self.thread.has_run_agent:
            self._report_unused_inputs()
        return last

    def with_inputs(self, options: dict[str, Any]) -> dict[str, Any]:
        """Return the options of an Agent's run, with the request's context and props.

        The adapter drops the context, and gives the props to tools only in a graph, where they outlive their request.
        """
        self.thread.has_run_agent = True
        for_tools = dict(options.get("function_invocation_kwargs") or {})
        for_tools.pop("forwarded_props", None)
        if props := inputs.props_of(self.request):
            for_tools["forwarded_props"] = props
        changed = {**options, "function_invocation_kwargs": for_tools}
        if context := context_text(self.request):
            for_model = options.get("options") or {}
            instructions = "\n".join(filter(None, (for_model.get("instructions"), context)))
            changed["options"] = {**for_model, "instructions": instructions}
        return changed

    def _report_unused_inputs(self) -> None:
        reason = "Only an Agent is given that, and none has run. Your own code can read the state instead."
        notices = inputs.keys_notice(self.request, "context", inputs.context_by_description(self.request), reason)
        notices += inputs.keys_notice(self.request, "props", inputs.props_of(self.request), reason)
        for notice in notices:
            self.emit(notice)

    def emit(self, event: Event) -> None:
        """Mend an event and queue it. A synchronous tool may run an agent, so this is called from any thread."""
        call_id = event.get("toolCallId", "")
        if event["type"] == "CUSTOM" and event["name"] in _REPEATED_IN_CUSTOM_EVENTS:
            return
        if call_id in self.thread.held_calls and event["type"] != "TOOL_CALL_RESULT":
            self.thread.held_calls[call_id].append(event)
            return
        if event["type"] == "CUSTOM" and event["name"] == "workflow_output":
            self.result = event.get("value")
        elif event["type"] == "TOOL_CALL_START":
            self._streaming.add(call_id)
            self.unanswered[call_id] = event.get("subagentRunId")
        elif event["type"] == "TOOL_CALL_END":
            if call_id not in self._streaming:
                return
            self._streaming.remove(call_id)
        elif event["type"] == "TOOL_CALL_RESULT":
            self.end_arguments(call_id)
            self.unanswered.pop(call_id, None)
            event = {key: value for key, value in event.items() if not key.startswith(_ADAPTER_FIELD_PREFIX)}
            cause = self.causes.pop(call_id, None)
            if cause is not None and cause not in event["content"]:
                event["content"] += HIDDEN_CAUSE + cause
            event = events.with_status(event, failed=cause is not None)
            if parts := self.result_parts.pop(call_id, None):
                event = events.with_parts(event, parts)
        self._loop.call_soon_threadsafe(self.queue.put_nowait, event)

    def has_shown(self, output: Any) -> bool:
        """Return whether an output of a workflow is an update that its member has shown itself."""
        return isinstance(output, AgentResponseUpdate) and output in self.shown_updates

    def end_arguments(self, call_id: str) -> None:
        for event in self.thread.held_calls.pop(call_id, ()):
            self.emit(event)
        self.emit(from_agent(self.unanswered.get(call_id), {"type": "TOOL_CALL_END", "toolCallId": call_id}))

    async def observe_tool(self, context: Any, call_next: Callable[[], Awaitable[None]]) -> None:
        """Show that a tool is running, which the adapter does only at its result, and keep the cause of a failure."""
        call_id = context.metadata.get("call_id")
        self.end_arguments(call_id)
        token = current_call.set(call_id)
        try:
            with tracing.on_card(context.function, call_id):
                await call_next()
        except MiddlewareTermination:
            raise
        except Exception as error:
            self.causes[call_id] = f"{type(error).__name__}: {describe_error(error)}"
            trace_exception(error)
            raise
        finally:
            current_call.reset(token)

    def _finish(self, finished: Event) -> Event:
        interrupts = finished.get("outcome", {}).get("interrupts", [])
        for interrupt in interrupts:
            if interrupt["reason"] == "tool_call":
                self._show_call_of(interrupt)
        self.thread.interrupts = {interrupt["id"]: interrupt for interrupt in interrupts}
        self.thread.last_user_id = user_message_ids(self.request)[-1]
        result = private_api.make_json_safe(self.result)
        last = events.run_finished(self.request, interrupts=interrupts, usage=self._usage(), result=result)
        # The client would take any other call that has no result for a question.
        pending = [getattr(question, "call_id", None) for question in self.thread.questions.values()]
        if any(pending) and not interrupts:
            last["outcome"] = {"type": "success", "pendingToolCallIds": [id for id in pending if id]}
        elif not interrupts:
            for call_id in list(self.thread.held_calls):
                self.end_arguments(call_id)
            for call_id, agent_id in list(self.unanswered.items()):
                self.emit(events.tool_result(call_id, "The agent reported no result for this call.", agent=agent_id))
        return last

    def _show_call_of(self, interrupt: Event) -> None:
        """Show just what would run. Middleware may change a call and ask again, and the adapter leaves the old card."""
        call = _call_in(interrupt)
        call_id = call["call_id"]
        self.end_arguments(call_id)
        earlier = [_call_in(each) for each in self.thread.interrupts.values() if each["reason"] == "tool_call"]
        if any(each["call_id"] == call_id and each["arguments"] != call["arguments"] for each in earlier):
            self.causes[call_id] = "Not run: the agent has changed its arguments."
            self.emit(events.tool_result(call_id, self.causes[call_id]))
        self.emit(events.tool_call(call_id, call["name"], to_json(call["arguments"] or {})))

    def _usage(self) -> list[Event]:
        return [usage for read in self.usage_readers if (usage := read())]


def the_run() -> Run:
    run = current_run.get()
    assert run is not None
    return run


def _call_in(interrupt: Event) -> Event:
    call: Event = interrupt["metadata"]["agent_framework"]["function_call"]
    return call


def from_agent(agent_id: str | None, event: Event) -> Event:
    return event if agent_id is None else {**event, "subagentRunId": agent_id}
