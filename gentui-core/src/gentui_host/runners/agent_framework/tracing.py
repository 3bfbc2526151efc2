"""Reports agents, executors, model calls and tools as spans.

Middleware runs before compaction and would have to be added to the user's own objects, and the framework's
OpenTelemetry output needs a global provider. So this wraps the methods that are nearest to the model and the tool.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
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

from gentui_host.context import setting
from gentui_host.errors import sole_error
from gentui_host.framework import is_instance
from gentui_host.runners.agent_framework import model_reports
from gentui_host.runners.agent_framework.failures import message_of
from gentui_host.runners.agent_framework.private_api import FUNCTION_EXECUTOR, WORKFLOW_EXECUTOR
from gentui_host.spans import Describe, Kind, OpenSpan, Tracer, current_sink
from gentui_host.wrapping import if_traced, wrap_method

_PAUSES = (UserInputRequiredException, MiddlewareTermination)

_parent: ContextVar[OpenSpan | None] = ContextVar("gentui_span", default=None)
_card: ContextVar[tuple[Any, str | None]] = ContextVar("gentui_card", default=(None, None))
_hooked_clients: WeakSet[type] = WeakSet()


@functools.cache
def install_hooks() -> None:
    wrap_method(BaseChatClient, "get_response", if_traced(_hook_client))
    wrap_method(FunctionTool, "_invoke_function", if_traced(_trace_tool))
    wrap_method(Executor, "execute", if_traced(_trace_executor))


@contextmanager
def traced(kind: Kind, name: str, describe: Describe | None = None) -> Iterator[OpenSpan]:
    """Make a span of a block, and the parent of those that begin in it."""
    span = _start(kind, name, describe)
    with _Scope(span):
        yield span
    span.end()


def on_card(tool: Any, call_id: str | None) -> AbstractContextManager[None]:
    """Say which card shows the call of `tool` that the block makes. Other tools that it runs have none."""
    return setting(_card, (tool, call_id))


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


def _hook_client(client: Any, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Hook a client's classes before its first call. All are hooked, since one may change the input for its base."""
    for owner in type(client).__mro__:
        if owner is not BaseChatClient and owner not in _hooked_clients:
            _hooked_clients.add(owner)
            wrap_method(owner, "_inner_get_response", if_traced(_trace_model))
    return method(*arguments, **options)


def _trace_model(client: Any, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    return _ModelCall(client, options).follow(functools.partial(method, *arguments, **options))


async def _trace_tool(tool: Any, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    shown_tool, call_id = _card.get()
    if tool is shown_tool:
        with traced("tool", tool.name, lambda: {"call_id": call_id}), on_card(None, None):
            return await method(*arguments, **options)
    with traced("tool", tool.name, lambda: {"arguments": model_reports.tool_arguments(*arguments)}) as span:
        result = await method(*arguments, **options)
        span.end(lambda: {"result": model_reports.without_data(result)})
        return result


async def _trace_executor(executor: Any, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Make a step of the user's own code, or of a workflow inside this one. The rest is an agent or bookkeeping."""
    is_built_in = type(executor).__module__.startswith(("agent_framework.", "agent_framework_"))
    if is_built_in and not is_instance(executor, (FUNCTION_EXECUTOR, WORKFLOW_EXECUTOR)):
        return await method(*arguments, **options)
    with traced("step", executor.id):
        return await method(*arguments, **options)
