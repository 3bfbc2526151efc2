"""The Client for an AG-UI endpoint."""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

import httpx

from gentui_core.client import Frame, trace
from gentui_core.errors import TransportError, UsageError
from gentui_core.protocol.wire import RequestEncoder
from gentui_core.redact import redact, redact_url, scrub, secrets_in
from gentui_core.stopwatch import stopwatch_for
from gentui_core.target import Target
from gentui_core.transport.connections import Connections, Proxy, is_tls_failure, proxy_for, reason_for
from gentui_core.transport.guards import MAX_PORT
from gentui_core.transport.sse import read_sse
from gentui_core.transport.timing import RequestTimer
from gentui_core.transport.traceparent import current_traceparent

if TYPE_CHECKING:
    from ag_ui.core import RunAgentInput

# How much of a refusal's body is shown, and how long it is waited for.
_BODY_BYTES = 4000
_BODY_SECONDS = 3
_CONNECT_SECONDS = 15
# Well under uvicorn's 5 s, so that a request never meets a connection that the server is closing.
_KEEP_ALIVE_SECONDS = 2
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[ -~\t]*")
_CREDENTIAL_FIX = "Pass a valid credential with --token, GENTUI_TOKEN or -H."
_PATH_FIX = (
    "Check the URL's path: it must be the route that takes AG-UI POST requests. That is often /agent or /. "
    "Agno's is /agui, LlamaIndex's is /run, and CopilotKit's is /api/copilotkit/agent/default/run."
)
_REQUEST_FIX = "The backend did not accept the request. Check that it takes an AG-UI RunAgentInput."
_FIXES = {
    400: _REQUEST_FIX,
    401: _CREDENTIAL_FIX,
    403: _CREDENTIAL_FIX,
    404: _PATH_FIX,
    405: _PATH_FIX,
    413: "The history is too large for the backend. Start a new thread, or set send_history = false.",
    422: _REQUEST_FIX,
    429: "Wait a little, then send it again.",
}


class HttpClient:
    """POSTs each run to `url` and reads the reply as server-sent events.

    `timeout` is how many seconds of silence end a run. By default there is no limit, since agents think for minutes.
    """

    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> None:
        self.url = url
        self._shown_url = redact_url(url)
        self._timeout = timeout or None
        self._secrets = secrets_in(url, token, headers)
        self._headers = {"content-type": "application/json", "accept": "text/event-stream"}
        if token:
            self._headers["authorization"] = f"Bearer {token.strip()}"
        for name, value in (headers or {}).items():
            self._headers[name.lower()] = value.strip()
        self._encoder = RequestEncoder()
        connect_seconds = min(self._timeout or _CONNECT_SECONDS, _CONNECT_SECONDS)
        self._http_timeout = httpx.Timeout(self._timeout, connect=connect_seconds)
        self._connections = Connections(_KEEP_ALIVE_SECONDS)
        self._check_url()
        self._check_headers()

    async def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        stopwatch = stopwatch_for(self)
        if stopwatch is not None:
            stopwatch.hold()
        timer = RequestTimer(stopwatch)
        headers = dict(self._headers)
        if traceparent := current_traceparent():
            headers.setdefault("traceparent", traceparent)
        shown_headers = "".join(f"\n{name}: {value}" for name, value in redact(headers).items())
        trace("request", scrub(f"POST {self._shown_url}{shown_headers}", self._secrets))
        answered = False
        url = httpx.URL(self.url)
        proxy = proxy_for(url)
        try:
            http = await self._connections.client(url, proxy)
            body = self._encoder.encode(input)
            async with http.stream(
                "POST", url, content=body, headers=headers, timeout=self._http_timeout, extensions=timer.extensions
            ) as response:
                answered = True
                timer.watch(response)
                content_type = response.headers.get("content-type", "")
                trace("http", f"{response.status_code} {response.reason_phrase} {content_type}".strip())
                if not response.is_success or "text/event-stream" not in content_type.lower():
                    raise await self._refusal(response, content_type, proxy)
                async with aclosing(read_sse(response.aiter_bytes())) as events:
                    async for event in events:
                        yield event.data
        except httpx.HTTPError as error:
            raise self._failure(error, answered, proxy) from None

    async def aclose(self) -> None:
        await self._connections.aclose()

    def _check_url(self) -> None:
        try:
            url = httpx.URL(self.url)
            valid = url.scheme in ("http", "https") and bool(url.host) and (url.port or 0) <= MAX_PORT
        except httpx.InvalidURL:
            valid = False
        if not valid:
            raise UsageError(f"{self._shown_url} is not a URL", fix="Write it like http://localhost:8000/agent.")

    def _check_headers(self) -> None:
        for name, value in self._headers.items():
            if not _HEADER_NAME.fullmatch(name):
                raise UsageError("A header's name is not valid", fix='Write it like -H "X-Org: acme".')
            if not _HEADER_VALUE.fullmatch(value):
                raise UsageError(
                    f"The {name} header holds a line break or a character that is not ASCII",
                    fix="Copy the value again, on one line.",
                )

    async def _body_excerpt(self, response: httpx.Response) -> str:
        """Read the start of a response's body, without secrets."""
        body = b""
        with suppress(TimeoutError, httpx.HTTPError):
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > 2 * _BODY_BYTES:
                        break
        text = scrub(body.decode(errors="replace").strip(), self._secrets)
        if len(text) <= _BODY_BYTES:
            return text
        return f"{text[:_BODY_BYTES]}\n… (the rest of the body is left out)"

    async def _refusal(self, response: httpx.Response, content_type: str, proxy: Proxy | None) -> TransportError:
        """Return the error for a response that is not an event stream."""
        detail = await self._body_excerpt(response)
        if response.is_success:
            title = f"{self._shown_url} answered with {content_type or 'no content type'}, not an event stream"
            return TransportError(title, detail, f"{_PATH_FIX} Its reply must be text/event-stream.")
        fix = _FIXES.get(response.status_code, "See the backend's log, then send it again.")
        if proxy is not None:
            detail = scrub(detail, secrets_in(proxy.url))
            fix = proxy.advice(response) or fix
        if location := response.headers.get("location"):
            fix = f"It redirects to {redact_url(location)}. Use that URL if you trust it."
        status = f"{response.status_code} {response.reason_phrase}".strip()
        if proxy is not None and response.status_code == 407:
            return TransportError(f"HTTP {status} from {proxy}", detail, fix)
        return TransportError(f"HTTP {status} from {self._shown_url}", detail, fix)

    def _failure(self, error: httpx.HTTPError, answered: bool, proxy: Proxy | None) -> TransportError:
        """Return the error for a request that got no response, or whose response broke off once `answered`."""
        if proxy is not None and (failure := proxy.failure(error)):
            return failure
        detail = scrub(reason_for(error), self._secrets)
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            fix = "Start the backend, or check the host and port."
            if is_tls_failure(error):
                fix = "Check http:// against https://. For a private authority, set SSL_CERT_FILE."
            return TransportError(f"Cannot connect to {self._shown_url}", detail, fix, kind="unreachable")
        if isinstance(error, httpx.TimeoutException) and self._timeout:
            return TransportError(f"The backend was silent for {self._timeout:g} s", fix="Raise or remove `timeout`.")
        fix = "The backend may have crashed or restarted. See its log."
        if proxy is not None:
            fix += f" {proxy.suspicion}"
        if answered:
            return TransportError("The stream was cut short", detail, fix, kind="cut-short")
        return TransportError(f"{self._shown_url} gave no HTTP answer", detail, fix)


def connect(target: Target) -> HttpClient:
    """Make the Client for the target's URL. This is the `http` entry point of `gentui.targets`."""
    return HttpClient(target.address, token=target.token, headers=target.headers, timeout=target.timeout)
