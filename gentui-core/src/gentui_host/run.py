"""One run in the child: it sends the framework's events to the parent, and can be stopped."""

from __future__ import annotations

import asyncio
import json
import time
from contextlib import aclosing
from typing import Any

from gentui_host import events
from gentui_host.a2ui import with_actions_as_text
from gentui_host.channel import TIMED_WINDOW, WINDOW, Channel, Message
from gentui_host.context import setting
from gentui_host.errors import HostError, describe, sole_error
from gentui_host.framework import Framework, Request, is_instance, start_sink, trace_exception, trace_sink
from gentui_host.idle import IdleGate
from gentui_host.json_text import to_json
from gentui_host.printing import OutputMarks, printing_run, stop_buffering
from gentui_host.spans import collecting_spans
from gentui_host.threads import Threads
from gentui_host.warm_up import warm_up
from gentui_host.workers import running_jobs

_CANCEL_AGAIN_SECONDS = 0.4
_LOOK_AGAIN_SECONDS = 0.02
_LAST_EVENTS = ("RUN_FINISHED", "RUN_ERROR")
# The parent hides the secrets in a failure.
_FAILURE_EVENTS = ("RUN_ERROR", "SUBAGENT_ERROR")


class Run:
    """Making it, from the parent's `run` message, starts it."""

    def __init__(
        self, message: Message, threads: Threads, channel: Channel, marks: OutputMarks, gate: IdleGate
    ) -> None:
        self._id: int = message["run"]
        self._request: Request = json.loads(message["request"])
        self._channel = channel
        self._marks = marks
        self._is_timed: bool = message["timed"]
        self._window = asyncio.Semaphore(TIMED_WINDOW if self._is_timed else WINDOW)
        self._has_started = False
        self._has_ended = False
        self._stopping = False
        self._earlier_jobs = running_jobs()
        span_sink = self._report_span if message["spans"] else None
        owner = None
        if message["printed"]:
            owner = self._id
            stop_buffering()
        marks.begin(self._id)
        with collecting_spans(span_sink), setting(printing_run, owner):
            self.task = asyncio.create_task(self._work(threads, gate))

    def frames_were_read(self, count: int) -> None:
        for _ in range(count):
            self._window.release()

    async def stop(self) -> None:
        """Cancel the run, and wait until the tools that it started have ended too. That may be never."""
        self._stopping = True
        while not self.task.done():
            # A framework or a tool may swallow one cancellation.
            self.task.cancel()
            await asyncio.wait([self.task], timeout=_CANCEL_AGAIN_SECONDS)
        self._end()
        jobs = running_jobs() - self._earlier_jobs
        while jobs & running_jobs():
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)

    async def _work(self, threads: Threads, gate: IdleGate) -> None:
        trace_sink.set(self._trace)
        try:
            if self._is_timed:
                await gate.wait()
            plain_request = with_actions_as_text(self._request)
            async with threads.instance_for(plain_request) as instance:
                await self._stream(instance, self._request if instance.reads_actions else plain_request)
        except (SystemExit, KeyboardInterrupt):
            raise
        except BaseException as error:
            if not self._stopping:
                self._fail(error)
        if not self._stopping:
            self._end()

    async def _stream(self, instance: Framework, request: Request) -> None:
        if self._is_timed:
            warm_up(type(instance))
        if instance.reports_start:
            start_sink.set(self._report_start)
        else:
            self._report_start()
        async with aclosing(instance.run(request)) as stream:
            async for event in stream:
                await self._window.acquire()
                self._send(event)

    def _report_start(self) -> None:
        if self._is_timed:
            self._tell("began")

    def _tell(self, type: str, **fields: Any) -> None:
        """Send a message about this run. The parent may read it late, so that of a timed run says when it was sent."""
        if self._is_timed:
            fields["at"] = time.monotonic()
        self._channel.send(type, run=self._id, **fields)

    def _end(self, **fields: Any) -> None:
        self._marks.end(self._id)
        self._tell("end", **fields)

    def _send(self, event: Any) -> None:
        if isinstance(event, str):
            self._has_started = True
            self._tell("frame", data=event, is_failure=False)
            return
        wire = events.to_wire(event)
        data = to_json(wire)
        self._has_started = True
        self._has_ended = wire.get("type") in _LAST_EVENTS
        is_failure = wire.get("type") in _FAILURE_EVENTS or wire.get("rawEvent") == {"status": "error"}
        self._tell("frame", data=data, is_failure=is_failure)

    def _trace(self, source: str, text: str) -> None:
        self._tell("trace", source=source, text=text)

    def _report_span(self, report: str) -> None:
        self._tell("span", data=report)

    def _fail(self, error: BaseException) -> None:
        if is_instance(error, ("gentui_core.errors.GentuiError",)):
            fields = {name: getattr(error, name) for name in ("kind", "title", "detail", "fix")}
            self._end(error=fields)
            return
        if isinstance(error, HostError):
            failure = events.run_error(str(error), "AGENT_ERROR")
        else:
            trace_exception(error)
            failure = events.run_error(describe(error), type(sole_error(error)).__name__)
        if not self._has_started:
            self._send(events.run_started(self._request))
        if not self._has_ended:
            self._send(failure)
