"""Reports each call that reaches a model object.

The agent's hooks come too early: after them the messages are prepared for the model, a wrapper may change or answer
the request, and a fallback model tries one model after another.
"""

from __future__ import annotations

import time
from collections.abc import AsyncGenerator, Awaitable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Any

from pydantic_ai.models import Model

from gentui_host.context import setting
from gentui_host.framework import is_instance
from gentui_host.runners.pydantic_ai.span_fields import message_fields, model_fields, option_fields, response_fields
from gentui_host.runners.pydantic_ai.spans import current_span
from gentui_host.runners.pydantic_ai.subclasses import Wrap, wrap_in_subclasses, wrap_methods
from gentui_host.spans import Describe, OpenSpan, Tracer

_FORWARDING_MODELS = ("pydantic_ai.models.wrapper.WrapperModel", "pydantic_ai.models.fallback.FallbackModel")
_PARAMETER_NAMES = ("messages", "model_settings", "model_request_parameters")

_current_call: ContextVar[_Call | None] = ContextVar("gentui_pydantic_ai_model_call", default=None)


def trace_every_model() -> None:
    wraps: dict[str, Wrap] = {
        "request": _traced_request,
        "request_stream": _traced_request_stream,
        "compact_messages": _traced_compaction,
        "prepare_request": _traced_preparation,
    }
    wrap_in_subclasses(Model, wraps)
    wrap_methods(Model, {"prepare_request": _traced_preparation})


class _Call:
    """One attempt of one model object. A subclass and the `super()` that it calls share it."""

    def __init__(self, model: Any, request: list[Any], parent: OpenSpan | None) -> None:
        self.model = model
        self.parent = parent
        self.caller = current_span.get()
        self.is_answered = False
        self._reply: Describe | None = None
        self._messages = request[0]
        self._contents: list[Any] | None = None
        self._reported: dict[str, Any] = {}
        self.span = Tracer().start("model", "model", parent=parent, describe=lambda: self._news(request))

    def note_request(self, request: list[Any]) -> None:
        """Report what has changed, now that the request has come nearer to the provider."""
        self._messages = request[0]
        self._update(lambda: self._news(request))

    def note_options(self, prepared: Any) -> None:
        """Report what the model has made of the settings, the tools and the output schema."""
        self._update(lambda: self._changed(option_fields(self._messages, *prepared)))

    def note_reply(self, describe: Describe) -> None:
        self.is_answered = True
        self._reply = describe

    def end(self, error: BaseException | None = None) -> None:
        self.is_answered = True
        self.span.end(self._reply, error=error)

    def _update(self, describe: Describe) -> None:
        """Report fields, unless there are none. Most requests do not change, and each report is stored."""
        try:
            fields = describe()
        except Exception:
            # It fails again there, and the span gets a note.
            self.span.update(describe)
            return
        if fields:
            self.span.update(lambda: fields)

    def _news(self, request: list[Any]) -> dict[str, Any]:
        messages, settings, parameters = request
        settings = {**(self.model.settings or {}), **(settings or {})}
        fields = model_fields(self.model) | option_fields(messages, settings, parameters)
        # Converting is most of the cost of a trace. The contents are kept too, since a part can be changed in place.
        contents = [(part, getattr(part, "content", None)) for message in messages for part in message.parts]
        if contents != self._contents:
            self._contents = contents
            fields |= message_fields(messages)
        return self._changed(fields)

    def _changed(self, fields: dict[str, Any]) -> dict[str, Any]:
        changed = {name: value for name, value in fields.items() if self._reported.get(name) != value}
        self._reported.update(changed)
        return changed


def _is_traced(model: Any) -> bool:
    return Tracer().is_enabled and not is_instance(model, _FORWARDING_MODELS)


def _request_in(arguments: tuple[Any, ...], options: dict[str, Any]) -> list[Any]:
    """Return a request's messages, settings and parameters, however they were passed."""
    given = dict(zip(_PARAMETER_NAMES, arguments, strict=False)) | options
    return [given.get(name) for name in _PARAMETER_NAMES]


@contextmanager
def _attempt(model: Any, request: list[Any]) -> Iterator[_Call]:
    """Yield the call that the block makes. If it is a new one, it ends with the block."""
    outer = _current_call.get()
    # A model may run a whole agent, whose calls are not its own.
    if outer is None or outer.caller is not current_span.get():
        call = _Call(model, request, current_span.get())
    elif outer.model is not model:
        call = _Call(model, request, outer.span)
    elif outer.is_answered:
        # A subclass is trying again.
        outer.end()
        call = _Call(model, request, outer.parent)
    else:
        call = outer
        call.note_request(request)
    try:
        yield call
    except BaseException as error:
        call.end(error)
        raise
    if call is not outer:
        call.end()


async def _whole_reply(model: Any, request: list[Any], reply: Awaitable[Any]) -> Any:
    if not _is_traced(model):
        return await reply
    with _attempt(model, request) as call, setting(_current_call, call):
        response = await reply
        call.note_reply(lambda: response_fields(response))
        return response


@asynccontextmanager
async def _streamed_reply(model: Any, request: list[Any], opener: Any) -> AsyncGenerator[Any, None]:
    with _attempt(model, request) as call:
        async with AsyncExitStack() as stack:
            # Only the opening is inside the call. Whoever reads the stream may call a model of their own.
            with setting(_current_call, call):
                stream = await stack.enter_async_context(opener)
            call.note_reply(lambda: _stream_fields(stream))
            yield stream


def _traced_request(original: Any) -> Any:
    async def request(model: Any, *arguments: Any, **options: Any) -> Any:
        return await _whole_reply(model, _request_in(arguments, options), original(model, *arguments, **options))

    return request


def _traced_compaction(original: Any) -> Any:
    async def compact_messages(model: Any, request_context: Any, *arguments: Any, **options: Any) -> Any:
        request = [getattr(request_context, name, None) for name in _PARAMETER_NAMES]
        return await _whole_reply(model, request, original(model, request_context, *arguments, **options))

    return compact_messages


def _traced_request_stream(original: Any) -> Any:
    def request_stream(model: Any, *arguments: Any, **options: Any) -> Any:
        opener = original(model, *arguments, **options)
        if not _is_traced(model):
            return opener
        return _streamed_reply(model, _request_in(arguments, options), opener)

    return request_stream


def _stream_fields(stream: Any) -> dict[str, Any]:
    fields = response_fields(stream.get())
    now = time.time()
    # The stream has noted its first chunk, on another clock. Version 1 does not.
    offset = stream.time_to_first_chunk(time.perf_counter()) if hasattr(stream, "time_to_first_chunk") else None
    if offset is not None:
        fields["first_token"] = now + offset
    return fields


def _traced_preparation(original: Any) -> Any:
    def prepare_request(model: Any, *arguments: Any, **options: Any) -> Any:
        prepared = original(model, *arguments, **options)
        call = _current_call.get()
        if call is not None and call.model is model:
            call.note_options(prepared)
        return prepared

    return prepare_request
