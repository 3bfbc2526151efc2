"""Wraps the streaming methods of Strands' agents, teams, models and tools, so that each call of one is a span.

Hooks would not tell the truth: middleware changes a request after them, a summary's call passes none, and an agent
that a tool makes for itself has none of ours. The wrappers do nothing outside a run of ours that is traced.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterator
from contextvars import ContextVar
from typing import Any

from strands import Agent
from strands.models import Model
from strands.multiagent import MultiAgentBase
from strands.types.tools import AgentTool

from gentui_strands.spans.calls import AgentCall, Call, ModelCall, StructuredOutputCall, ToolCall
from gentui_strands.spans.run_tracer import RunTracer
from gentui_strands.translate import Translator

_METHODS: tuple[tuple[type, str, type[Call]], ...] = (
    (Agent, "stream_async", AgentCall),
    (MultiAgentBase, "stream_async", AgentCall),
    (Model, "stream", ModelCall),
    (Model, "structured_output", StructuredOutputCall),
    (AgentTool, "stream", ToolCall),
)
_WRAPPED = "reports_gentui_spans"

_tracer: ContextVar[RunTracer | None] = ContextVar("gentui_strands_tracer", default=None)
_current_call: ContextVar[Call | None] = ContextVar("gentui_strands_call", default=None)


def trace_this_task(translator: Translator) -> None:
    """Report the spans of whatever the calling task runs from now on, if anyone listens."""
    tracer = RunTracer(translator)
    _current_call.set(None)
    if tracer.is_enabled:
        _tracer.set(tracer)
        _wrap_new_classes()
    else:
        _tracer.set(None)


def _wrap_new_classes() -> None:
    for base, name, call_class in _METHODS:
        for cls in _class_and_subclasses(base):
            method = getattr(cls, name, None)
            if not hasattr(method, _WRAPPED) and inspect.isfunction(inspect.getattr_static(cls, name, None)):
                setattr(cls, name, _wrap(method, call_class))


def _class_and_subclasses(cls: type) -> Iterator[type]:
    """Yield parents first, so that a method which is inherited is wrapped once."""
    yield cls
    subclasses: list[type] = cls.__subclasses__()
    for subclass in subclasses:
        yield from _class_and_subclasses(subclass)


def _wrap(method: Any, call_class: type[Call]) -> Callable[..., Any]:
    @functools.wraps(method)
    def wrapper(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
        events = method(owner, *args, **kwargs)
        tracer = _tracer.get()
        # A method that only returns another's stream has left it with a span already.
        if tracer is None or not isinstance(events, AsyncIterable) or _is_observed(events):
            return events
        if call_class is AgentCall:
            # A tool may import a provider only as it makes an agent of its own.
            _wrap_new_classes()
        call = call_class(tracer, _current_call.get(), owner, args, kwargs)
        return _observed(events, call) if call.needs_span() else events

    setattr(wrapper, _WRAPPED, True)
    return wrapper


def _is_observed(events: AsyncIterable[Any]) -> bool:
    return inspect.isasyncgen(events) and events.ag_code is _observed.__code__


async def _observed(events: AsyncIterable[Any], call: Call) -> AsyncGenerator[Any, None]:
    """Pass the events on, and make the call the parent of whatever starts while one is produced.

    A generator shares its context with its reader, so the parent is set anew for each event.
    """
    iterator = aiter(events)
    call.start()
    try:
        while True:
            token = _current_call.set(call)
            try:
                event = await anext(iterator)
            except StopAsyncIteration:
                call.end()
                return
            except BaseException as error:
                call.end(error)
                raise
            finally:
                _current_call.reset(token)
            call.read(event)
            yield event
    finally:
        if isinstance(iterator, AsyncGenerator):
            await iterator.aclose()
