"""An OTLP/HTTP server on loopback, with a thread and an event loop of its own so that it never holds up a screen."""

from __future__ import annotations

import asyncio
import errno
import gzip
import io
import os
import socket
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from gentui_core.errors import UsageError
from gentui_core.otlp.decode import OtlpSpan, decode_spans
from gentui_core.transport.guards import Guards, Refusal

MAX_BODY_BYTES = 32 * 1024 * 1024
"""The limit for a request's body, both as it is sent and unpacked."""

_TRACES = "/v1/traces"
_DROPPED_SIGNALS = ("/v1/metrics", "/v1/logs")
_PROTOBUF = "application/x-protobuf"
_JSON = "application/json"
_MAX_CONNECTIONS = 64

_PROTOCOL_FIX = "Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf on the backend."
_WRONG_PATH = Refusal(
    404, "Spans are not received at this path", f"End OTEL_EXPORTER_OTLP_TRACES_ENDPOINT with {_TRACES}."
)
_WRONG_METHOD = Refusal(405, "This is Gentui's OTLP receiver", f"POST spans to {_TRACES}.")
_WRONG_TYPE = Refusal(415, "The Content-Type is neither protobuf nor JSON", _PROTOCOL_FIX)
_WRONG_ENCODING = Refusal(415, "The compression is not gzip", "Set OTEL_EXPORTER_OTLP_COMPRESSION=gzip on the backend.")
_TOO_LARGE = Refusal(
    413, f"The body is larger than {MAX_BODY_BYTES // 2**20} MB", "Set OTEL_BSP_MAX_EXPORT_BATCH_SIZE=8 on the backend."
)


class Receiver:
    """Listens from the moment that it is made. Port 0 takes a free one. Raises UsageError if it cannot listen.

    In its own thread, it gives each request's spans to `take`, and tells `notify` once of each kind of bad request.
    """

    def __init__(self, port: int, take: Callable[[list[OtlpSpan]], None], notify: Callable[[str], None]) -> None:
        self._take = take
        self._notify = notify
        self._guards = Guards()
        self._told: set[Refusal] = set()
        self._listeners = _listen(port)
        self.port: int = self._listeners[0].getsockname()[1]
        self._loop = asyncio.new_event_loop()
        config = uvicorn.Config(
            self._answer,
            interface="asgi3",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            limit_concurrency=_MAX_CONNECTIONS,
            # The terminal may be the app's.
            log_config=None,
            log_level="critical",
        )
        self._server = _Server(config)
        self._thread = threading.Thread(target=self._serve, name="gentui-otlp", daemon=True)
        self._thread.start()

    def call_soon(self, work: Callable[[], None]) -> None:
        """Have the receiver's thread do `work`, so that what `take` uses needs no lock."""
        # The loop has closed if the receiver has.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(work)

    def close(self) -> None:
        """Stop, and wait until the port is free."""
        self.call_soon(self._server.closing.set)
        self._thread.join()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._server.serve(self._listeners))

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        with suppress(ClientDisconnect):
            refusal = self._check_caller(request) or await self._receive(request)
            response = _response(refusal, _media_type(request))
            await response(scope, receive, send)

    def _check_caller(self, request: Request) -> Refusal | None:
        peer = request.client.host if request.client else None
        refusal = self._guards.check_caller(request.headers, peer)
        if refusal is not None:
            return refusal._replace(fix="Export to 127.0.0.1 or localhost, from a program on this machine.")
        return None if request.method == "POST" else _WRONG_METHOD

    async def _receive(self, request: Request) -> Refusal | None:
        if request.scope["path"] in _DROPPED_SIGNALS:
            return None
        spans = await _read_spans(request)
        refusal = spans if isinstance(spans, Refusal) else self._hand_over(spans)
        if refusal is not None and refusal not in self._told:
            self._told.add(refusal)
            self._notify(f"Spans were sent to port {self.port} and refused. {refusal.error}.\n{refusal.fix}")
        return refusal

    def _hand_over(self, spans: list[OtlpSpan]) -> Refusal | None:
        try:
            self._take(spans)
        except Exception as error:
            # uvicorn's log is off, so they would otherwise be lost without a word.
            return Refusal(500, f"Reading them failed with {type(error).__name__}", "This is a fault in Gentui.")
        return None


class _Server(uvicorn.Server):
    """Unlike uvicorn's own, it does not wake ten times a second, and it stops at once."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.closing = asyncio.Event()

    async def main_loop(self) -> None:
        await self.closing.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def _listen(port: int) -> list[socket.socket]:
    """Open the port on 127.0.0.1, and on ::1 if the machine has it, since `localhost` may mean either."""
    try:
        first = _listener("127.0.0.1", port, socket.AF_INET)
    except OSError as error:
        raise _cannot_listen(port, error) from None
    try:
        return [first, _listener("::1", first.getsockname()[1], socket.AF_INET6)]
    except OSError as error:
        if port == 0 or error.errno != errno.EADDRINUSE:
            return [first]
        first.close()
        raise _cannot_listen(port, error) from None


def _listener(host: str, port: int, family: socket.AddressFamily) -> socket.socket:
    listener = socket.create_server((host, port), family=family)
    # Without it, each answer can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _cannot_listen(port: int, error: OSError) -> UsageError:
    fix = "Give another, as in --otel 14318, and put it in the backend's OTEL_EXPORTER_OTLP_TRACES_ENDPOINT."
    if error.errno == errno.EADDRINUSE:
        fix = f"A collector or another Gentui may have that port. {fix}"
    return UsageError(f"Cannot receive spans on port {port}", os.strerror(error.errno or 0), fix)


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def _read_spans(request: Request) -> list[OtlpSpan] | Refusal:
    if request.scope["path"] != _TRACES:
        return _WRONG_PATH
    media_type = _media_type(request)
    if media_type not in (_PROTOBUF, _JSON):
        return _WRONG_TYPE
    body = await _read_body(request)
    if isinstance(body, Refusal):
        return body
    try:
        return decode_spans(body, is_json=media_type == _JSON)
    except ValueError as error:
        return Refusal(400, f"The body cannot be read, since {error}", _PROTOCOL_FIX)


async def _read_body(request: Request) -> bytes | Refusal:
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip"):
        return _WRONG_ENCODING
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return _TOO_LARGE
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return _TOO_LARGE
    return _unpacked(body) if encoding == "gzip" else bytes(body)


def _unpacked(body: bytearray) -> bytes | Refusal:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            unpacked = file.read(MAX_BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        return Refusal(400, "The body is not gzip", "Set OTEL_EXPORTER_OTLP_COMPRESSION=none on the backend.")
    return _TOO_LARGE if len(unpacked) > MAX_BODY_BYTES else unpacked


def _response(refusal: Refusal | None, media_type: str) -> Response:
    if refusal is not None:
        return PlainTextResponse(f"{refusal.error}. {refusal.fix}", refusal.status)
    if media_type == _JSON:
        return Response("{}", media_type=_JSON)
    return Response(media_type=_PROTOBUF)
