"""Microsoft Agent Framework's agents and workflows, run by its adapter, agent-framework-ag-ui.

Each thread has an adapter of its own, around a copy of the user's object whose `run` we stand between.
"""

from __future__ import annotations

import asyncio
import copy
import functools
import inspect
import json
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any, ClassVar, get_type_hints
from weakref import WeakSet

from gentui_host import events, history
from gentui_host.errors import HostError, describe, sole_error
from gentui_host.events import Event
from gentui_host.framework import MAX_THREADS, Framework, Request, Source, is_instance, trace_exception
from gentui_host.imports import defer_package_init

# Private names are here and in `_private`.
_BASE_AGENT = "agent_framework._agents.BaseAgent"
_WORKFLOW = "agent_framework._workflows._workflow.Workflow"
_FUNCTIONAL_WORKFLOW = "agent_framework._workflows._functional.FunctionalWorkflow"
_WORKFLOW_DEFINITION = "agent_framework._workflows._functional.FunctionalWorkflowDefinition"
_WORKFLOW_AGENT = "agent_framework._workflows._agent.WorkflowAgent"
_HANDOFF_REQUEST = "agent_framework_orchestrations._handoff.HandoffAgentUserRequest"
# Each review's response, with its field for the user's comments. With none in it, the response means yes.
_REVIEW_FIELDS = {
    "agent_framework_orchestrations._magentic.MagenticPlanReviewResponse": "review",
    "agent_framework_orchestrations._orchestration_request_info.AgentRequestInfoResponse": "messages",
}
_REVIEW_SCHEMA = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "reason": {"type": "string"}},
    "required": ["approved"],
}
_INTERNAL_STATE_PREFIXES = ("_", "in_memory", "tool_approval", "message_injection.")

_ADAPTER_FIELD_PREFIX = "_agentFramework"
_HIDDEN_CAUSE = "\nThe model was not told the cause: "
_REPEATED_IN_CUSTOM_EVENTS = ("usage", "status", "function_approval_request", "request_info", "WorkflowInterruptEvent")
_USAGE_NAMES = {
    "input_token_count": "inputTokens",
    "output_token_count": "outputTokens",
    "total_token_count": "totalTokens",
    "cache_read_input_token_count": "cachedInputTokens",
    "cache_creation_input_token_count": "cacheWriteInputTokens",
    "reasoning_output_token_count": "reasoningTokens",
}

_current_run: ContextVar[_Run | None] = ContextVar("gentui_run", default=None)
_current_call: ContextVar[str | None] = ContextVar("gentui_call", default=None)
_used_workflows: WeakSet[Any] = WeakSet()


@functools.cache
def _private() -> SimpleNamespace:
    """Import the adapter without its web server, and return the private parts that we use."""
    defer_package_init("agent_framework_ag_ui")
    from agent_framework import _sessions
    from agent_framework_ag_ui import _agent, _run_common, _utils, _workflow

    return SimpleNamespace(
        AgentAdapter=_agent.AgentFrameworkAgent,
        WorkflowAdapter=_workflow.AgentFrameworkWorkflow,
        FlowState=_run_common.FlowState,
        emit_content=_run_common._emit_content,  # noqa: SLF001
        close_reasoning=_run_common._close_reasoning_block,  # noqa: SLF001
        make_json_safe=_utils.make_json_safe,
        state_types=_sessions._STATE_TYPE_REGISTRY,  # noqa: SLF001
    )


class AgentFramework(Framework):
    name = "Agent Framework"
    agent_classes = (_BASE_AGENT,)
    team_classes = (_WORKFLOW, _FUNCTIONAL_WORKFLOW)
    builder_classes = (_WORKFLOW_DEFINITION,)
    adapter: ClassVar[dict[str, str]] = {"agent_framework_ag_ui": "agent-framework-ag-ui>=1.8.1,<1.9"}

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        _private()
        _observe_agents()
        _allow_state_types_again()
        self._threads: dict[str, _Thread] = {}
        """Those whose last run ended well. The least recently used come first."""
        self._agents_with_servers: list[Any] = []

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        thread_id = request["threadId"]
        thread = self._threads.pop(thread_id, None)
        if thread is None or not thread.continues_with(request):
            thread = await self._new_thread(request)
        if thread is None:
            for event in history.stale_answer(request):
                yield event
            return
        run = _Run(request, thread, self._agents_with_servers)
        work = asyncio.create_task(run.work())
        try:
            while (queued := await run.queue.get()) is not None:
                yield queued
            last = await work
        finally:
            await _cancel(work)
        if last["type"] == "RUN_FINISHED":
            self._threads[thread_id] = thread
            if len(self._threads) > MAX_THREADS:
                del self._threads[next(iter(self._threads))]
        yield last

    async def aclose(self) -> None:
        while self._agents_with_servers:
            await self._agents_with_servers.pop().close()

    async def _new_thread(self, request: Request) -> _Thread | None:
        """Return a thread to be rebuilt from the request, or None if it answers a question that has been lost."""
        if not _user_ids(request):
            raise HostError("The request has no message from the user.")
        is_workflow = is_instance(self.source.agent, (*self.team_classes, *self.builder_classes, _WORKFLOW_AGENT))
        if history.is_answer(request) and (is_workflow or request.get("resume") or history.unanswered_calls(request)):
            return None
        if is_workflow:
            return _WorkflowThread(await self._unused_workflow())
        return _AgentThread(self.source.agent)

    async def _unused_workflow(self) -> Any:
        """Return a workflow that has never run, since one holds the state of its conversation in itself."""
        workflow = _workflow_in(self.source.agent)
        if workflow in _used_workflows:
            workflow = _workflow_in(await self.source.make_another())
        if workflow in _used_workflows:
            fix = "Name a function that builds a new one each time, as in agent.py:build_workflow."
            raise HostError("This workflow has already run, and holds the state of that conversation.", fix=fix)
        _used_workflows.add(workflow)
        return workflow


class _Thread(ABC):
    """What one conversation keeps between its runs."""

    def __init__(self) -> None:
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

    def continues_with(self, request: Request) -> bool:
        """Return whether the request takes up just where the last run ended."""
        user_ids = _user_ids(request)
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
        return {
            **request,
            "messages": [_as_the_model_saw_it(message) for message in messages],
            "resume": resume or None,
        }

    def _safe_answer(self, entry: Event) -> Event:
        if self.interrupts[entry["interruptId"]]["reason"] != "tool_call":
            return entry
        payload = entry.get("payload")
        if entry["status"] == "resolved" and isinstance(payload, dict) and payload.get("approved") is True:
            return entry
        return {**entry, "status": "resolved", "payload": {"approved": False}}

    @abstractmethod
    def take_turn(self, run: _Run) -> AsyncGenerator[Event, None]:
        """Yield the adapter's events."""

    def is_reply_of(self, agent: Any) -> bool:
        """Return whether the words of an agent inside the target are the target's own reply."""
        return False

    def report_state(self, run: _Run) -> None:  # noqa: B027
        """Send the state, if there is one and it has changed."""


class _AgentThread(_Thread):
    """Keeps an agent's session, as a script of the user's would.

    The adapter makes a new session for each run and sends the whole conversation. That loses the session's state, and
    gives a history provider every message twice.
    """

    def __init__(self, agent: Any) -> None:
        super().__init__()
        self.agent = copy.copy(agent)
        # The framework adds a history provider to this list.
        self.agent.context_providers = list(agent.context_providers)
        stand_in = copy.copy(self.agent)
        stand_in.run = self._run_agent
        self._adapter = _private().AgentAdapter(stand_in, require_confirmation=False, emit_messages_snapshot=False)
        self._session = agent.create_session()
        self._shown_state: Event = {}
        self._has_history = False

    async def take_turn(self, run: _Run) -> AsyncGenerator[Event, None]:
        request = self.adapter_input(run.request)
        # The adapter fails if a frontend tool has the name of one of the agent's.
        own_names = {
            getattr(tool, "name", None) for tool in getattr(self.agent, "default_options", {}).get("tools", ())
        }
        request["tools"] = [tool for tool in request.get("tools") or () if tool["name"] not in own_names]
        client_names = {tool["name"] for tool in request["tools"]}
        self._has_history = self._has_history or await self._is_stored(request["threadId"])
        # With no state of its own, the adapter's snapshots hold just what `state_update` or a structured answer sets.
        self._take_state(request.pop("state", None))
        updates: Event = {}
        async for event in _events_of(self._adapter, request):
            if event["type"] == "STATE_SNAPSHOT":
                self._session.state.update(_changes(updates, event["snapshot"]))
                updates = event["snapshot"]
            if event["type"] in ("STATE_SNAPSHOT", "TOOL_CALL_RESULT", "RUN_FINISHED"):
                self.report_state(run)
            if event["type"] == "TOOL_CALL_START" and client_names and event["toolCallName"] not in client_names:
                # Beside a call to the client, it runs only once that has its result. Until then the client would
                # take it for a question.
                self.held_calls[event["toolCallId"]] = []
            if event["type"] != "STATE_SNAPSHOT":
                yield event

    async def _run_agent(self, messages: list[Any], *, session: Any, **options: Any) -> AsyncGenerator[Any, None]:
        from agent_framework import ResponseStream

        run = _the_run()
        # The adapter keeps the approvals, and requires that the session is the object that it made.
        session.state = {**self._session.state, **session.state}
        session.service_session_id = self._session.service_session_id
        self._session = session
        stream = self.agent.run(self._new_messages(messages), session=session, **options)
        self._has_history = True
        self.questions = {}
        reply = _Reply(run)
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
        from agent_framework import Content, Message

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
        from agent_framework import HistoryProvider

        return [provider for provider in self.agent.context_providers if isinstance(provider, HistoryProvider)]

    def _shared(self, state: Event) -> Event:
        """Return a copy of what the client may see and set: JSON data that is neither history nor approvals."""
        owners = [*self._history_providers(), *(self.agent.middleware or ())]
        own_keys = {getattr(owner, "source_id", None) for owner in owners}
        shared = {}
        for key, value in state.items():
            if key not in own_keys and not str(key).startswith(_INTERNAL_STATE_PREFIXES) and value != {}:
                with suppress(TypeError, ValueError):
                    shared[key] = json.loads(json.dumps(_written(value), allow_nan=False))
        return shared

    def _take_state(self, state: Any) -> None:
        if isinstance(state, dict):
            for key in self._shown_state.keys() - state.keys():
                self._session.state.pop(key, None)
            self._session.state.update(_restored(self._shared(_changes(self._shown_state, state))))
            self._shown_state = state

    def report_state(self, run: _Run) -> None:
        state = self._shared(self._session.state)
        if state != self._shown_state:
            self._shown_state = state
            run.emit(events.state(state))


class _WorkflowThread(_Thread):
    def __init__(self, workflow: Any) -> None:
        super().__init__()
        self._workflow = workflow
        stand_in = copy.copy(workflow)
        stand_in.run = self._run_workflow
        if is_instance(workflow, (_FUNCTIONAL_WORKFLOW,)):
            # This is where the adapter looks for open questions, and only a graph has it.
            vars(stand_in)["_runner_context"] = SimpleNamespace(get_pending_request_info_events=self._open_requests)
        self._adapter = _private().WorkflowAdapter(stand_in)
        self._requests: dict[str, Any] = {}
        """The event with which the workflow has asked each of its questions."""
        self._has_output = False
        self._handoff_id: str | None = None
        """The request with which a handoff waits for the user's next message."""

    def is_reply_of(self, agent: Any) -> bool:
        executors = getattr(self._workflow, "executors", {})
        members = [id for id, executor in executors.items() if getattr(executor, "agent", None) is agent]
        return any(self._workflow.is_terminal_executor(id) for id in members)

    async def take_turn(self, run: _Run) -> AsyncGenerator[Event, None]:
        request = self.adapter_input(run.request)
        if any(entry["status"] != "resolved" for entry in request["resume"] or ()):
            # After a cancel the adapter would run the workflow again. The open questions make the next turn a rebuild.
            yield events.notice("The workflow's question got no answer, so it does not go on from there.")
            yield events.run_finished(request)
            return
        if self._handoff_id is not None:
            answer = {"interruptId": self._handoff_id, "status": "resolved", "payload": request["messages"][-1:]}
            request["resume"] = [*(request["resume"] or ()), answer]
        self._handoff_id = None
        self._has_output = False
        self.questions = {}
        # The adapter would hand these to every tool, as an argument that the user's own script does not give.
        if not request.get("forwardedProps"):
            request.pop("forwardedProps", None)
        async for event in _events_of(self._adapter, request):
            if event["type"] == "RUN_FINISHED" and "outcome" in event:
                event = events.run_finished(request, interrupts=self._mend_interrupts(event["outcome"]["interrupts"]))
            if not self._is_bookkeeping(event):
                yield event
        if not self._has_output and not self._requests and run.error is None:
            yield events.notice("The workflow ended without an output. `ctx.yield_output` gives one.", "warning")

    def _safe_answer(self, entry: Event) -> Event:
        """Turn a yes or no to a review into the framework's response. A no without a reason has no such form."""
        field = _review_field(self._requests[entry["interruptId"]].response_type)
        if field is None:
            return super()._safe_answer(entry)
        payload = entry.get("payload")
        if entry["status"] != "resolved" or not isinstance(payload, dict):
            payload = {}
        if payload.get("approved") is True:
            return {**entry, "payload": {field: []}}
        if payload.get("reason"):
            return {**entry, "payload": {field: [{"role": "user", "content": str(payload["reason"])}]}}
        return {**entry, "status": "cancelled"}

    def _mend_interrupts(self, interrupts: list[Event]) -> list[Event]:
        """Leave out a handoff's wait, and offer no edit: a member runs the call that it has stored."""
        mended = []
        for interrupt in interrupts:
            if interrupt["reason"] == "tool_call":
                interrupt["responseSchema"]["properties"] = {"approved": {"type": "boolean"}}
                mended.append(interrupt)
            elif interrupt["id"] != self._handoff_id:
                mended.append(_input_interrupt(self._requests[interrupt["id"]], interrupt))
        return mended

    def _is_bookkeeping(self, event: Event) -> bool:
        """Return whether an event only repeats a step or a question. No model made the call to `request_info`."""
        if event["type"] == "ACTIVITY_SNAPSHOT":
            return bool(event["activityType"] == "executor")
        if event["type"] in ("TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END"):
            return event["toolCallId"] in (*self.questions, self._handoff_id)
        return bool(event.get("stepName", "").startswith("superstep:"))

    async def _run_workflow(self, message: list[Any] | None = None, **options: Any) -> AsyncGenerator[Any, None]:
        """Run the workflow for the adapter, and yield the events that it is to translate."""
        run = _the_run()
        self._requests = {}
        listeners: set[str] = set()
        try:
            first_input = None if message is None else self._first_input(message, run)
            async with self._workflow.run(first_input, **options) as stream:
                async for event in stream:
                    self._take_note(event)
                    # A member that is only told what another has said takes no step.
                    if event.type == "executor_invoked" and getattr(event.data, "should_respond", True) is False:
                        listeners.add(event.executor_id)
                    elif event.type == "executor_completed" and event.executor_id in listeners:
                        listeners.remove(event.executor_id)
                    elif replies := _several_replies_in(event):
                        for reply in replies:
                            run.emit(events.text(events.new_id(), reply))
                    elif not run.has_shown(event.data):
                        yield event
        except Exception as error:
            # The adapter would say only that the workflow failed.
            run.error = error
            raise

    async def _open_requests(self) -> dict[str, Any]:
        return self._requests

    def _take_note(self, event: Any) -> None:
        if event.type == "output":
            self._has_output = True
        elif event.type == "request_info":
            self._requests[event.request_id] = event
            if is_instance(event.data, (_HANDOFF_REQUEST,)):
                self._handoff_id = event.request_id
            else:
                self.questions[event.request_id] = event.data

    def _first_input(self, messages: list[Any], run: _Run) -> Any:
        """Return the messages as a type that the workflow starts with. The adapter knows only a list of them."""
        from agent_framework import AgentExecutorRequest, Message
        from pydantic import TypeAdapter

        types = _input_types(self._workflow)
        if list[Message] in types or list[str | Message] in types:
            return messages
        if AgentExecutorRequest in types:
            return AgentExecutorRequest(messages)
        if len(messages) > 1:
            run.emit(
                events.notice("The workflow starts afresh: it takes one message, and cannot be given earlier ones.")
            )
        if Message in types:
            return messages[-1]
        if not types or any(kind in (str, Any, object) for kind in types):
            return messages[-1].text
        try:
            return TypeAdapter(types[0]).validate_json(messages[-1].text)
        except Exception as error:
            fix = "Send that as JSON, or begin the workflow with an executor that takes a str."
            name = types[0].__name__ if isinstance(types[0], type) else types[0]
            raise HostError(f"The workflow starts with a value of type {name}.", str(error), fix) from error


def _several_replies_in(event: Any) -> list[str]:
    """Return the replies of an output that gathers those of several members. The adapter shows only the last."""
    from agent_framework import AgentResponse

    if event.type != "output" or not isinstance(event.data, AgentResponse):
        return []
    replies = [message.text for message in event.data.messages if message.role == "assistant" and message.text]
    return replies if len(replies) > 1 else []


class _Run:
    """Mends the adapter's events, and merges them with those of the agents that it does not show."""

    def __init__(self, request: Request, thread: _Thread, agents_with_servers: list[Any]) -> None:
        self.request = request
        self.thread = thread
        self.agents_with_servers = agents_with_servers
        self.queue: asyncio.Queue[Event | None] = asyncio.Queue()
        self.replies: list[_Reply] = []
        self.shown_updates: WeakSet[Any] = WeakSet()
        self.causes: dict[str, str] = {}
        """Why each call failed, by its id."""
        self.unanswered: dict[str, str | None] = {}
        """The calls with no result yet, each with its sub-agent's id."""
        self.result: Any = None
        self.error: Exception | None = None
        self._streaming: set[str] = set()
        self._loop = asyncio.get_running_loop()

    async def work(self) -> Event:
        """Take the turn, and return the event that ends the run."""
        _current_run.set(self)
        last: Event = {}
        # The adapter starts a workflow's run only at its first event, and ours may come sooner.
        self.emit(events.run_started(self.request))
        try:
            async with aclosing(self.thread.take_turn(self)) as stream:
                async for event in stream:
                    if event["type"] in ("RUN_FINISHED", "RUN_ERROR"):
                        last = event
                    elif event["type"] != "RUN_STARTED":
                        self.emit(event)
            if self.error is not None:
                raise self.error
            return self._finish(last) if last["type"] == "RUN_FINISHED" else last
        except HostError:
            raise
        except Exception as error:
            trace_exception(error)
            self.thread.report_state(self)
            return events.run_error(_describe(error), type(sole_error(error)).__name__, self._usage())
        finally:
            self._loop.call_soon(self.queue.put_nowait, None)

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
                event["content"] += _HIDDEN_CAUSE + cause
            event = events.with_status(event, failed=cause is not None)
        self._loop.call_soon_threadsafe(self.queue.put_nowait, event)

    def has_shown(self, output: Any) -> bool:
        """Return whether an output of a workflow is an update that its member has shown itself."""
        from agent_framework import AgentResponseUpdate

        return isinstance(output, AgentResponseUpdate) and output in self.shown_updates

    def end_arguments(self, call_id: str) -> None:
        for event in self.thread.held_calls.pop(call_id, ()):
            self.emit(event)
        self.emit(_from_agent(self.unanswered.get(call_id), {"type": "TOOL_CALL_END", "toolCallId": call_id}))

    async def observe_tool(self, context: Any, call_next: Callable[[], Awaitable[None]]) -> None:
        """Show that a tool is running, which the adapter does only at its result, and keep the cause of a failure."""
        from agent_framework import MiddlewareTermination

        call_id = context.metadata.get("call_id")
        self.end_arguments(call_id)
        token = _current_call.set(call_id)
        try:
            await call_next()
        except MiddlewareTermination:
            raise
        except Exception as error:
            self.causes[call_id] = f"{type(error).__name__}: {_describe(error)}"
            trace_exception(error)
            raise
        finally:
            _current_call.reset(token)

    def _finish(self, finished: Event) -> Event:
        interrupts = finished.get("outcome", {}).get("interrupts", [])
        for interrupt in interrupts:
            if interrupt["reason"] == "tool_call":
                self._show_call_of(interrupt)
        self.thread.interrupts = {interrupt["id"]: interrupt for interrupt in interrupts}
        self.thread.last_user_id = _user_ids(self.request)[-1]
        result = _private().make_json_safe(self.result)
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
        self.emit(events.tool_call(call_id, call["name"], events.to_json(call["arguments"] or {})))

    def _usage(self) -> list[Event]:
        return [usage for reply in self.replies if (usage := reply.usage())]


class _Reply:
    """Reads the updates of one run of one agent, for what the adapter misses in them."""

    def __init__(self, run: _Run) -> None:
        self._run = run
        self._updates: list[Any] = []
        self._streamed: set[str] = set()
        run.replies.append(self)

    def take(self, update: Any) -> Any:
        """Note an update's usage and failures, and return a copy for the adapter."""
        self._updates.append(update)
        for content in update.contents:
            if content.type == "function_result" and content.exception is not None:
                self._run.causes.setdefault(content.call_id, content.exception)
            elif content.type == "error":
                self._run.emit(events.notice(f"The model reported an error: {content.message}", "warning"))
        mended = copy.copy(update)
        mended.contents = [content for content in update.contents if not self._is_repeat(content)]
        return mended

    def usage(self) -> Event:
        from agent_framework import AgentResponse

        details = AgentResponse.from_updates(self._updates).usage_details or {}
        return {name: details[key] for key, name in _USAGE_NAMES.items() if details.get(key) is not None}

    def _is_repeat(self, content: Any) -> bool:
        """Return whether this is the whole of a passage again, with which OpenAI's client ends one."""
        if content.type not in ("text", "text_reasoning") or not content.text:
            return False
        if content.merge_mode != "replace":
            self._streamed.add(content.type)
            return False
        was_streamed = content.type in self._streamed
        self._streamed.discard(content.type)
        return was_streamed


class _InnerAgent:
    """Shows an agent that a tool or a workflow runs, through the adapter's own translation.

    The adapter hides most such agents, even one that asks for approval, and mixes the words of those that it shows.
    """

    def __init__(self, run: _Run, agent: Any) -> None:
        self._run = run
        self._agent = agent
        self._call_id = _current_call.get()
        self._reply = _Reply(run)
        self._flow = _private().FlowState()
        self._id: str | None = None

    async def stream(self, stream: Any) -> AsyncGenerator[Any, None]:
        with self:
            async with stream:
                async for update in stream:
                    self._show(update)
                    yield update
                await stream.get_final_response()

    async def response(self, pending: Awaitable[Any]) -> Any:
        from agent_framework import AgentResponseUpdate, Content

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
        name = self._agent.name or type(self._agent).__name__
        parent = self._run.unanswered.get(self._call_id or "")
        self._run.emit(events.subagent_started(self._id, name, call_id=self._call_id, parent=parent))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._emit(_private().close_reasoning(self._flow))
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
            self._emit([{"type": "SUBAGENT_ERROR", "message": _describe(error)}])
            return
        if is_suspended:
            self._run.thread.suspended[id(self._agent)] = self._id
        self._run.emit(events.subagent_finished(self._id, suspended=is_suspended))

    def _show(self, update: Any) -> None:
        self._run.shown_updates.add(update)
        for content in self._reply.take(update).contents:
            self._emit(_private().emit_content(content, self._flow, require_confirmation=False))

    def _emit(self, translated: list[Any]) -> None:
        for event in map(events.to_wire, translated):
            # The state is the main agent's.
            if event["type"] != "STATE_SNAPSHOT":
                self._run.emit(_from_agent(self._id, event))


@functools.cache
def _observe_agents() -> None:
    """Make every agent report to the run that it is part of. Outside a run, nothing changes.

    Middleware would have to be added to the user's own objects, since `as_tool` holds its agent in a closure.
    """
    from agent_framework import AgentMiddlewareLayer, ResponseStream, function_middleware

    original = AgentMiddlewareLayer.run

    @functools.wraps(original)
    def observed(agent: Any, *arguments: Any, **options: Any) -> Any:
        run = _current_run.get()
        if run is None:
            return original(agent, *arguments, **options)
        if any(not server.is_connected for server in getattr(agent, "mcp_tools", ())):
            run.agents_with_servers.append(agent)
        observer = function_middleware(functools.partial(run.observe_tool))
        options["middleware"] = [*(options.get("middleware") or ()), observer]
        started = original(agent, *arguments, **options)
        if agent is run.thread.agent:
            return started
        inner = _InnerAgent(run, agent)
        if options.get("stream"):
            return ResponseStream(inner.stream(started), finalizer=lambda _: started.get_final_response())
        return inner.response(started)

    AgentMiddlewareLayer.run = observed


@functools.cache
def _allow_state_types_again() -> None:
    """Let a module that calls `register_state_type` be imported again. The framework would refuse its new classes."""
    import agent_framework

    original = agent_framework.register_state_type
    registry = _private().state_types

    @functools.wraps(original)
    def register(cls: type, **options: Any) -> None:
        for type_id, known in list(registry.items()):
            if known.cls is not cls and repr(known.cls) == repr(cls):
                del registry[type_id]
        original(cls, **options)

    for module in (agent_framework, sys.modules[original.__module__]):
        vars(module)["register_state_type"] = register


async def _events_of(adapter: Any, request: Request) -> AsyncGenerator[Event, None]:
    async with aclosing(adapter.run(request)) as stream:
        async for event in stream:
            yield events.to_wire(event)


async def _cancel(task: asyncio.Task[Any]) -> None:
    """Wait until a task has ended. Each further stop is passed on, since a tool may swallow one."""
    while not task.done():
        task.cancel()
        with suppress(asyncio.CancelledError):
            await asyncio.wait([task])


def _the_run() -> _Run:
    run = _current_run.get()
    assert run is not None
    return run


def _workflow_in(target: Any) -> Any:
    if is_instance(target, (_WORKFLOW_DEFINITION,)):
        return target.build()
    return target.workflow if is_instance(target, (_WORKFLOW_AGENT,)) else target


def _input_types(workflow: Any) -> list[Any]:
    from agent_framework import RunContext

    if is_instance(workflow, (_WORKFLOW,)):
        return list(workflow.input_types)
    hints = get_type_hints(inspect.unwrap(workflow))
    return [hint for name, hint in hints.items() if name != "return" and hint is not RunContext]


def _review_field(response_type: Any) -> str | None:
    return _REVIEW_FIELDS.get(f"{getattr(response_type, '__module__', '')}.{getattr(response_type, '__name__', '')}")


def _input_interrupt(asked: Any, interrupt: Event) -> Event:
    """Return a workflow's question with its own words. The adapter's has no message, and no schema for a class."""
    from pydantic import PydanticUserError, TypeAdapter

    schema = interrupt.get("responseSchema")
    if _review_field(asked.response_type):
        schema = _REVIEW_SCHEMA
    else:
        with suppress(PydanticUserError):
            schema = TypeAdapter(asked.response_type).json_schema()
    question = {"id": interrupt["id"], "reason": "input_required", "responseSchema": schema}
    details = _as_data(asked.data)
    if isinstance(details, str):
        return {**question, "message": details}
    if not isinstance(details, dict):
        details = {"request": details}
    prompts = [key for key in ("prompt", "question", "message") if isinstance(details.get(key), str)]
    message = details.pop(prompts[0]) if prompts else f"The workflow needs your answer to {type(asked.data).__name__}."
    return {**question, "message": message, "metadata": details}


def _as_data(value: Any) -> Any:
    """Return a value as JSON data, with each message as its text."""
    from pydantic_core import to_jsonable_python

    def as_text(item: Any) -> str:
        return getattr(item, "text", None) or str(item)

    return to_jsonable_python(value, fallback=as_text, bytes_mode="base64", inf_nan_mode="strings")


def _call_in(interrupt: Event) -> Event:
    call: Event = interrupt["metadata"]["agent_framework"]["function_call"]
    return call


def _user_ids(request: Request) -> list[str]:
    return [message["id"] for message in request["messages"] if message["role"] == "user"]


def _as_the_model_saw_it(message: history.Message) -> history.Message:
    if message["role"] != "tool":
        return message
    return {**message, "content": history.text_of(message).partition(_HIDDEN_CAUSE)[0]}


def _written(value: Any) -> Any:
    """Return a value of the state as the framework stores it, where an object of a registered type names that."""
    from agent_framework import AgentSession

    session = AgentSession()
    session.state["value"] = value
    with warnings.catch_warnings():
        # These are about storing a session, which the user has not asked for.
        warnings.simplefilter("ignore")
        return session.to_dict()["state"]["value"]


def _restored(state: Event) -> Any:
    from agent_framework import AgentSession

    return AgentSession.from_dict({"session_id": "", "state": state}).state


def _changes(old: Event, new: Event) -> Event:
    return {key: value for key, value in new.items() if key not in old or old[key] != value}


def _from_agent(agent_id: str | None, event: Event) -> Event:
    return event if agent_id is None else {**event, "subagentRunId": agent_id}


def _describe(error: BaseException) -> str:
    """Describe an exception. The framework's own would print as a tuple of their message and their cause."""
    text = describe(error)
    match error.args:
        case (str(message), BaseException() as cause):
            whole = message if str(cause) in message else f"{message} {cause}"
            return text.replace(str(error), whole)
    return text
