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
from uv_agent.providers.failures import Transient, http_failure, stream_failure
from uv_agent.providers.responses import Responses
from uv_agent.providers.wire import Exchange, Json, Listener, Prompt, ProviderError, StreamFailure
from uv_agent.threads.records import Reply

_APIS: dict[str, type[Exchange]] = {
    "responses": Responses,
    "chat_completions": ChatCompletions,
    "anthropic_messages": AnthropicMessages,
}
_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_BURST_EVENTS, _BURST_SECONDS, _REST_SECONDS = 32, 0.05, 0.003
_LONGEST_WAIT = 120
_ERROR_BYTES = 64_000
_DETAIL_CHARACTERS = 2000


class Models:
    """Holds the connections."""

    def __init__(self) -> None:
        self._connections = Connections()

    async def complete(self, route: Route, prompt: Prompt, listener: Listener, secrets: Sequence[str]) -> Reply:
        """`secrets` are removed from every error, since providers echo keys."""
        attempt = 0
        while True:
            attempt += 1
            try:
                return await self._attempt(_APIS[route.model.api](route, listener), prompt)
            except ProviderError as error:
                raise _scrubbed(error, secrets) from None
            except Transient as failure:
                cause, retries = _scrubbed(failure.error, secrets), route.provider.max_retries
                backoff = min(0.5 * 2 ** (attempt - 1), 30) * random.uniform(0.75, 1)
                wait = backoff if failure.wait is None else failure.wait
                if wait > _LONGEST_WAIT:
                    raise ProviderError(cause.title, cause.detail, f"It asks for a wait of {wait:.0f} s.") from None
                if attempt > retries:
                    tries = f" (tried {attempt} times)" if retries else ""
                    raise ProviderError(cause.title + tries, cause.detail, cause.fix) from None
                why = f"{cause.title}: {one_line(cause.detail).rstrip('.')}" if cause.detail else cause.title
                listener.retrying(f"{why}. Retry {attempt} of {retries} in {wait:.1f} s.")
            await asyncio.sleep(wait)

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _attempt(self, exchange: Exchange, prompt: Prompt) -> Reply:
        route = exchange.route
        name, url = route.model.provider, _url(exchange)
        headers = {"content-type": "application/json", **exchange.headers(route.api_key())}
        headers |= {key.lower(): value for key, value in route.provider.headers.items()}
        body = {key: value for key, value in merge(exchange.body(prompt), route.params).items() if value is not None}
        # Providers refuse a lone surrogate even when it is escaped.
        content = to_json(body).encode(errors="replace")
        timeout = httpx.Timeout(route.provider.timeout_s, connect=min(route.provider.timeout_s, 15))
        proxy = proxy_for(url)
        try:
            http = await self._connections.client(url, proxy)
        except UsageError as error:
            raise ProviderError(error.title, error.detail, error.fix) from None
        try:
            async with http.stream("POST", url, content=content, headers=headers, timeout=timeout) as response:
                await _read(exchange, response, proxy)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            if proxy is not None and (failure := proxy.failure(error)):
                raise Transient(ProviderError(failure.title, failure.detail, failure.fix)) from None
            fix = f"Start the server, or check providers.{name}.base_url and your network."
            raise Transient(ProviderError(f"Cannot connect to {redact_url(str(url))}", str(error), fix)) from None
        except httpx.TimeoutException:
            if not exchange.complete:
                title = f"{name} was silent for {route.provider.timeout_s:g} s"
                raise Transient(ProviderError(title, fix=f"Try again, or raise providers.{name}.timeout_s.")) from None
        except httpx.HTTPError as error:
            if not exchange.complete:
                fix = proxy.suspicion if proxy else ""
                raise Transient(ProviderError(f"The connection to {name} broke", str(error), fix)) from None
        except ProtocolError as error:
            raise ProviderError(f"{name} sent too much at once", error.title) from None
        if not exchange.complete:
            fix = f"Try again. If it always does, check that it serves the {route.model.api} API."
            raise Transient(ProviderError(f"The reply from {name} broke off", fix=fix))
        try:
            return exchange.reply()
        except _MISSHAPEN as error:
            raise _unreadable(route, str(error)) from None


def _url(exchange: Exchange) -> httpx.URL:
    base = httpx.URL(exchange.route.provider.base_url)
    path, _, query = (exchange.route.endpoint.path or exchange.default_path).partition("?")
    # One provider can serve all three APIs from a base that ends in /v1, though Anthropic's path begins with it.
    joined = re.sub(r"/v1/v1(?=/)", "/v1", f"{base.path.rstrip('/')}/{path.lstrip('/')}")
    url = base.copy_with(path=joined)
    return url.copy_merge_params(query) if query else url


async def _read(exchange: Exchange, response: httpx.Response, proxy: Proxy | None) -> None:
    if not response.is_success:
        text = await _body(response, _ERROR_BYTES)
        raise http_failure(exchange.route, response, parse_json(text, text), proxy)
    if "text/event-stream" not in response.headers.get("content-type", "").lower():
        _decode(exchange, await _body(response, MAX_EVENT_BYTES), whole=True)
        return
    async with aclosing(read_sse(response.aiter_bytes())) as events:
        count, since = 0, time.monotonic()
        async for event in events:
            # A burst that is already in the socket never makes us wait, and would keep keys from the app.
            if (count := count + 1) % _BURST_EVENTS == 0:
                if time.monotonic() - since < _BURST_SECONDS:
                    await asyncio.sleep(_REST_SECONDS)
                since = time.monotonic()
            if event.data.strip() == "[DONE]":
                exchange.read_done()
            else:
                _decode(exchange, event.data, whole=False)


def _decode(exchange: Exchange, text: str, *, whole: bool) -> None:
    try:
        document: Json = json.loads(text)
        if document.get("error"):
            raise StreamFailure(document["error"])
        (exchange.read_whole if whole else exchange.read_event)(document)
    except StreamFailure as failure:
        raise stream_failure(exchange.route, failure.error) from None
    except _MISSHAPEN as error:
        unreadable = _unreadable(exchange.route, text)
        # A stream that is dropped in mid-event leaves half of its JSON.
        halved = isinstance(error, json.JSONDecodeError) and not whole
        raise (Transient(unreadable) if halved else unreadable) from None


def _unreadable(route: Route, detail: str) -> ProviderError:
    name = route.model.provider
    title = f"{name} sent a reply that is not in the {route.model.api} format"
    return ProviderError(title, detail, f"Check providers.{name}.base_url and the model's api.")


async def _body(response: httpx.Response, limit: int) -> str:
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > limit:
            break
    return data.decode("utf-8-sig", "replace")


def _scrubbed(error: ProviderError, secrets: Sequence[str]) -> ProviderError:
    return type(error)(scrub(error.title, secrets), scrub(error.detail, secrets)[:_DETAIL_CHARACTERS], error.fix)
