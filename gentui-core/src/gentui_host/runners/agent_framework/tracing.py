"""Reports agents, executors, model calls and tools as spans.

Middleware runs before compaction and would have to be added to the user's own objects, and the framework's
OpenTelemetry output needs a global provider. So this wraps the methods that are nearest to the model and the tool.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from typing import Any
from weakref import WeakSet

from agent_framework import (
    BaseChatClient,
    ChatResponse,
    Executor,
    FunctionTool,
    MiddlewareTermination,
    ResponseStream,
)
from agent_framework.exceptions import UserInputRequiredException

from gentui_host.errors import sole_error
from gentui_host.framework import is_instance
from gentui_host.runners.agent_framework import model_reports
from gentui_host.runners.agent_framework.failures import message_of
from gentui_host.runners.agent_framework.private_api import FUNCTION_EXECUTOR, WORKFLOW_EXECUTOR
from gentui_host.spans import Describe, Kind, OpenSpan, Tracer, current_sink

_PAUSES = (UserInputRequiredException, MiddlewareTermination)

_parent: ContextVar[OpenSpan | None] = ContextVar("gentui_span", default=None)
_card: ContextVar[tuple[Any, str | None]] = ContextVar("gentui_card", default=(None, None))
_hooked_clients: WeakSet[type] = WeakSet()


@functools.cache
def install_hooks() -> None:
    _hook(BaseChatClient, "get_response", _hook_client)
    _hook(FunctionTool, "_invoke_function", _trace_tool)
    _hook(Executor, "execute", _trace_executor)


@contextmanager
def traced(kind: Kind, name: str, describe: Describe | None = None) -> Iterator[OpenSpan]:
    """Make a span of a block, and the parent of those that begin in it."""
    span = _start(kind, name, describe)
    with _Scope(span):
        yield span
    span.end()


@contextmanager
def on_card(tool: Any, call_id: str | None) -> Iterator[None]:
    """Say which card shows the call of `tool` that the block makes. Other tools that it runs have none."""
    token = _card.set((tool, call_id))
    try:
        yield
    finally:
        _card.reset(token)


def trace_agent(name: str, start: Callable[[], Any]) -> Any:
    """Start an agent's run in a span, and return its stream or the awaitable of its response."""
    if current_sink() is None:
        return start()
    return _Scope(_start("agent", name)).follow(start)


class _Scope:
    """Makes a span the parent while its code runs, and ends it if that fails. A stream enters it for each update."""

    def __init__(self, span: OpenSpan) -> None:
        self.span = span
        self._tokens: list[Token[OpenSpan | None]] = []

    def __enter__(self) -> None:
        self._tokens.append(_parent.set(self.span))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _parent.reset(self._tokens.pop())
        if isinstance(error, (StopAsyncIteration, *_PAUSES)):
            self.span.end()
        elif error is not None:
            self.span.end(functools.partial(self._failure, error), error=error)

    def follow(self, start: Callable[[], Any]) -> Any:
        """Make a call, and keep the span open until its stream or its awaitable has ended."""
        with self:
            started = start()
        if inspect.isawaitable(started) and not isinstance(started, ResponseStream):
            return self._follow_awaitable(started)
        return self._follow_result(started)

    async def _follow_awaitable(self, pending: Awaitable[Any]) -> Any:
        with self:
            result = await pending
        return self._follow_result(result)

    def _follow_result(self, result: Any) -> Any:
        if not isinstance(result, ResponseStream):
            self._finish(result)
            return result
        try:
            self._watch(result)
        except (AttributeError, RuntimeError) as error:
            note = f"Gentui could not follow this stream: {error}"
            self.span.update(lambda: {"note": note})
        return result

    def _watch(self, stream: Any) -> None:
        stream.with_pull_context_manager(lambda: self)

    def _finish(self, response: Any) -> None:
        self.span.end()

    def _failure(self, error: BaseException) -> dict[str, Any]:
        cause = sole_error(error)
        return {"error": f"{type(cause).__name__}: {message_of(cause)}"}


class _ModelCall(_Scope):
    def __init__(self, client: Any, given: dict[str, Any]) -> None:
        name = model_reports.model_of(client, given.get("options")) or type(client).__name__
        super().__init__(_start("model", name, lambda: model_reports.request(client, given)))
        self._client = client
        self._updates: list[Any] = []

    def _watch(self, stream: Any) -> None:
        super()._watch(stream)
        # These come before those of any middleware, and change nothing since they return None.
        stream.with_transform_hook(self._take)
        stream.with_result_hook(self._report_reply)

    def _take(self, update: Any) -> None:
        self.span.note_first_token()
        self._updates.append(update)

    def _report_reply(self, response: Any) -> None:
        self.span.update(lambda: model_reports.reply(self._client, response))

    def _finish(self, response: Any) -> None:
        self.span.end(lambda: model_reports.reply(self._client, response))

    def _failure(self, error: BaseException) -> dict[str, Any]:
        fields = super()._failure(error)
        if self._updates:
            fields.update(model_reports.reply(self._client, ChatResponse.from_updates(self._updates)))
        return fields


def _start(kind: Kind, name: str, describe: Describe | None = None) -> OpenSpan:
    return Tracer().start(kind, name, parent=_parent.get(), describe=describe)


def _hook(owner: type, name: str, hook: Callable[[Any, functools.partial[Any]], Any]) -> None:
    """Have `hook` make the calls of a method while someone listens. A class that lacks the method is left alone."""
    original = vars(owner).get(name)
    if original is None:
        return

    @functools.wraps(original)
    def hooked(self: Any, /, *arguments: Any, **options: Any) -> Any:
        # Another tracer's wrapper may be here already, and learns its object only by being bound.
        call = functools.partial(original.__get__(self, type(self)), *arguments, **options)
        if current_sink() is None:
            return call()
        return hook(self, call)

    setattr(owner, name, hooked)


def _hook_client(client: Any, call: functools.partial[Any]) -> Any:
    """Hook a client's classes before its first call. All are hooked, since one may change the input for its base."""
    for owner in type(client).__mro__:
        if owner is not BaseChatClient and owner not in _hooked_clients:
            _hooked_clients.add(owner)
            _hook(owner, "_inner_get_response", _trace_model)
    return call()


def _trace_model(client: Any, call: functools.partial[Any]) -> Any:
    return _ModelCall(client, call.keywords).follow(call)


async def _trace_tool(tool: Any, call: functools.partial[Any]) -> Any:
    shown_tool, call_id = _card.get()
    if tool is shown_tool:
        with traced("tool", tool.name, lambda: {"call_id": call_id}), on_card(None, None):
            return await call()
    with traced("tool", tool.name, lambda: {"arguments": model_reports.tool_arguments(*call.args)}) as span:
        result = await call()
        span.end(lambda: {"result": model_reports.without_data(result)})
        return result


async def _trace_executor(executor: Any, call: functools.partial[Any]) -> Any:
    """Make a step of the user's own code, or of a workflow inside this one. The rest is an agent or bookkeeping."""
    is_built_in = type(executor).__module__.startswith(("agent_framework.", "agent_framework_"))
    if is_built_in and not is_instance(executor, (FUNCTION_EXECUTOR, WORKFLOW_EXECUTOR)):
        return await call()
    with traced("step", executor.id):
        return await call()
