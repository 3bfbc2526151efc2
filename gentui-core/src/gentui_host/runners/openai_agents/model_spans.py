"""Reports a span for each call of a model object.

The methods of the model classes are wrapped, since the SDK's hooks show neither the tools nor each attempt, and its
tracing may be off. So a model that is given by name, or that another model passes the call on to, is seen too.
"""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from agents import Model

from gentui_host.runners.openai_agents.model_call import describe_request, describe_response, name_of_model
from gentui_host.runners.openai_agents.scopes import Scope, current_scope
from gentui_host.spans import OpenSpan
from gentui_host.wrapping import if_traced, wrap_overrides

_PARAMETERS = (
    *("system_instructions", "input", "model_settings", "tools", "output_schema", "handoffs", "tracing"),
    *("previous_response_id", "conversation_id", "prompt"),
)
_EVENTS_BEFORE_THE_REPLY = frozenset(("response.created", "response.queued", "response.in_progress"))
_RESPONSE_EVENTS = frozenset(("response.completed", "response.incomplete", "response.failed"))
_ERROR_EVENTS = frozenset(("error", "response.error"))


def trace_models() -> None:
    wrap_overrides(Model, "get_response", if_traced(_get_response))
    wrap_overrides(Model, "stream_response", if_traced(_stream_response))


def _get_response(model: Any, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    return _traced_response(model, partial(method, *arguments, **options), _by_name(arguments, options))


def _stream_response(model: Any, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    stream = method(*arguments, **options)
    return _traced_stream(model, aiter(stream), _by_name(arguments, options))


def _by_name(arguments: tuple[Any, ...], options: dict[str, Any]) -> dict[str, Any]:
    return {**dict(zip(_PARAMETERS, arguments, strict=False)), **options}


async def _traced_response(model: Any, call: Callable[[], Any], request: dict[str, Any]) -> Any:
    scope = Scope("model")
    span = scope.begin(name_of_model(model), partial(describe_request, model, request))
    with scope.as_current():
        response = await call()
    span.end(partial(describe_response, model, response, []))
    return response


async def _traced_stream(model: Any, stream: AsyncIterator[Any], request: dict[str, Any]) -> AsyncGenerator[Any, None]:
    scope = Scope("model")
    span = scope.begin(name_of_model(model), partial(describe_request, model, request))
    reply = _StreamedReply(model, span)
    try:
        while True:
            # The scope must not be current while the reader has the event.
            token = current_scope.set(scope)
            try:
                event = await anext(stream)
            finally:
                current_scope.reset(token)
            reply.read(event)
            yield event
    except StopAsyncIteration:
        span.end(error="The stream ended without a response.")
    except BaseException as error:
        span.end(error=error)
        raise
    finally:
        # The SDK ignores a failure to close a stream, too.
        with suppress(Exception):
            await stream.aclose()  # type: ignore[attr-defined]


class _StreamedReply:
    """Ends a span at the event that ends its call."""

    def __init__(self, model: Any, span: OpenSpan) -> None:
        self._model = model
        self._span = span
        self._items: list[Any] = []

    def read(self, event: Any) -> None:
        kind = getattr(event, "type", None)
        if kind in _EVENTS_BEFORE_THE_REPLY:
            return
        if kind in _ERROR_EVENTS:
            self._span.end(error=str(getattr(event, "message", "")))
            return
        self._span.note_first_token()
        if kind == "response.output_item.done":
            self._items.append(getattr(event, "item", None))
        elif kind in _RESPONSE_EVENTS:
            response = getattr(event, "response", None)
            error = None if kind == "response.completed" else _why_it_failed(response)
            self._span.end(partial(describe_response, self._model, response, self._items), error=error)


def _why_it_failed(response: Any) -> str:
    reason = getattr(getattr(response, "incomplete_details", None), "reason", None)
    if reason:
        return f"The response is incomplete: {reason}"
    return str(getattr(getattr(response, "error", None), "message", ""))
