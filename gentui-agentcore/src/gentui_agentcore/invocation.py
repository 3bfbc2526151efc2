"""One blocking boto3 call and its body, read in a thread and awaited from the event loop."""

from __future__ import annotations

import asyncio
import io
import socket
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import ExitStack, suppress
from typing import Any

from gentui_core.adapter import Stopwatch

_READ_BYTES = 65536
_CHUNKS_AHEAD = 64
_END_OF_BODY = b""


class _Payload(io.BytesIO):
    """A request's body, which starts the Stopwatch when it is read to be sent.

    None of boto3's events comes after it has loaded the certificates and connected.
    """

    def __init__(self, data: bytes, stopwatch: Stopwatch | None) -> None:
        super().__init__(data)
        self._stopwatch = stopwatch
        self._is_signed = False

    def mark_signed(self) -> None:
        """Note that the request has its signature, for which the body is read too."""
        self._is_signed = True

    def read(self, size: int | None = -1, /) -> bytes:
        if self._is_signed and self._stopwatch is not None:
            self._stopwatch.start()
        return super().read(size)


class Invocation(threading.Thread):
    """Makes one call in a thread, and passes its response and then its body's chunks to the event loop.

    It is a daemon of its own, not one of asyncio's pool: nothing can wake boto3 before the headers have come, and a
    pool's thread would hold up the program's exit until then.
    """

    def __init__(
        self, call: Callable[[io.BytesIO], dict[str, Any]], payload: bytes, stopwatch: Stopwatch | None
    ) -> None:
        super().__init__(name="gentui-agentcore", daemon=True)
        self.payload = _Payload(payload, stopwatch)
        self._call = call
        self._stopwatch = stopwatch
        self._loop = asyncio.get_running_loop()
        self._arrived: asyncio.Queue[Any] = asyncio.Queue()
        self._free_slots = threading.Semaphore(_CHUNKS_AHEAD)
        self._lock = threading.Lock()
        self._stream: Any = None
        self._abandoned = False

    @property
    def abandoned(self) -> bool:
        """Whether `close` was called."""
        return self._abandoned

    async def response(self) -> dict[str, Any]:
        """Start the call, and return boto3's response once the headers have come."""
        self.start()
        response: dict[str, Any] = await self._next()
        return response

    async def chunks(self) -> AsyncGenerator[bytes, None]:
        """Yield the body as it arrives."""
        while chunk := await self._next():
            self._free_slots.release()
            yield chunk

    def close(self) -> None:
        """Abandon the call, without blocking.

        The stream is shut down, which wakes its reader. Closing it would wait for the reader.
        """
        with self._lock:
            self._abandoned = True
            if self._stream is not None:
                # urllib3 raises these if the response has just ended.
                with suppress(OSError, RuntimeError, ValueError):
                    self._stream.shutdown()
        self._free_slots.release()

    def run(self) -> None:
        try:
            response = self._call(self.payload)
            with response["response"] as stream:
                self._read(response, stream)
        except Exception as error:
            self._deliver(error)
        else:
            self._deliver(_END_OF_BODY)

    def _read(self, response: dict[str, Any], stream: Any) -> None:
        with self._lock:
            self._stream = stream
        try:
            with ExitStack() as cleanup:
                connection = None
                if self._stopwatch is not None and not stream.closed:
                    # It is a duplicate, since urllib3 lets go of its own socket with the body's last byte.
                    connection = cleanup.enter_context(
                        socket.fromfd(stream.fileno(), socket.AF_INET, socket.SOCK_STREAM)
                    )
                self._deliver(response)
                self._read_body(stream, connection)
        finally:
            with self._lock:
                self._stream = None

    def _read_body(self, stream: Any, connection: socket.socket | None) -> None:
        """Pass on each chunk, staying at most `_CHUNKS_AHEAD` ahead of the event loop."""
        while True:
            self._free_slots.acquire()
            if self._abandoned:
                return
            # boto3's own iterators hold data back until they have filled a block.
            chunk = stream.read1(_READ_BYTES)
            if self._stopwatch is not None:
                self._stopwatch.note_arrival_on(connection)
            if not chunk:
                return
            self._deliver(chunk)

    def _deliver(self, item: object) -> None:
        # The loop may have closed since this was abandoned.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._arrived.put_nowait, item)

    async def _next(self) -> Any:
        item = await self._arrived.get()
        if isinstance(item, Exception):
            raise item
        return item


def before_send(**_: Any) -> None:
    """Raise if this thread's Invocation was closed, or else let it go. boto3 calls it as its last step.

    Getting credentials can take seconds, and Esc may have come since.
    """
    thread = threading.current_thread()
    if not isinstance(thread, Invocation):
        return
    if thread.abandoned:
        raise InterruptedError("The run was stopped before it was sent")
    thread.payload.mark_signed()
