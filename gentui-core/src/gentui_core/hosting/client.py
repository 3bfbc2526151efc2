"""The `python` entry point: a Client for the agent in a file, a module or a folder."""

from __future__ import annotations

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING, Any

from gentui_core.client import Client, Frame, trace
from gentui_core.errors import GentuiError, ProtocolError, TransportError, UsageError
from gentui_core.hosting.child import GONE, Child
from gentui_core.hosting.listener import HostListener
from gentui_core.hosting.printed import printed_sink
from gentui_core.hosting.stopping import Stop
from gentui_core.hosting.supervisor import Supervisor
from gentui_core.protocol.wire import RequestEncoder
from gentui_core.stopwatch import Stopwatch, stopwatch_for
from gentui_core.target import Target
from gentui_host.channel import WINDOW, Message
from gentui_host.spans import current_sink

if TYPE_CHECKING:
    from ag_ui.core import RunAgentInput

_FRAMES_PER_RECEIPT = WINDOW // 4
_RESTARTED = "A tool was still running after the stop, so the agent's process was restarted."


def connect(target: Target) -> Client:
    """Load the target's agent, and return its Client. Raises UsageError if it does not load."""
    client = HostedClient(target, HostListener(target.notify))
    client.wait_until_loaded()
    return client


class HostedClient:
    """A Client whose agent runs in a child process. Making it begins the load, and a run waits for that.

    With `waits_for_a_save`, an agent that does not load is tried again when one of its files is saved.
    """

    def __init__(self, target: Target, listener: HostListener, *, waits_for_a_save: bool = False) -> None:
        self._listener = listener
        self._supervisor = Supervisor(target, listener, waits_for_a_save=waits_for_a_save)
        self._encoder = RequestEncoder()
        self._stops: list[Stop] = []
        self._open_runs = 0
        self._first_load = self._supervisor.ready()

    @property
    def label(self) -> str:
        return self._supervisor.label

    @property
    def secrets(self) -> list[str]:
        """The credentials among the agent's variables, such as those of its .env file."""
        return self._supervisor.secrets

    def wait_until_loaded(self) -> None:
        """Wait for the first load. If it fails, close and raise UsageError."""
        try:
            self._first_load.result()
        except BaseException:
            self._supervisor.close()
            raise

    def reload(self) -> None:
        """Begin to load the agent again."""
        self._supervisor.reload()

    async def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        stopwatch = stopwatch_for(self)
        if stopwatch is not None:
            stopwatch.hold()
        await self._wait_for_stops()
        child = await asyncio.wrap_future(self._supervisor.ready())
        inbox = _Inbox(stopwatch)
        span_sink = current_sink()
        request = self._encoder.encode(input).decode()
        run_id = child.begin_run(
            request, inbox.receive, spans=span_sink is not None, printed=printed_sink.get(), timed=stopwatch is not None
        )
        self._open_runs += 1
        has_ended = False
        try:
            frames = 0
            while (message := await inbox.messages.get())["type"] not in ("end", GONE):
                if message["type"] == "trace":
                    trace(message["source"], child.hide_secrets(message["text"]))
                    continue
                if message["type"] == "span":
                    assert span_sink is not None
                    span_sink(child.hide_secrets_in_span(message["data"]))
                    continue
                frames += 1
                if frames % _FRAMES_PER_RECEIPT == 0:
                    child.send("read", run=run_id, count=_FRAMES_PER_RECEIPT)
                yield child.hide_secrets(message["data"]) if message["is_failure"] else message["data"]
            has_ended = True
            if message["type"] == GONE and child.user_quit:
                raise GentuiError("You quit the debugger, which ended the run", fix="Send a message to go on.")
            if message["type"] == GONE:
                raise child.crash_report()
            if "error" in message:
                raise _client_error(child, message["error"])
        finally:
            self._open_runs -= 1
            child.stop_collecting(run_id)
            if has_ended:
                child.forget_run(run_id)
            else:
                self._stop(child, run_id, inbox)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._supervisor.close)

    def _stop(self, child: Child, run_id: int, inbox: _Inbox) -> None:
        stop = Stop(child, run_id, lambda: self._open_runs > 0, self._restart)
        inbox.stop = stop
        self._stops.append(stop)
        stop.start()

    def _restart(self) -> None:
        if not self._supervisor.is_closed:
            self._listener.notify(_RESTARTED)
            self._supervisor.ready()

    async def _wait_for_stops(self) -> None:
        """Wait until it is known whether the child survives the last stops. A run that began sooner would shield it."""
        for stop in list(self._stops):
            if not stop.decided.is_set():
                await asyncio.to_thread(stop.decided.wait)
        self._stops = [stop for stop in self._stops if not stop.decided.is_set()]


class _Inbox:
    """Takes a run's messages from the thread that reads them to the run's loop or, after a stop, to the Stop."""

    def __init__(self, stopwatch: Stopwatch | None) -> None:
        self._stopwatch = stopwatch
        self.messages: asyncio.Queue[Message] = asyncio.Queue()
        self.stop: Stop | None = None
        self._loop = asyncio.get_running_loop()
        self._unposted: deque[Message] = deque()
        self._is_post_due = False

    def receive(self, message: Message) -> None:
        if self.stop is not None:
            self.stop.receive(message)
            return
        if self._stopwatch is not None:
            if message["type"] == "began":
                self._stopwatch.start(message["at"])
                return
            self._stopwatch.note_arrival(message.get("at"))
        self._unposted.append(message)
        # Waking a busy loop costs this thread its turn for milliseconds, while the child waits for room in the pipe.
        if self._is_post_due:
            return
        self._is_post_due = True
        # The loop may have closed.
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._post)

    def _post(self) -> None:
        self._is_post_due = False
        while self._unposted:
            self.messages.put_nowait(self._unposted.popleft())


def _client_error(child: Child, fields: dict[str, Any]) -> GentuiError:
    """Return the error that a Client in the child has raised."""
    words = [child.hide_secrets(fields[name]) for name in ("title", "detail", "fix")]
    kind = fields["kind"]
    if kind in ("transport", "unreachable", "cut-short"):
        return TransportError(*words, kind=kind)
    classes = {UsageError.kind: UsageError, ProtocolError.kind: ProtocolError}
    return classes.get(kind, GentuiError)(*words)
