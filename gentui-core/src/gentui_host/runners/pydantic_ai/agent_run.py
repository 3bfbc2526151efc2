"""Turns what one agent does into events."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any, Protocol

from pydantic_ai import AgentRunResultEvent
from pydantic_ai.capabilities import CapabilityOrdering, Hooks
from pydantic_ai.models import Model
from pydantic_ai.ui.ag_ui import AGUIEventStream

from gentui_host import events
from gentui_host.errors import HostError, describe
from gentui_host.events import Event
from gentui_host.runners.pydantic_ai.files import result_parts
from gentui_host.runners.pydantic_ai.spans import in_span, running_call
from gentui_host.runners.pydantic_ai.thread import waiting_call_ids

END = object()
_SUBAGENT_CANNOT_ASK = "Not run. It waits for an answer, and only the main agent can ask you for one."
# The agent whose code is running, with the id of its call if that code is a tool.
current_caller: ContextVar[tuple[AgentRun, str | None] | None] = ContextVar("gentui_pydantic_ai_caller", default=None)


class SharedRun(Protocol):
    """What the main agent and its sub-agents share during one request."""

    loop: asyncio.AbstractEventLoop
    input: Any
    output: asyncio.Queue[Any]
    usage: list[Event]
    working_subagents: list[AgentRun]

    def state_change(self) -> Event | None: ...

    def name_of(self, agent: Any) -> str: ...

    def trace(self, error: BaseException) -> None: ...


class AgentRun:
    """Follows one run of the main agent or of a sub-agent, and has the adapter translate its events.

    A synchronous tool may run a sub-agent on another event loop, so the hooks hand everything over to the host's.
    """

    def __init__(self, run: SharedRun, name: str, id: str | None = None) -> None:
        self.run = run
        self.name = name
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
        self._translating = asyncio.run_coroutine_threadsafe(self._translate(), self.run.loop)
        self._send(started)
        token = current_caller.set((self, None))
        try:
            with in_span("agent", self.name):
                result = await work()
        except asyncio.CancelledError:
            await self.end(HostError("It was cancelled."))
            raise
        except Exception as error:
            self.run.trace(error)
            await self.end(error)
            raise
        finally:
            current_caller.reset(token)
        await self.end(AgentRunResultEvent(result))
        return result

    async def end(self, result_or_error: Any) -> None:
        """Wait for the last events. If the adapter has failed, raise that, so that no event is lost in silence."""
        self._send_state()
        self._send(result_or_error)
        self._send(END)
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
        token = current_caller.set((self, call.tool_call_id))
        try:
            with running_call(call):
                return await handler(args)
        finally:
            current_caller.reset(token)

    async def _on_tool_error(self, context: Any, *, call: Any, tool_def: Any, args: Any, error: Exception) -> Any:
        self._tool_errors[call.tool_call_id] = f"{type(error).__name__}: {error}"
        raise error

    async def _native_events(self) -> AsyncGenerator[Any, None]:
        while (item := await self._inbox.get()) is not END:
            self._newest = item
            if isinstance(item, dict):
                self.run.output.put_nowait(item)
            elif isinstance(item, Exception):
                # The adapter then closes what is open. The real exception's traceback must not get its frames.
                raise RuntimeError
            else:
                yield item

    async def _translate(self) -> None:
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
        if parts := result_parts(self._newest):
            event = events.with_parts(event, parts)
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
            for call_id in waiting_call_ids(self._newest.result):
                emit(events.tool_result(call_id, _SUBAGENT_CANNOT_ASK, failed=True, agent=self.id))
            emit(events.subagent_finished(self.id))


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
