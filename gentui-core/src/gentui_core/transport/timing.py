"""Tells a Stopwatch when an HTTP request was sent, and when its response reached this machine."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any

import httpx

from gentui_core.stopwatch import Stopwatch


class RequestTimer:
    """Times one request, if there is a Stopwatch. Send the request with `extensions`, and `watch` its response."""

    def __init__(self, stopwatch: Stopwatch | None) -> None:
        self._stopwatch = stopwatch
        self._socket: Any = None
        self.extensions = {} if stopwatch is None else {"trace": self._on_step}

    def watch(self, response: httpx.Response) -> None:
        if self._stopwatch is None:
            return
        self._socket = response.extensions["network_stream"].get_extra_info("socket")
        assert isinstance(response.stream, httpx.AsyncByteStream)
        response.stream = _WatchedStream(response.stream, self)

    def note_arrival(self) -> None:
        assert self._stopwatch is not None
        self._stopwatch.note_arrival_on(self._socket)

    async def _on_step(self, step: str, details: dict[str, Any]) -> None:
        """Follow httpcore's steps. A CONNECT is only for a proxy, and is a part of connecting."""
        assert self._stopwatch is not None
        if step == "http11.send_request_body.started" and details["request"].method != b"CONNECT":
            self._stopwatch.start()
        elif step == "http11.receive_response_body.complete":
            self.note_arrival()


class _WatchedStream(httpx.AsyncByteStream):
    """A response's body, which notes the arrival of each chunk."""

    def __init__(self, stream: httpx.AsyncByteStream, timer: RequestTimer) -> None:
        self._stream = stream
        self._chunks = aiter(stream)
        self._timer = timer

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self

    async def __anext__(self) -> bytes:
        chunk = await anext(self._chunks)
        self._timer.note_arrival()
        return chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
