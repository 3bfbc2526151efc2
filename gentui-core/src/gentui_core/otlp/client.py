"""A Client that adds a backend's OpenTelemetry spans to the runs of another."""

from __future__ import annotations

import asyncio
import os
import re
import threading
import time
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from gentui_core.client import Client, Frame
from gentui_core.errors import UsageError
from gentui_core.protocol.wire import MessagesEncoder, frame_text, parse_json
from gentui_core.stopwatch import stopwatch_for, timing
from gentui_core.transport.traceparent import sending_traceparent
from gentui_host.spans import Sink, current_sink

try:
    from gentui_core.otlp.matching import Matcher, TracedRun
    from gentui_core.otlp.receiver import Receiver
    from gentui_core.otlp.tree import SpanTree
except ModuleNotFoundError as missing:
    raise UsageError(
        f"Receiving spans needs {missing.name}, which is not installed",
        fix="Install gentui-core with its `otel` extra.",
    ) from None

if TYPE_CHECKING:
    from ag_ui.core import RunAgentInput

# An exporter sends a batch every 5 s unless it is told otherwise.
LATE_SECONDS = 6.0

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?P<trace>[0-9a-f]{32})-(?P<span>[0-9a-f]{16})-.+")


class _SharedReceiver:
    """The receiver on one port, for as long as any Client uses it. Several suites may each have a target."""

    def __init__(self, port: int, notify: Callable[[str], None]) -> None:
        self.matcher = Matcher()
        self.receiver = Receiver(port, self.matcher.take, notify)
        self.users: set[OtlpClient] = set()


_shared_by_port: dict[int, _SharedReceiver] = {}
_shared_lock = threading.Lock()


class OtlpClient:
    """Runs `client`, and reports the spans that its backend exports to `port`, where this listens until it is closed.

    `traceparent` is the user's own header of that name, if there is one. `notify` shows the user a line, from any
    thread. Raises UsageError if it cannot listen.
    """

    def __init__(
        self,
        client: Client,
        port: int,
        *,
        traceparent: str | None = None,
        notify: Callable[[str], None] = lambda text: None,
    ) -> None:
        self._client = client
        self._given_traceparent = traceparent
        self._notify = notify
        self._runs: WeakValueDictionary[str, TracedRun] = WeakValueDictionary()
        self._encoder = MessagesEncoder()
        self._has_waited_in_vain = False
        if hasattr(client, "label"):
            self.label = client.label
        with _shared_lock:
            self._shared = _shared_by_port.get(port) or _SharedReceiver(port, notify)
            self._shared.users.add(self)
            self.port = self._shared.receiver.port
            _shared_by_port[self.port] = self._shared

    async def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        traceparent = self._given_traceparent or f"00-{os.urandom(16).hex()}-{os.urandom(8).hex()}-01"
        run = self._begin(input, traceparent, current_sink() or _ignore)
        try:
            async with aclosing(self._client.run(input)) as frames:
                # A generator shares its caller's context, so the value must not outlast a `yield`.
                with sending_traceparent(traceparent), timing(self._client, stopwatch_for(self)):
                    frame = await anext(frames, None)
                while frame is not None:
                    if call_id := _call_id(frame):
                        run.note_call(call_id)
                    yield frame
                    frame = await anext(frames, None)
        finally:
            self._shared.receiver.call_soon(partial(self._shared.matcher.end, run, time.time()))

    async def wait_for_spans(self, run_ids: Iterable[str]) -> None:
        """Wait until the spans of these runs look complete, but no longer than `LATE_SECONDS`.

        If none come, the user is told, and there is no more waiting until some do.
        """
        runs = [run for run_id in run_ids if (run := self._runs.get(run_id))]
        if not runs or (self._has_waited_in_vain and _have_no_spans(self._runs.values())):
            return
        waits = [asyncio.wrap_future(run.complete) for run in runs]
        try:
            await asyncio.wait(waits, timeout=LATE_SECONDS)
        finally:
            for wait in waits:
                wait.cancel()
        if _have_no_spans(runs) and not self._has_waited_in_vain:
            self._has_waited_in_vain = True
            self._notify(
                f"No span came to port {self.port} within {LATE_SECONDS:g} s. "
                "docs/guides/tracing-servers.md has the variables to set on the backend."
            )

    async def aclose(self) -> None:
        try:
            await self._client.aclose()
        finally:
            await asyncio.to_thread(self._stop_listening)

    def _begin(self, input: RunAgentInput, traceparent: str, sink: Sink) -> TracedRun:
        ids = _TRACEPARENT.fullmatch(traceparent.strip().lower())
        run = TracedRun(
            tree=SpanTree(sink, root_id=ids["span"] if ids else "", encoder=self._encoder),
            thread_id=input.thread_id,
            trace_id=ids["trace"] if ids else "",
            owns_trace=not self._given_traceparent,
            start=time.time(),
        )
        self._runs[input.run_id] = run
        self._shared.receiver.call_soon(partial(self._shared.matcher.begin, run))
        return run

    def _stop_listening(self) -> None:
        with _shared_lock:
            if self._shared.users == {self}:
                del _shared_by_port[self.port]
                self._shared.receiver.close()
            self._shared.users.discard(self)


def _ignore(report: str) -> None:
    """Stand in for the sink of a run that no one listens to."""


def _have_no_spans(runs: Iterable[TracedRun]) -> bool:
    return all(run.tree.is_empty for run in runs)


def _call_id(frame: Frame) -> str | None:
    """Return the id of the tool call that a frame begins, if it begins one."""
    text = frame_text(frame)
    if "TOOL_CALL_START" not in text and "TOOL_CALL_CHUNK" not in text:
        return None
    event = parse_json(text)
    call_id = event.get("toolCallId") if isinstance(event, dict) else None
    return call_id if isinstance(call_id, str) else None
