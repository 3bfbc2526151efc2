"""One run as an HTTP response: server-sent events, for as long as the caller listens."""

from __future__ import annotations

import asyncio
import logging
import re
import traceback
from contextlib import aclosing, suppress

from ag_ui.core import RunAgentInput, RunErrorEvent
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from gentui_core.client import Client, Frame, tracing
from gentui_core.errors import GentuiError
from gentui_core.protocol.wire import frame_text, to_bytes
from gentui_core.redact import scrub
from gentui_core.text import visible
from gentui_core.timeslice import TimeSlice
from gentui_host.spans import collecting_spans

_HEADERS = {"content-type": "text/event-stream; charset=utf-8", "cache-control": "no-cache", "x-accel-buffering": "no"}
_LINE_BREAK = re.compile(rb"\r\n?|\n")

_log = logging.getLogger("gentui.server")


class RunResponse(Response):
    """Streams one run, and stops it as soon as the caller leaves or the server shuts down.

    Starlette's StreamingResponse notices a disconnect only when it next writes, and leaves its generator open.
    """

    def __init__(
        self, client: Client, input: RunAgentInput, runs: set[RunResponse], keep_alive: float, secrets: list[str]
    ) -> None:
        self.status_code = 200
        self.background = None
        self.init_headers(_HEADERS)
        self._client = client
        self._input = input
        self._runs = runs
        self._keep_alive = keep_alive
        self._secrets = secrets
        self._shutting_down = asyncio.Event()

    def shut_down(self) -> None:
        """Stop the run, and tell the caller so."""
        self._shutting_down.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def deliver(message: Message) -> None:
            # Some servers report a caller that has left this way. `receive` tells of it as well.
            with suppress(OSError):
                await send(message)

        self._send = deliver
        await deliver({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        self._runs.add(self)
        relay = asyncio.create_task(self._relay())
        tasks: list[asyncio.Task[object]] = [
            relay,
            asyncio.create_task(self._send_keep_alives()),
            asyncio.create_task(self._shutting_down.wait()),
            asyncio.create_task(_wait_for_disconnect(receive)),
        ]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            relay.add_done_callback(lambda task: self._runs.discard(self))
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        if relay.cancelled():
            await self._write(_event(RunErrorEvent(message="The server stopped the run.", code="STOPPED")))
        await deliver({"type": "http.response.body", "body": b""})

    async def _relay(self) -> None:
        """Run the Client and write its frames.

        The whole of a run is in this one task, as context variables and cancel scopes in a Client need.
        """
        # Neither a Client with its frames at hand nor a write to a free socket ever waits.
        time_slice = TimeSlice()
        try:
            # Spans hold prompts, which are not for a server's callers.
            with tracing(self._trace), collecting_spans(None):
                async with aclosing(self._client.run(self._input)) as frames:
                    async for frame in frames:
                        await self._write(_event(frame))
                        await time_slice.yield_if_due()
        except GentuiError as error:
            await self._fail(str(error), str(error))
        except (Exception, SystemExit) as error:
            await self._fail(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))

    async def _fail(self, message: str, details: str) -> None:
        _log.error("A run failed. %s", visible(scrub(details, self._secrets)))
        await self._write(_event(RunErrorEvent(message=scrub(message, self._secrets))))

    async def _send_keep_alives(self) -> None:
        """Write a comment now and then. Proxies close a connection that stays silent while the agent thinks."""
        while True:
            await asyncio.sleep(self._keep_alive)
            await self._write(b": keep-alive\n\n")

    async def _write(self, data: bytes) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": True})

    def _trace(self, source: str, text: str) -> None:
        if source in ("notice", "traceback"):
            _log.warning("%s", visible(scrub(text, self._secrets)))


async def _wait_for_disconnect(receive: Receive) -> None:
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            return


def _event(frame: Frame) -> bytes:
    """Write a frame as one server-sent event, with a `data:` field for each of its lines."""
    data = to_bytes(frame_text(frame))
    return b"data: " + _LINE_BREAK.sub(b"\ndata: ", data) + b"\n\n"
