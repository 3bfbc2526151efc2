"""Sending a prompt to a model, with retries."""

from __future__ import annotations

import asyncio
import random
import re
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

import httpx

from gentui_core.models.describe import describe_reply, describe_request, known_provider
from gentui_core.models.dialect import Dialect
from gentui_core.models.endpoint import Endpoint, Fixes
from gentui_core.models.failures import ProviderError, TransientFailure, scrubbed, unreadable
from gentui_core.models.reply import SHAPE_ERRORS, Json, ReplyReader
from gentui_core.models.request import send
from gentui_core.text import one_line
from gentui_core.transport.connections import Connections
from uv_agent.config.layers import merge
from uv_agent.config.load import Route
from uv_agent.providers import endings
from uv_agent.providers.anthropic import ANTHROPIC_MESSAGES, default_max_tokens
from uv_agent.providers.charges import Charge
from uv_agent.providers.chat import CHAT_COMPLETIONS
from uv_agent.providers.rejections import Rejected, lower_cap, sort_failure
from uv_agent.providers.responses import RESPONSES
from uv_agent.providers.wire import Prompt, RetryListener
from uv_agent.spans import SpanScope
from uv_agent.threads.records import Reply

_APIS = {
    "responses": RESPONSES,
    "chat_completions": CHAT_COMPLETIONS,
    "anthropic_messages": ANTHROPIC_MESSAGES,
}
_BURST_EVENTS = 32
_BURST_SECONDS = 0.05
_REST_SECONDS = 0.003
_FIRST_BACKOFF_SECONDS = 0.5
_LONGEST_BACKOFF_SECONDS = 30
_LONGEST_WAIT_SECONDS = 120


@dataclass(frozen=True)
class Accounts:
    """Where each attempt is reported: as a span, without the `secrets`, and as a charge."""

    spans: SpanScope
    secrets: Sequence[str]
    charge: Callable[[Charge], None]


class Models:
    """Sends prompts to models, over connections that it keeps open."""

    def __init__(self) -> None:
        self._connections = Connections()
        self._dialects: dict[str, Dialect] = {}
        self._output_caps: dict[str, int] = {}
        """The `max_tokens` of each model that has refused the default, by origin."""

    async def complete(self, route: Route, prompt: Prompt, listener: RetryListener, accounts: Accounts) -> Reply:
        """Return the model's reply, trying again after a failure that may pass. Raises ProviderError.

        The secrets are removed from every error, since providers echo keys. If the model allows less output than the
        default cap, the cap is lowered.
        """
        if route.model.api != "anthropic_messages" or "max_tokens" in route.params:
            return await self._complete(route, prompt, listener, accounts)
        default = default_max_tokens(route)
        cap = min(default, self._output_caps.get(route.origin, default))
        while True:
            capped = replace(route, params={**route.params, "max_tokens": cap})
            try:
                reply = await self._complete(capped, prompt, listener, accounts)
            except Rejected as error:
                lower = lower_cap(error, cap)
                if lower is None:
                    raise
                cap = lower
                continue
            if cap < default:
                self._output_caps[route.origin] = cap
            return reply

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _complete(self, route: Route, prompt: Prompt, listener: RetryListener, accounts: Accounts) -> Reply:
        secrets = accounts.secrets
        retries = route.provider.max_retries
        dialect = self._dialects.setdefault(route.origin, Dialect())
        attempt = 0
        while True:
            prompt = replace(prompt, dialect=dialect.copy())
            reader = _APIS[route.model.api].reader(listener)
            try:
                return await self._traced_attempt(route, reader, prompt, accounts)
            except ProviderError as error:
                if route.model.api == "chat_completions" and (notice := dialect.learn(error, prompt.dialect)):
                    listener.retrying(notice)
                    continue
                raise sort_failure(scrubbed(error, secrets)) from None
            except TransientFailure as failure:
                attempt += 1
                cause = scrubbed(failure.error, secrets)
                wait = _backoff(attempt) if failure.wait is None else failure.wait
            if wait > _LONGEST_WAIT_SECONDS:
                raise ProviderError(cause.title, cause.detail, f"It asks for a wait of {wait:.0f} s.")
            if attempt > retries:
                tries = f" (tried {attempt} times)" if retries else ""
                raise sort_failure(type(cause)(cause.title + tries, cause.detail, cause.fix, kind=cause.kind))
            listener.retrying(f"{_summary(cause)}. Retry {attempt} of {retries} in {wait:.1f} s.")
            await asyncio.sleep(wait)

    async def _traced_attempt(self, route: Route, reader: ReplyReader, prompt: Prompt, accounts: Accounts) -> Reply:
        secrets = accounts.secrets
        body = _body(route, prompt)
        span = accounts.spans.start("model", str(body.get("model")), lambda: _describe_request(route, body))
        failure: BaseException | str | None = None
        try:
            return await self._attempt(route, reader, body)
        except ProviderError as error:
            failure = str(scrubbed(error, secrets))
            raise
        except TransientFailure as transient:
            failure = str(scrubbed(transient.error, secrets))
            raise
        except BaseException as error:
            failure = error
            raise
        finally:
            span.end(lambda: describe_reply(reader), error=failure)
            if failure is None or reader.usage:
                accounts.charge(Charge.of_reply(route, reader))

    async def _attempt(self, route: Route, reader: ReplyReader, body: Json) -> Reply:
        """Send the request once. Raises TransientFailure if it is worth sending again, and else ProviderError."""
        endpoint = _endpoint(route)
        limiter = _BurstLimiter()
        async with aclosing(send(self._connections, endpoint, body, reader)) as events:
            async for _ in events:
                await limiter.rest_if_due()
        try:
            reply = _record(route, reader, body)
        except SHAPE_ERRORS as error:
            raise unreadable(endpoint, str(error)) from None
        if reply.cut_short and endings.may_pass(reply.cut_short):
            raise TransientFailure(endings.failure_of(route, reply))
        return reply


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


def _endpoint(route: Route) -> Endpoint:
    return Endpoint(
        name=route.model.provider,
        api=route.model.api,
        url=_url(route),
        headers=_headers(route),
        timeout=route.provider.timeout_s,
        fixes=_fixes(route),
    )


def _fixes(route: Route) -> Fixes:
    name = route.model.provider
    api = route.model.api
    return Fixes(
        unreachable=f"Start the server, or check providers.{name}.base_url and your network.",
        silent=f"Try again, or raise providers.{name}.timeout_s.",
        credentials=f"Check providers.{name}.api_key, or the variable that api_key_env names.",
        not_found=f"Check providers.{name}.base_url, the model's name, and that it serves the {api} API.",
        wrong_format=f"Check providers.{name}.base_url and the model's api.",
        too_long="Set the model's context_window_tokens to its real size, or start a new thread.",
        image_refused='If this model takes no images, set "supports_images": false on it.',
        request_refused="Check the model's params in the config. A param set to null is left out of the request.",
    )


def _url(route: Route) -> httpx.URL:
    base = httpx.URL(route.provider.base_url)
    endpoint = route.endpoint.path or _APIS[route.model.api].default_path
    path, _, query = endpoint.partition("?")
    joined = f"{base.path.rstrip('/')}/{path.lstrip('/')}"
    # One provider can serve all three APIs from a base that ends in /v1, though Anthropic's path begins with it.
    url = base.copy_with(path=re.sub(r"/v1/v1(?=/)", "/v1", joined))
    return url.copy_merge_params(query) if query else url


def _headers(route: Route) -> dict[str, str]:
    """Return the API's headers, with the config's on top."""
    headers = {"content-type": "application/json", **_APIS[route.model.api].headers(route.api_key())}
    for name, value in route.provider.headers.items():
        headers[name.lower()] = value
    return headers


def _body(route: Route, prompt: Prompt) -> Json:
    """Return the request's body, with the config's params on top. A key that is null is left out."""
    merged = merge(_APIS[route.model.api].body(route, prompt), route.params)
    return {key: value for key, value in merged.items() if value is not None}


def _describe_request(route: Route, body: Json) -> Json:
    provider = known_provider(_url(route).host, route.model.provider)
    return describe_request(route.model.api, provider, body)


def _record(route: Route, reader: ReplyReader, body: Json) -> Reply:
    """Return all that was read, as a record."""
    for call in reader.calls:
        call.arguments = reader.arguments(call)
    prefix_of = _APIS[route.model.api].prefix
    return Reply(
        text=reader.text,
        reasoning=reader.reasoning,
        calls=reader.calls,
        level=route.level,
        origin=route.origin,
        native=reader.native(),
        usage=reader.usage,
        cut_short=endings.why_cut_short(reader),
        explanation=reader.text if reader.refused else reader.explanation,
        prefix=prefix_of(body) if prefix_of else None,
    )


def _summary(error: ProviderError) -> str:
    """Put an error on one line, with no full stop."""
    if not error.detail:
        return error.title
    return f"{error.title}: {one_line(error.detail).rstrip('.')}"
