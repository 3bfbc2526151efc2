"""Sending a prompt to a model, with retries."""

from __future__ import annotations

import asyncio
import json
import random
import re
import time
from collections.abc import Sequence
from contextlib import aclosing

import httpx

from gentui_core.errors import ProtocolError, UsageError
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.redact import redact_url, scrub
from gentui_core.text import one_line
from gentui_core.transport.connections import Connections, Proxy, proxy_for
from gentui_core.transport.sse import MAX_EVENT_BYTES, read_sse
from uv_agent.config.layers import merge
from uv_agent.config.load import Route
from uv_agent.providers.anthropic import AnthropicMessages
from uv_agent.providers.chat import ChatCompletions
from uv_agent.providers.describe import describe_reply, describe_request
from uv_agent.providers.failures import TransientFailure, http_failure, stream_failure
from uv_agent.providers.responses import Responses
from uv_agent.providers.wire import Exchange, Json, Listener, Prompt, ProviderError, StreamFailure
from uv_agent.spans import SpanScope
from uv_agent.threads.records import Reply

_APIS: dict[str, type[Exchange]] = {
    "responses": Responses,
    "chat_completions": ChatCompletions,
    "anthropic_messages": AnthropicMessages,
}
# What reading JSON of an unexpected shape can raise.
_SHAPE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_BURST_EVENTS = 32
_BURST_SECONDS = 0.05
_REST_SECONDS = 0.003
_CONNECT_SECONDS = 15
_FIRST_BACKOFF_SECONDS = 0.5
_LONGEST_BACKOFF_SECONDS = 30
_LONGEST_WAIT_SECONDS = 120
_ERROR_BYTES = 64_000
_DETAIL_CHARACTERS = 2000


class Models:
    """Sends prompts to models, over connections that it keeps open."""

    def __init__(self) -> None:
        self._connections = Connections()

    async def complete(
        self, route: Route, prompt: Prompt, listener: Listener, secrets: Sequence[str], spans: SpanScope
    ) -> Reply:
        """Return the model's reply, trying again after a failure that may pass. Raises ProviderError.

        `secrets` are removed from every error, since providers echo keys. Each attempt is a span.
        """
        retries = route.provider.max_retries
        attempt = 0
        while True:
            attempt += 1
            exchange = _APIS[route.model.api](route, listener)
            try:
                return await self._traced_attempt(exchange, prompt, secrets, spans)
            except ProviderError as error:
                raise _scrubbed(error, secrets) from None
            except TransientFailure as failure:
                cause = _scrubbed(failure.error, secrets)
                wait = _backoff(attempt) if failure.wait is None else failure.wait
            if wait > _LONGEST_WAIT_SECONDS:
                raise ProviderError(cause.title, cause.detail, f"It asks for a wait of {wait:.0f} s.")
            if attempt > retries:
                tries = f" (tried {attempt} times)" if retries else ""
                raise ProviderError(cause.title + tries, cause.detail, cause.fix, kind=cause.kind)
            listener.retrying(f"{_summary(cause)}. Retry {attempt} of {retries} in {wait:.1f} s.")
            await asyncio.sleep(wait)

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _traced_attempt(
        self, exchange: Exchange, prompt: Prompt, secrets: Sequence[str], spans: SpanScope
    ) -> Reply:
        body = _body(exchange, prompt)
        span = spans.start("model", str(body.get("model")), lambda: describe_request(exchange.route, body))
        failure: BaseException | str | None = None
        try:
            return await self._attempt(exchange, body)
        except ProviderError as error:
            failure = str(_scrubbed(error, secrets))
            raise
        except TransientFailure as transient:
            failure = str(_scrubbed(transient.error, secrets))
            raise
        except BaseException as error:
            failure = error
            raise
        finally:
            span.end(lambda: describe_reply(exchange), error=failure)

    async def _attempt(self, exchange: Exchange, body: Json) -> Reply:
        """Send the request once. Raises TransientFailure if it is worth sending again, and else ProviderError."""
        route = exchange.route
        name = route.model.provider
        url = _url(exchange)
        headers = _headers(exchange)
        # Providers refuse a lone surrogate even when it is escaped.
        content = to_json(body).encode(errors="replace")
        timeout = httpx.Timeout(route.provider.timeout_s, connect=min(route.provider.timeout_s, _CONNECT_SECONDS))
        proxy = proxy_for(url)
        try:
            http = await self._connections.client(url, proxy)
        except UsageError as error:
            raise ProviderError(error.title, error.detail, error.fix) from None
        try:
            async with http.stream("POST", url, content=content, headers=headers, timeout=timeout) as response:
                await _read(exchange, response, proxy)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise TransientFailure(_cannot_connect(route, url, proxy, error)) from None
        except httpx.HTTPError as error:
            if not exchange.complete:
                raise TransientFailure(_connection_lost(route, proxy, error)) from None
        except ProtocolError as error:
            raise ProviderError(f"{name} sent too much at once", error.title) from None
        if not exchange.complete:
            fix = f"Try again. If it always does, check that it serves the {route.model.api} API."
            raise TransientFailure(ProviderError(f"The reply from {name} broke off", fix=fix))
        try:
            return exchange.reply()
        except _SHAPE_ERRORS as error:
            raise _unreadable(route, str(error)) from None


class _BurstLimiter:
    """Makes the reader rest while events come faster than a model writes.

    A burst that is already in the socket never makes us wait, and would keep keys from the app. A `TimeSlice` is not
    enough here: a key needs several turns of the event loop, and the reader would take a whole slice between each two.
    """

    def __init__(self) -> None:
        self._events = 0
        self._began = time.monotonic()

    async def rest_if_due(self) -> None:
        """Count one event. After each full batch of them, sleep if the batch came quickly."""
        self._events += 1
        if self._events < _BURST_EVENTS:
            return
        if time.monotonic() - self._began < _BURST_SECONDS:
            await asyncio.sleep(_REST_SECONDS)
        self._events = 0
        self._began = time.monotonic()


def _backoff(attempt: int) -> float:
    """Return a wait that doubles with each attempt. It varies a little, so that clients do not retry in step."""
    seconds = min(_FIRST_BACKOFF_SECONDS * 2.0 ** (attempt - 1), _LONGEST_BACKOFF_SECONDS)
    return seconds * random.uniform(0.75, 1)


def _url(exchange: Exchange) -> httpx.URL:
    base = httpx.URL(exchange.route.provider.base_url)
    endpoint = exchange.route.endpoint.path or exchange.default_path
    path, _, query = endpoint.partition("?")
    joined = f"{base.path.rstrip('/')}/{path.lstrip('/')}"
    # One provider can serve all three APIs from a base that ends in /v1, though Anthropic's path begins with it.
    url = base.copy_with(path=re.sub(r"/v1/v1(?=/)", "/v1", joined))
    return url.copy_merge_params(query) if query else url


def _headers(exchange: Exchange) -> dict[str, str]:
    """Return the API's headers, with the config's on top."""
    headers = {"content-type": "application/json", **exchange.headers(exchange.route.api_key())}
    for name, value in exchange.route.provider.headers.items():
        headers[name.lower()] = value
    return headers


def _body(exchange: Exchange, prompt: Prompt) -> Json:
    """Return the request's body, with the config's params on top. A key that is null is left out."""
    merged = merge(exchange.body(prompt), exchange.route.params)
    return {key: value for key, value in merged.items() if value is not None}


async def _read(exchange: Exchange, response: httpx.Response, proxy: Proxy | None) -> None:
    """Pass a response to the exchange, streamed or whole. A status that is no success raises its error."""
    if not response.is_success:
        text = await _read_text(response, _ERROR_BYTES)
        raise http_failure(exchange.route, response, parse_json(text, text), proxy)
    if "text/event-stream" not in response.headers.get("content-type", "").lower():
        _decode(exchange, await _read_text(response, MAX_EVENT_BYTES), whole=True)
        return
    limiter = _BurstLimiter()
    async with aclosing(read_sse(response.aiter_bytes())) as events:
        async for event in events:
            await limiter.rest_if_due()
            if event.data.strip() == "[DONE]":
                exchange.read_done()
            else:
                _decode(exchange, event.data, whole=False)


async def _read_text(response: httpx.Response, limit: int) -> str:
    """Read a body until it ends or has passed `limit` bytes."""
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > limit:
            break
    return data.decode("utf-8-sig", "replace")


def _decode(exchange: Exchange, text: str, *, whole: bool) -> None:
    """Parse one event, or a whole reply, and pass it to the exchange."""
    try:
        document: Json = json.loads(text)
        if document.get("error"):
            raise StreamFailure(document["error"])
        if whole:
            exchange.read_whole(document)
        else:
            exchange.read_event(document)
    except StreamFailure as failure:
        raise stream_failure(exchange.route, failure.error) from None
    except _SHAPE_ERRORS as error:
        unreadable = _unreadable(exchange.route, text)
        # A stream that is dropped in mid-event leaves half of its JSON.
        if isinstance(error, json.JSONDecodeError) and not whole:
            raise TransientFailure(unreadable) from None
        raise unreadable from None


def _cannot_connect(route: Route, url: httpx.URL, proxy: Proxy | None, error: httpx.HTTPError) -> ProviderError:
    if proxy is not None and (failure := proxy.failure(error)):
        return ProviderError(failure.title, failure.detail, failure.fix, kind=failure.kind)
    fix = f"Start the server, or check providers.{route.model.provider}.base_url and your network."
    return ProviderError(f"Cannot connect to {redact_url(str(url))}", str(error), fix, kind="unreachable")


def _connection_lost(route: Route, proxy: Proxy | None, error: httpx.HTTPError) -> ProviderError:
    name = route.model.provider
    if isinstance(error, httpx.TimeoutException):
        title = f"{name} was silent for {route.provider.timeout_s:g} s"
        return ProviderError(title, fix=f"Try again, or raise providers.{name}.timeout_s.")
    fix = proxy.suspicion if proxy else ""
    return ProviderError(f"The connection to {name} broke", str(error), fix)


def _unreadable(route: Route, detail: str) -> ProviderError:
    name = route.model.provider
    title = f"{name} sent a reply that is not in the {route.model.api} format"
    return ProviderError(title, detail, f"Check providers.{name}.base_url and the model's api.")


def _summary(error: ProviderError) -> str:
    """Put an error on one line, with no full stop."""
    if not error.detail:
        return error.title
    return f"{error.title}: {one_line(error.detail).rstrip('.')}"


def _scrubbed(error: ProviderError, secrets: Sequence[str]) -> ProviderError:
    """Copy an error without the secrets, and with its detail cut to a length that can be shown."""
    title = scrub(error.title, secrets)
    detail = scrub(error.detail, secrets)[:_DETAIL_CHARACTERS]
    return type(error)(title, detail, error.fix, kind=error.kind)
