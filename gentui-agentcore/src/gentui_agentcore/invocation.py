"""One blocking boto3 call and its body, read in a thread and awaited from the event loop."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from typing import Any

_READ_BYTES = 65536
_CHUNKS_AHEAD = 64


class Invocation(threading.Thread):
    """A daemon of its own, not one of asyncio's pool: nothing can wake boto3 before the headers have come, and a
    pool's thread would hold up the program's exit until then.
    """

    def __init__(self, call: Callable[[], dict[str, Any]]) -> None:
        super().__init__(name="gentui-agentcore", daemon=True)
        self._call = call
        self._loop = asyncio.get_running_loop()
        self._arrived: asyncio.Queue[Any] = asyncio.Queue()
        self._room = threading.Semaphore(_CHUNKS_AHEAD)
        self._lock = threading.Lock()
        self._stream: Any = None
        self._abandoned = False

    async def response(self) -> dict[str, Any]:
        self.start()
        response: dict[str, Any] = await self._next()
        return response

    async def chunks(self) -> AsyncGenerator[bytes, None]:
        while chunk := await self._next():
            self._room.release()
            yield chunk

    def close(self) -> None:
        """Never blocks. Closing the stream would wait for the reader, where shutting it down wakes the reader."""
        with self._lock:
            self._abandoned = True
            if self._stream is not None:
                # urllib3 raises these if the response has just ended.
                with suppress(OSError, RuntimeError, ValueError):
                    self._stream.shutdown()
        self._room.release()

    def run(self) -> None:
        try:
            response = self._call()
            with response["response"] as stream:
                self._read(response, stream)
        except Exception as error:
            self._deliver(error)
        else:
            self._deliver(b"")

    def _read(self, response: dict[str, Any], stream: Any) -> None:
        with self._lock:
            self._stream = stream
        try:
            self._deliver(response)
            # boto3's own iterators hold data back until they have filled a block.
            while self._room.acquire() and not self._abandoned and (chunk := stream.read1(_READ_BYTES)):
                self._deliver(chunk)
        finally:
            with self._lock:
                self._stream = None

    def _deliver(self, item: object) -> None:
        # The loop may have closed since this was abandoned.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._arrived.put_nowait, item)

    async def _next(self) -> Any:
        item = await self._arrived.get()
        if isinstance(item, Exception):
            raise item
        return item


def refuse_if_abandoned(**_: Any) -> None:
    """For boto3's last step before it sends. Getting credentials can take seconds, and Esc may have come since."""
    thread = threading.current_thread()
    if isinstance(thread, Invocation) and thread._abandoned:
        raise InterruptedError("The run was stopped before it was sent")
