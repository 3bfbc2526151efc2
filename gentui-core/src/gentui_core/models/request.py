"""Sending one request to a model, and reading its response."""

from __future__ import annotations

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing

import httpx

from gentui_core.errors import ProtocolError, UsageError
from gentui_core.models import failures
from gentui_core.models.endpoint import Endpoint
from gentui_core.models.failures import ProviderError, TransientFailure
from gentui_core.models.reply import SHAPE_ERRORS, Json, ReplyReader, StreamFailure
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.stopwatch import Stopwatch
from gentui_core.transport.connections import Connections, Proxy, proxy_for
from gentui_core.transport.sse import MAX_EVENT_BYTES, read_sse
from gentui_core.transport.timing import RequestTimer

_CONNECT_SECONDS = 15
_ERROR_BYTES = 64_000


async def send(
    connections: Connections, endpoint: Endpoint, body: Json, reader: ReplyReader, stopwatch: Stopwatch | None = None
) -> AsyncGenerator[None, None]:
    """Send a request once, and yield each time that `reader` has read more. Closing this closes the connection.

    Raises TransientFailure if the request is worth sending again, and else ProviderError. Either may hold a key.
    """
    # Providers refuse a lone surrogate even when it is escaped.
    content = to_json(body).encode(errors="replace")
    connect_seconds = min(endpoint.timeout or _CONNECT_SECONDS, _CONNECT_SECONDS)
    timeout = httpx.Timeout(endpoint.timeout, connect=connect_seconds)
    proxy = proxy_for(endpoint.url)
    try:
        http = await connections.client(endpoint.url, proxy)
    except UsageError as error:
        raise ProviderError(error.title, error.detail, error.fix) from None
    timer = RequestTimer(stopwatch)
    try:
        async with http.stream(
            "POST",
            endpoint.url,
            content=content,
            headers=endpoint.headers,
            timeout=timeout,
            extensions=timer.extensions,
        ) as response:
            timer.watch(response)
            async with aclosing(_read(endpoint, reader, response, proxy)) as steps:
                async for _ in steps:
                    yield
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise TransientFailure(failures.cannot_connect(endpoint, proxy, error)) from None
    except httpx.HTTPError as error:
        if not reader.complete:
            raise TransientFailure(failures.connection_lost(endpoint, proxy, error)) from None
    except ProtocolError as error:
        raise ProviderError(f"{endpoint.name} sent too much at once", error.title) from None
    if not reader.complete:
        raise TransientFailure(failures.broke_off(endpoint))


async def _read(
    endpoint: Endpoint, reader: ReplyReader, response: httpx.Response, proxy: Proxy | None
) -> AsyncGenerator[None, None]:
    """Pass a response to the reader, streamed or whole. A status that is no success raises its error."""
    if not response.is_success:
        text = await _read_text(response, _ERROR_BYTES)
        raise failures.http_failure(endpoint, response, parse_json(text, text), proxy)
    if "text/event-stream" not in response.headers.get("content-type", "").lower():
        _decode(endpoint, reader, await _read_text(response, MAX_EVENT_BYTES), whole=True)
        yield
        return
    async with aclosing(read_sse(response.aiter_bytes())) as events:
        async for event in events:
            if event.data.strip() == "[DONE]":
                reader.read_done()
            else:
                _decode(endpoint, reader, event.data, whole=False)
            yield


async def _read_text(response: httpx.Response, limit: int) -> str:
    """Read a body until it ends or has passed `limit` bytes."""
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > limit:
            break
    return data.decode("utf-8-sig", "replace")


def _decode(endpoint: Endpoint, reader: ReplyReader, text: str, *, whole: bool) -> None:
    """Parse one event, or a whole reply, and pass it to the reader."""
    try:
        document: Json = json.loads(text)
        if document.get("error") or document.get("object") == "error":
            raise StreamFailure(document)
        if whole:
            reader.read_whole(document)
        else:
            reader.read_event(document)
    except StreamFailure as failure:
        raise failures.stream_failure(endpoint, failure.error) from None
    except SHAPE_ERRORS as error:
        unreadable = failures.unreadable(endpoint, text)
        # A stream that is dropped in mid-event leaves half of its JSON.
        if isinstance(error, json.JSONDecodeError) and not whole:
            raise TransientFailure(unreadable) from None
        raise unreadable from None
