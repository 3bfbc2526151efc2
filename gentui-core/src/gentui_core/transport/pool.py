"""Keeps HTTP connections for reuse, at a cost that does not grow with their number."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from functools import partial

import httpx


class ConnectionPool(httpx.AsyncBaseTransport):
    """Gives each open request a transport of its own, and reuses the one that was freed last.

    httpx's own pool compares all its connections with each other for every request. It also offers one idle connection
    to all the requests that come at once, and the losers have to ask again.
    """

    def __init__(self, new_transport: Callable[[], httpx.AsyncBaseTransport]) -> None:
        self._new_transport = new_transport
        # The first one imports httpcore, which the caller may want done in a thread.
        self._transports = [new_transport()]
        self._free = list(self._transports)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        transport = self._acquire()
        release = partial(self._free.append, transport)
        try:
            response = await transport.handle_async_request(request)
        except BaseException:
            release()
            raise
        assert isinstance(response.stream, httpx.AsyncByteStream)
        response.stream = _ReleasingStream(response.stream, release)
        return response

    async def aclose(self) -> None:
        for transport in self._transports:
            await transport.aclose()

    def _acquire(self) -> httpx.AsyncBaseTransport:
        if self._free:
            return self._free.pop()
        transport = self._new_transport()
        self._transports.append(transport)
        return transport


class _ReleasingStream(httpx.AsyncByteStream):
    """A response's body, which calls `release` when it is closed. httpx closes a body only once."""

    def __init__(self, stream: httpx.AsyncByteStream, release: Callable[[], None]) -> None:
        self._stream = stream
        self._release = release

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._stream)

    async def aclose(self) -> None:
        try:
            await self._stream.aclose()
        finally:
            self._release()
