"""Pydantic AI. Its own AG-UI adapter reads each request and translates each event.

The agent itself is run here, through hooks. The adapter's `run_stream` would replace the agent's event handler, refuse
an agent with an output validator, and show nothing of the agents that its tools run.
"""

from __future__ import annotations

import asyncio
import copy
import dataclasses
import functools
import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from typing import Any, ClassVar, get_origin

from gentui_host import events, history
from gentui_host.errors import HostError, describe, sole_error
from gentui_host.events import Event
from gentui_host.framework import MAX_THREADS, Framework, Request, Source, is_instance, trace_exception
from gentui_host.history import Message

_END = object()
# The adapter makes a question's id from this and the id of its call.
_INTERRUPT_PREFIX = "int-"
_NO_RESULT = "This call got no result. Make it again, on its own."
_SUBAGENT_CANNOT_ASK = "Not run. It waits for an answer, and only the main agent can ask you for one."

# The agent whose code is running, with the id of its call if that code is a tool.
_caller: ContextVar[tuple[_AgentRun, str | None] | None] = ContextVar("gentui_pydantic_ai_caller", default=None)


@dataclasses.dataclass
class _Thread:
    deps: Any
    result: Any = None
    """The result of the last run, unless it failed. It holds more than AG-UI's messages can, such as signatures."""
    user_message_id: str | None = None
    """The message that began the turn of `result`."""

    def is_continued_by(self, request: Request) -> bool:
        """Return whether the request goes on from `result`, and not from a dismissed question or another history."""
        if self.result is None:
            return False
        if history.is_answer(request):
            return True
        earlier_ids = [message["id"] for message in request["messages"][:-1] if message["role"] == "user"]
        return not _waiting_calls(self.result) and earlier_ids[-1:] in ([], [self.user_message_id])


class PydanticAI(Framework):
    name = "Pydantic AI"
    agent_classes = ("pydantic_ai.agent.abstract.AbstractAgent",)
    adapter: ClassVar[dict[str, str]] = {"ag_ui": "ag-ui-protocol>=1.0,<2"}

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        # A version without these names is too old.
        from pydantic_ai.capabilities import CapabilityOrdering, Hooks, ReinjectSystemPrompt  # noqa: F401
        from pydantic_ai.ui.ag_ui import AGUIAdapter  # noqa: F401

        _hook_into_every_agent()
        self._threads: dict[str, _Thread] = {}
        """The least recently used come first."""

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        thread = await self._thread_for(request)
        is_known = thread.is_continued_by(request)
        if is_known and history.is_answer(request) and not _answers_only(request, _waiting_calls(thread.result)):
            for event in history.stale_answer(request):
                yield event
            return
        run = _Run(self.source, request, thread, is_known=is_known)
        yield events.run_started(request)
        task = asyncio.create_task(run.work())
        task.add_done_callback(lambda task: run.output.put_nowait(_END))
        try:
            while (item := await run.output.get()) is not _END:
                yield item
            yield await task
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def aclose(self) -> None:
        """End the agent's MCP servers. They outlive each run, so every reload would leave more of them."""
        toolsets: list[Any] = []
        for toolset in self.source.agent.toolsets:
            toolset.apply(toolsets.append)
        for toolset in toolsets:
            if is_instance(toolset, ("pydantic_ai.mcp.MCPToolset",)) and not toolset.is_running:
                # A server that cannot be closed must not fail the run of the agent that has replaced this one.
                with suppress(Exception):
                    await toolset.client.close()

    async def _thread_for(self, request: Request) -> _Thread:
        thread = self._threads.pop(request["threadId"], None)
        if thread is None:
            thread = _Thread(await _make_deps(self.source, request.get("state") or {}))
        self._threads[request["threadId"]] = thread
        if len(self._threads) > MAX_THREADS:
            del self._threads[next(iter(self._threads))]
        return thread


class _Run:
    """One request. The events of the main agent and of its sub-agents all come out of `output`."""

    def __init__(self, source: Source, request: Request, thread: _Thread, *, is_known: bool) -> None:
        self.loop = asyncio.get_running_loop()
        self.output: asyncio.Queue[Any] = asyncio.Queue()
        self.usage: list[Event] = []
        self.working_subagents: list[_AgentRun] = []
        self._agent = source.agent
        self._module = source.module
        self._request = request
        self._thread = thread
        self._traced: list[BaseException] = []
        self._adapter = _adapter_for(source.agent, request, thread, is_known=is_known)
        self._earlier_messages = thread.result.all_messages() if is_known else None
        self.input = self._adapter.run_input
        self._shown_state = request.get("state")
        _load_state(thread.deps, self._shown_state)

    async def work(self) -> Event:
        """Run the agent to its end, and return the last event."""
        main = _AgentRun(self)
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
        if not _has_state(self._thread.deps):
            return None
        state = _as_data(self._thread.deps.state)
        if state == self._shown_state:
            return None
        self._shown_state = state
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

    def _arguments(self, main: _AgentRun) -> dict[str, Any]:
        from pydantic_ai import DeferredToolRequests
        from pydantic_ai.capabilities import ReinjectSystemPrompt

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
            "deps": self._thread.deps,
            "output_type": [self._agent.output_type, DeferredToolRequests],
            "toolsets": [self._adapter.toolset] if self._adapter.toolset else None,
            "capabilities": main.capabilities,
            "infer_name": False,
        }

    def _finished(self, result: Any, outcome: Event | None) -> Event:
        finished = events.run_finished(self._request, usage=self.usage, result=_answer_of(result))
        if outcome is not None:
            return {**finished, "outcome": outcome}
        if _waiting_calls(result) and result.output.approvals:
            fix = "Upgrade to pydantic-ai 2 or newer and, if you have ag-ui-protocol, to its version 1."
            raise HostError("A call needs approval, and this version cannot ask for it. The call has not run.", fix=fix)
        return finished

    def _remember(self, result: Any) -> None:
        self._thread.result = result
        for message in self._request["messages"]:
            if message["role"] == "user":
                self._thread.user_message_id = message["id"]


class _AgentRun:
    """Follows one run of the main agent or of a sub-agent, and has the adapter translate its events.

    A synchronous tool may run a sub-agent on another event loop, so the hooks hand everything over to the host's.
    """

    def __init__(self, run: _Run, id: str | None = None) -> None:
        self.run = run
        self.id = id
        self.outcome: Event | None = None
        self.capabilities: list[Any] = []
        self._inbox: asyncio.Queue[Any] = asyncio.Queue()
        self._translating: Any = None
        self._newest: Any = None
        """The event or exception that the adapter is translating."""
        self._tool_errors: dict[str, str] = {}

    def hooks(self, **outer_hooks: Any) -> list[Any]:
        """Return hooks that see events as the user's own hooks leave them, and model calls before those do."""
        from pydantic_ai.capabilities import CapabilityOrdering, Hooks

        outer = Hooks(
            run_event_stream=self._on_events,
            tool_execute=self._on_tool,
            tool_execute_error=self._on_tool_error,
            ordering=CapabilityOrdering(position="outermost"),
            **outer_hooks,
        )
        return [outer, Hooks(before_model_request=self._on_request, after_model_request=self._on_response)]

    async def follow(self, work: Callable[[], Awaitable[Any]], started: Event | None = None) -> Any:
        """Await the agent's run, and return its result once all its events have been translated."""
        from pydantic_ai import AgentRunResultEvent

        self._translating = asyncio.run_coroutine_threadsafe(self._translate(), self.run.loop)
        self._send(started)
        token = _caller.set((self, None))
        try:
            result = await work()
        except asyncio.CancelledError:
            await self.end(HostError("It was cancelled."))
            raise
        except Exception as error:
            self.run.trace(error)
            await self.end(error)
            raise
        finally:
            _caller.reset(token)
        await self.end(AgentRunResultEvent(result))
        return result

    async def end(self, result_or_error: Any) -> None:
        """Wait for the last events. If the adapter has failed, raise that, so that no event is lost in silence."""
        self._send_state()
        self._send(result_or_error)
        self._send(_END)
        await asyncio.shield(asyncio.wrap_future(self._translating))

    def _send(self, item: Any) -> None:
        if item is not None:
            self.run.loop.call_soon_threadsafe(self._inbox.put_nowait, item)

    def _send_state(self) -> None:
        if self.id is None:
            self._send(self.run.state_change())

    async def _on_events(self, context: Any, *, stream: AsyncIterator[Any]) -> AsyncGenerator[Any, None]:
        async for event in stream:
            self._send(event)
            self._send(_notice_for(event))
            # A model that never waits would keep its events from being sent.
            await asyncio.sleep(0)
            yield event

    async def _on_request(self, context: Any, request_context: Any) -> Any:
        # Any sooner, a snapshot could come before a tool's own STATE_DELTA, which would then be applied twice.
        self._send_state()
        if not _can_stream(request_context.model):
            request_context.model = _with_whole_replies(request_context.model)
        return request_context

    async def _on_response(self, context: Any, *, request_context: Any, response: Any) -> Any:
        self.run.usage.append(_usage_of(response))
        return response

    async def _on_tool(self, context: Any, *, call: Any, tool_def: Any, args: Any, handler: Any) -> Any:
        token = _caller.set((self, call.tool_call_id))
        try:
            return await handler(args)
        finally:
            _caller.reset(token)

    async def _on_tool_error(self, context: Any, *, call: Any, tool_def: Any, args: Any, error: Exception) -> Any:
        self._tool_errors[call.tool_call_id] = f"{type(error).__name__}: {error}"
        raise error

    async def _native_events(self) -> AsyncGenerator[Any, None]:
        while (item := await self._inbox.get()) is not _END:
            self._newest = item
            if isinstance(item, dict):
                self.run.output.put_nowait(item)
            elif isinstance(item, Exception):
                # The adapter then closes what is open. The real exception's traceback must not get its frames.
                raise RuntimeError
            else:
                yield item

    async def _translate(self) -> None:
        from pydantic_ai.ui.ag_ui import AGUIEventStream

        async for model in AGUIEventStream(self.run.input).transform_stream(self._native_events()):
            event = events.to_wire(model)
            if event["type"] in ("RUN_FINISHED", "RUN_ERROR"):
                self._finish(event)
            elif event["type"] != "RUN_STARTED":
                self.run.output.put_nowait(self._mended(event))

    def _mended(self, event: Event) -> Event:
        if self.id is not None:
            event["subagentRunId"] = self.id
        if event["type"] != "TOOL_CALL_RESULT":
            return event
        if isinstance(self._newest, Exception):
            event["content"] = self._tool_errors.get(event["toolCallId"], event["content"])
            return events.with_status(event, failed=True)
        part = getattr(self._newest, "part", None)
        return events.with_status(event, failed=getattr(part, "outcome", None) != "success")

    def _finish(self, last_event: Event) -> None:
        if last_event["type"] == "RUN_ERROR" and not isinstance(self._newest, Exception):
            raise HostError("Pydantic AI's adapter could not translate an event.", last_event["message"])
        emit = self.run.output.put_nowait
        if self.id is None:
            self.outcome = last_event.get("outcome")
        elif isinstance(self._newest, Exception):
            emit({"type": "SUBAGENT_ERROR", "subagentRunId": self.id, "message": describe(self._newest)})
        else:
            # The client would ask about a call that has no result, and its answer could reach nobody.
            for call_id in _waiting_calls(self._newest.result):
                emit(events.tool_result(call_id, _SUBAGENT_CANNOT_ASK, failed=True, agent=self.id))
            emit(events.subagent_finished(self.id))


@functools.cache
def _hook_into_every_agent() -> None:
    """Wrap `Agent.iter`, through which every run goes. Pydantic AI has no hook for the agents that a tool runs."""
    from pydantic_ai import Agent

    original = Agent.iter

    @functools.wraps(original)
    def iter(agent: Any, *arguments: Any, **options: Any) -> Any:
        caller = _caller.get()
        if caller is None:
            return original(agent, *arguments, **options)
        parent, call_id = caller
        if options.get("capabilities") is parent.capabilities:
            agent = _able_to_ask(agent, options)
        else:
            options["capabilities"] = [*(options.get("capabilities") or ()), *_subagent_hooks(agent, parent, call_id)]
        return original(agent, *arguments, **options)

    Agent.iter = iter


def _subagent_hooks(agent: Any, parent: _AgentRun, call_id: str | None) -> list[Any]:
    id = events.new_id()
    subagent = _AgentRun(parent.run, id)

    async def on_run(context: Any, *, handler: Any) -> Any:
        started = events.subagent_started(id, parent.run.name_of(agent), call_id=call_id, parent=parent.id)
        parent.run.working_subagents.append(subagent)
        try:
            return await subagent.follow(handler, started)
        finally:
            parent.run.working_subagents.remove(subagent)

    return subagent.hooks(run=on_run)


def _able_to_ask(agent: Any, options: dict[str, Any]) -> Any:
    """Return the agent to run, and remove a run's `output_type` if the agent would refuse it.

    That is the public way to let a run end with a question, but an agent with an output validator takes none. A copy
    of it is changed instead. This is the only use of private names.
    """
    if not getattr(agent, "_output_validators", None):
        return agent
    options["output_type"] = None
    twin = copy.copy(agent)
    twin._output_schema = copy.copy(agent._output_schema)  # noqa: SLF001
    twin._output_schema.allows_deferred_tools = True  # noqa: SLF001
    return twin


def _waiting_calls(result: Any) -> set[str]:
    from pydantic_ai import DeferredToolRequests

    if not isinstance(result.output, DeferredToolRequests):
        return set()
    return {call.tool_call_id for call in (*result.output.approvals, *result.output.calls)}


def _answers_only(request: Request, waiting_calls: set[str]) -> bool:
    """Return whether the request answers some of these calls, and approves or rejects no other."""
    decided = {entry["interruptId"].removeprefix(_INTERRUPT_PREFIX) for entry in request.get("resume") or ()}
    if not decided:
        return request["messages"][-1]["toolCallId"] in waiting_calls
    return decided <= waiting_calls


def _adapter_for(agent: Any, request: Request, thread: _Thread, *, is_known: bool) -> Any:
    """Return an adapter for the messages that the thread lacks, and for the client's tools that the agent lacks."""
    from ag_ui.core import RunAgentInput
    from pydantic_ai.ui.ag_ui import AGUIAdapter

    if not is_known:
        messages = history.own_messages(request)
    elif history.is_answer(request):
        messages = _waiting_calls_and_results(request, thread)
    else:
        messages = request["messages"][-1:]
    own_tools = {name for toolset in agent.toolsets for name in _tool_names(toolset)}
    tools = [tool for tool in request.get("tools") or () if tool["name"] not in own_tools]
    return AGUIAdapter(agent, RunAgentInput.model_validate({**request, "messages": messages, "tools": tools}))


def _waiting_calls_and_results(request: Request, thread: _Thread) -> list[Message]:
    """Return the client's results, behind their calls. The adapter cannot read a result without its call."""
    results = {message["toolCallId"]: message for message in request["messages"] if message["role"] == "tool"}
    messages = []
    for call in thread.result.output.calls:
        id = call.tool_call_id
        made = {"id": id, "function": {"name": call.tool_name, "arguments": "{}"}}
        messages.append({"id": events.new_id(), "role": "assistant", "toolCalls": [made]})
        # AG-UI cannot list a call as waiting for its result in a run that also asks for an approval.
        no_result = {
            "id": events.new_id(),
            "role": "tool",
            "toolCallId": id,
            "content": _NO_RESULT,
            "error": _NO_RESULT,
        }
        messages.append(results.get(id, no_result))
    return messages


def _tool_names(toolset: Any) -> list[str]:
    """Return the names that can be known without connecting to anything."""
    from pydantic_ai import ExternalToolset, FunctionToolset

    if isinstance(toolset, FunctionToolset):
        return list(toolset.tools)
    if isinstance(toolset, ExternalToolset):
        return [definition.name for definition in toolset.tool_defs]
    return []


async def _make_deps(source: Source, state: Any) -> Any:
    """Return a thread's deps: the module's `deps`, or else an instance of the agent's `deps_type` from the state."""
    given = getattr(source.module, "deps", None)
    if inspect.isfunction(given):
        made = given()
        return await made if inspect.isawaitable(made) else made
    if given is not None and not inspect.ismodule(given):
        return _with_own_state(given) if _has_state(given) else given
    if source.agent.deps_type in (object, Any, None, type(None)):
        return None
    return _deps_from_state(source.agent.deps_type, state)


def _with_own_state(deps: Any) -> Any:
    twin = copy.copy(deps)
    twin.state = copy.deepcopy(deps.state)
    return twin


def _deps_from_state(deps_type: Any, state: Any) -> Any:
    from pydantic import PydanticUserError, ValidationError

    fields = getattr(get_origin(deps_type) or deps_type, "__dataclass_fields__", {})
    is_for_state = "state" in fields and not isinstance(fields["state"].default, str)
    try:
        return _validate(deps_type, {"state": state} if is_for_state else state)
    except (ValidationError, PydanticUserError) as error:
        name = getattr(deps_type, "__name__", str(deps_type))
        fix = (
            f"Add `deps = {name}(...)` at the top level of the agent's file. "
            "To give each thread its own, write a function `deps()` that returns them."
        )
        raise HostError(f"The agent needs deps of type {name}.", _missing_values(error), fix) from error


def _missing_values(error: Exception) -> str:
    problems = error.errors() if hasattr(error, "errors") else []
    names = [".".join(map(str, problem["loc"][1:])) for problem in problems if problem["loc"][1:]]
    if not names:
        return "Gentui cannot make them from the state."
    return f"The state has no valid value for {', '.join(names)}."


def _validate(kind: Any, data: Any) -> Any:
    """Make a `kind` from data. The list around it lets a dataclass have fields that Pydantic does not know."""
    from pydantic import TypeAdapter

    (value,) = TypeAdapter(list[kind], config={"arbitrary_types_allowed": True}).validate_python([data])
    return value


def _has_state(deps: Any) -> bool:
    """Return whether the deps are like `StateDeps`. Other deps are never shown, since they often hold keys."""
    from pydantic import BaseModel

    if not dataclasses.is_dataclass(deps):
        return False
    state = getattr(deps, "state", None)
    return isinstance(state, BaseModel | dict) or dataclasses.is_dataclass(state)


def _load_state(deps: Any, state: Any) -> None:
    """Give the deps the request's state, if it differs from theirs. What JSON cannot hold is otherwise kept."""
    if _has_state(deps) and state and state != _as_data(deps.state):
        deps.state = _validate(type(deps.state), state)


def _as_data(value: Any) -> Any:
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="strings", fallback=str)


def _answer_of(result: Any) -> Any:
    """Return a run's output as data, or None if it is a question or the text that has been streamed."""
    from pydantic_ai import BinaryContent, DeferredToolRequests

    if isinstance(result.output, DeferredToolRequests | BinaryContent):
        return None
    streamed = "".join(part.content for part in result.response.parts if part.part_kind == "text")
    if isinstance(result.output, str) and streamed.endswith(result.output):
        return None
    return _as_data(result.output)


def _notice_for(event: Any) -> Event | None:
    """Return a line about what the adapter would leave unexplained."""
    if event.event_kind == "part_start" and event.part.part_kind == "file":
        return events.notice(f"The model made a file ({event.part.content.media_type}), which cannot be shown here.")
    if event.event_kind != "model_response_rejected":
        return None
    if hasattr(event.reason, "content"):
        return events.notice(f"That reply was rejected, and the model is asked again: {event.reason.content}")
    return events.notice("That reply was rejected, and another takes its place.")


def _usage_of(response: Any) -> Event:
    usage = response.usage
    fields = {
        "provider": response.provider_name,
        "model": response.model_name,
        "inputTokens": usage.input_tokens,
        "outputTokens": usage.output_tokens,
        "reasoningTokens": getattr(usage, "output_reasoning_tokens", None),
        "cachedInputTokens": usage.cache_read_tokens,
        "cacheWriteInputTokens": usage.cache_write_tokens,
    }
    return {name: value for name, value in fields.items() if value}


def _can_stream(model: Any) -> bool:
    from pydantic_ai.models import Model

    is_function_without_stream = getattr(model, "stream_function", True) is None
    return not is_function_without_stream and type(model).request_stream is not Model.request_stream


def _with_whole_replies(model: Any) -> Any:
    """Wrap a model that cannot stream. It works with `agent.run`, but the hook for events makes each run stream."""
    from pydantic_ai.models import CompletedStreamedResponse
    from pydantic_ai.models.wrapper import WrapperModel

    class WholeReplies(WrapperModel):
        @asynccontextmanager
        async def request_stream(
            self, messages: Any, settings: Any, parameters: Any, run_context: Any = None
        ) -> AsyncGenerator[Any, None]:
            response = await self.request(messages, settings, parameters)
            yield CompletedStreamedResponse(response, model_request_parameters=parameters, replay_events=True)

    return WholeReplies(model)
