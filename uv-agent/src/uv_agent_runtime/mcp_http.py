"""Connections to an MCP server over Streamable HTTP, and over the older HTTP+SSE."""

from __future__ import annotations

import contextlib
import http.client
import json
import queue
import threading
import time
import urllib.error
import urllib.request
from http import HTTPStatus
from urllib.parse import urljoin, urlsplit

from .mcp_connection import Connection, McpDisconnected, McpError, McpRefusal, McpSessionEnded, McpTimeout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import Any

    from .mcp_settings import HttpSettings

_MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 307, 308)
_STATUSES_OF_AN_SSE_SERVER = (400, 404, 405)
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_ERROR_READ_BYTES = 64_000
_ERROR_CHARACTERS = 1000
_GRACE_SECONDS = 1
_NETWORK_ERRORS = (OSError, ValueError, http.client.HTTPException)
_SIGN_IN_ADVICE = 'Check the "headers" of its entry in mcp.json. uv-agent cannot sign in through a browser.'


class _HttpConnection(Connection):
    """What both transports share: requests that carry the entry's headers, and stay on its origin."""

    def __init__(self, settings: HttpSettings) -> None:
        super().__init__(settings.name, settings.secrets)
        self._settings = settings
        # This opener has no handler for redirects or error statuses, so `_open` sees each response as it is.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler())
        self._opener.add_handler(urllib.request.UnknownHandler())
        if urlsplit(settings.url).hostname not in _LOOPBACK_HOSTS:
            self._opener.add_handler(urllib.request.ProxyHandler())

    def _open(
        self, verb: str, url: str, body: bytes | None, headers: Mapping[str, str], timeout_s: float | None
    ) -> http.client.HTTPResponse:
        all_headers = {
            "User-Agent": "uv-agent",
            **self._settings.headers,
            "Accept": "text/event-stream" if verb == "GET" else "application/json, text/event-stream",
            **headers,
        }
        if body is not None:
            all_headers["Content-Type"] = "application/json"
        for _ in range(_MAX_REDIRECTS):
            if _origin(url) != _origin(self._settings.url):
                raise McpError(
                    self.describe(f"points to another origin, {self.secrets.hide(_origin(url))}. ")
                    + 'Nothing was sent there. If you trust it, make it the "url" in mcp.json.'
                )
            request = urllib.request.Request(url, body, all_headers, method=verb)
            response: http.client.HTTPResponse = self._opener.open(request, timeout=timeout_s)
            if response.status not in _REDIRECTS:
                return response
            response.close()
            url = urljoin(url, response.headers.get("Location", ""))
        raise McpError(self.describe("redirects without end"))

    def _check_status(self, response: http.client.HTTPResponse, method: str) -> None:
        if response.status < HTTPStatus.MULTIPLE_CHOICES:
            return
        text = self.secrets.hide(response.read(_ERROR_READ_BYTES).decode(errors="replace"))
        message = self.describe(f"refused {method}: HTTP {response.status} {text[:_ERROR_CHARACTERS]}").strip()
        if response.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            message += f"\n{_SIGN_IN_ADVICE}"
        raise McpRefusal(message, _json_rpc_error(text), response.status)

    def _start(self, request_id: object, work: Callable[[], None]) -> threading.Thread:
        """Do network work in a thread. Its failure becomes the reply to `request_id`."""

        def run() -> None:
            try:
                work()
            except McpError as error:
                self._replies.put((request_id, error))
            except _NETWORK_ERRORS as error:
                self._replies.put((request_id, self._network_failure(error)))

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread

    def _network_failure(self, error: Exception) -> McpError:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        where = _origin(self._settings.url)
        return McpError(self.secrets.hide(f"The connection to the MCP server {self.name} at {where} failed: {cause}"))


class StreamableConnection(_HttpConnection):
    """Each message is a POST, and a request's reply is that POST's response: JSON, or a stream of events."""

    has_headers = True

    def __init__(self, settings: HttpSettings) -> None:
        super().__init__(settings)
        self._session_id: str | None = None

    def fallback(self, error: McpError, timeout_s: float) -> Connection | None:
        if isinstance(error, McpRefusal) and error.status in _STATUSES_OF_AN_SSE_SERVER and error.code is None:
            with contextlib.suppress(McpError):  # The first error says more about a wrong URL.
                return SseConnection(self._settings, timeout_s)
        return None

    def close(self) -> None:
        if self._session_id and not self._closed:
            self._start(None, self._end_session).join(_GRACE_SECONDS)
        super().close()

    def _end_session(self) -> None:
        self._open("DELETE", self._settings.url, None, self._session_headers(), _GRACE_SECONDS).close()

    def _session_headers(self) -> dict[str, str]:
        headers = {}
        if self.protocol_version:
            headers["MCP-Protocol-Version"] = self.protocol_version
        if self._session_id:
            headers["Mcp-Session-Id"] = self._session_id
        return headers

    def _send_request(self, request: dict[str, Any], headers: Mapping[str, str], timeout_s: float) -> None:
        if request["method"] == "initialize":
            self._session_id = None
        body = json.dumps(request).encode()
        all_headers = {**self._session_headers(), **headers}
        deadline = time.monotonic() + timeout_s

        def post() -> None:
            # The socket outlasts the wait for the reply, so that a timeout is always reported as one.
            with self._open("POST", self._settings.url, body, all_headers, timeout_s + _GRACE_SECONDS) as response:
                self._read_reply(response, request["id"], request["method"], deadline)

        self._start(request["id"], post)

    def _read_reply(self, response: http.client.HTTPResponse, request_id: int, method: str, deadline: float) -> None:
        if response.status == HTTPStatus.NOT_FOUND and self._session_id:
            raise McpSessionEnded(self.describe(f"refused {method}: HTTP 404, the session has ended"))
        self._check_status(response, method)
        if method == "initialize":
            self._session_id = response.headers.get("Mcp-Session-Id")
        content_type = response.headers.get_content_type()
        if content_type == "text/event-stream":
            for _, data in _events(response, lambda: time.monotonic() < deadline):
                if self._receive(data) == request_id:
                    return
            if time.monotonic() < deadline:
                raise McpDisconnected(self._describe_end(method))
        elif self._receive(response.read()) != request_id:
            what = f'answered {method} with {content_type} that is no reply to it. Check its "url".'
            raise McpRefusal(self.describe(what), status=response.status)

    def _send_one_way(self, message: dict[str, Any], timeout_s: float) -> None:
        body = json.dumps(message).encode()
        headers = self._session_headers()

        def post() -> None:
            self._open("POST", self._settings.url, body, headers, timeout_s).close()

        self._start(None, post).join(timeout_s)

    def _cancel(self, request_id: int) -> None:
        """Tell a server with a session. For any other, the end of the response is the cancellation."""
        if self._session_id:
            super()._cancel(request_id)


class SseConnection(_HttpConnection):
    """One stream of events brings all replies, and its first event names the URL to which messages are posted."""

    can_discover = False

    def __init__(self, settings: HttpSettings, timeout_s: float) -> None:
        super().__init__(settings)
        self._endpoints: queue.SimpleQueue[str | McpError] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            endpoint = self._endpoints.get(timeout=timeout_s)
        except queue.Empty:
            self.close()
            raise McpTimeout(self.describe(f"did not open its stream in time (timeout_s={timeout_s:g})")) from None
        if isinstance(endpoint, McpError):
            raise endpoint
        self._endpoint = endpoint

    def _listen(self) -> None:
        failure = McpError(self.describe('named no endpoint. Check its "url", or try "type": "http".'))
        try:
            with self._open("GET", self._settings.url, None, {}, None) as response:
                self._check_status(response, 'a stream of "type": "sse"')
                for kind, data in _events(response, lambda: not self._closed):
                    if kind == b"endpoint":
                        self._endpoints.put(urljoin(response.url, data.decode()))
                    else:
                        self._receive(data)
        except McpError as error:
            failure = error
        except _NETWORK_ERRORS as error:
            failure = self._network_failure(error)
        self._endpoints.put(failure)
        self._replies.put(None)

    def _send_request(self, request: dict[str, Any], headers: Mapping[str, str], timeout_s: float) -> None:
        self._start_post(request, request["id"], timeout_s + _GRACE_SECONDS)

    def _send_one_way(self, message: dict[str, Any], timeout_s: float) -> None:
        self._start_post(message, None, timeout_s).join(timeout_s)

    def _start_post(self, message: dict[str, Any], request_id: object, timeout_s: float) -> threading.Thread:
        body = json.dumps(message).encode()

        def post() -> None:
            with self._open("POST", self._endpoint, body, {}, timeout_s) as response:
                self._check_status(response, message.get("method", "an answer"))

        return self._start(request_id, post)


def _origin(url: str) -> str:
    parts = urlsplit(url)
    default_port = 443 if parts.scheme == "https" else 80
    return f"{parts.scheme}://{parts.hostname}:{parts.port or default_port}"


def _json_rpc_error(text: str) -> object:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return body.get("error") if isinstance(body, dict) else None


def _events(response: http.client.HTTPResponse, is_wanted: Callable[[], bool]) -> Iterator[tuple[bytes, bytes]]:
    """Yield the kind and the data of each server-sent event, for as long as they are wanted."""
    kind = b""
    data: list[bytes] = []
    for line in response:
        if not is_wanted():
            return
        name, _, value = line.partition(b":")
        if name == b"event":
            kind = value.strip()
        elif name == b"data":
            data.append(value.strip())
        elif not line.strip():
            yield kind, b"\n".join(data)
            kind = b""
            data = []
    if data:
        yield kind, b"\n".join(data)
