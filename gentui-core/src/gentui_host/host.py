"""The child's main program: it does what the parent's messages ask."""

from __future__ import annotations

import asyncio
import faulthandler
import gc
import io
import os
import sys
import threading
from collections.abc import Coroutine
from contextlib import nullcontext
from typing import Any

from gentui_host.adapters import Adapters, ProtocolForOurPackages
from gentui_host.channel import Channel, Message
from gentui_host.debugger import Console
from gentui_host.errors import HostError, describe
from gentui_host.frameworks import all_frameworks
from gentui_host.frameworks.client import Client
from gentui_host.idle import IdleGate
from gentui_host.imports import collect_rarely
from gentui_host.load import Loader
from gentui_host.main_thread import MainThread
from gentui_host.printing import OutputMarks
from gentui_host.recent import kept_threads
from gentui_host.run import Run
from gentui_host.threads import Threads

_STDIN = 0
_STDOUT = 1
_STDERR = 2
# How long the agent has to clean up after the parent has left. The parent usually ends the child sooner.
_EXIT_SECONDS = 5


class Host:
    def __init__(self, options: dict[str, Any]) -> None:
        self._channel = _take_standard_streams()
        self._marks = OutputMarks(options["output_token"])
        self._main_thread = MainThread()
        self._adapters = Adapters(self._channel)
        self._console = Console(self._channel)
        self._threads = Threads()
        self._gate = IdleGate()
        self._runs: dict[int, Run] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._messages: asyncio.Queue[Message | None] = asyncio.Queue()
        self._watching: bool = options["watching"]
        self._is_first_load = True
        # Once the user's folder is on the import path, a file in it could stand in for a module that these need.
        all_frameworks()
        self._loader = Loader(options["target"], self._main_thread, self._adapters, self._report_write)
        sys.argv = [options["target"]["location"]]

    def serve(self) -> None:
        """Work until the parent closes the channel."""
        faulthandler.enable(all_threads=False)
        self._console.install()
        self._marks.install()
        sys.meta_path.insert(0, ProtocolForOurPackages(self._adapters, Client.adapter))
        self._channel.send("started")
        threading.Thread(target=self._read_messages, name="gentui-channel", daemon=True).start()
        try:
            self._main_thread.run(self._handle_messages())
        except (SystemExit, KeyboardInterrupt) as error:
            # A tool raised it. Its other threads must not keep the child alive.
            print(f"{type(error).__name__}: {describe(error)}", file=sys.stderr)
            code = getattr(error, "code", None)
            os._exit(code if isinstance(code, int) else 1)
        # The exit is quicker with nothing to collect.
        gc.freeze()

    def _read_messages(self) -> None:
        """Pass on each message. Two kinds are replies, for which the main thread may be waiting."""
        loop = self._main_thread.loop
        for message in self._channel.receive():
            if message["type"] == "adapter":
                self._adapters.receive(message)
            elif message["type"] == "command":
                self._console.receive(message["line"])
            else:
                loop.call_soon_threadsafe(self._messages.put_nowait, message)
        loop.call_soon_threadsafe(self._messages.put_nowait, None)
        threading.Event().wait(_EXIT_SECONDS)
        os._exit(1)

    async def _handle_messages(self) -> None:
        while (message := await self._messages.get()) is not None:
            if message["type"] == "load":
                await self._load(message["variables"])
            elif message["type"] == "run":
                self._start_run(message)
            elif message["type"] == "stop":
                self._in_background(self._stop_run(message["run"]))
            elif message["type"] == "read" and message["run"] in self._runs:
                self._runs[message["run"]].frames_were_read(message["count"])
        for run in self._runs.values():
            run.task.cancel()
        await self._threads.aclose()
        await self._loader.aclose()

    async def _load(self, variables: dict[str, str | None]) -> None:
        for name, value in variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        # The agent that a later load replaces must be collected, so only the first load sets its objects aside.
        gc.unfreeze()
        collecting = collect_rarely() if self._is_first_load else nullcontext()
        self._is_first_load = False
        try:
            with collecting, self._loader.attempt():
                loaded = await self._loader.load()
                self._threads.use(loaded)
        except HostError as error:
            self._channel.send("failed", error=error.to_wire(), files=sorted(self._loader.files()))
            return
        files = sorted(self._loader.files()) if self._watching else []
        self._channel.send("loaded", framework=loaded.framework.name, name=loaded.name, files=files)

    def _start_run(self, message: Message) -> None:
        id = message["run"]
        kept_threads.clear()
        kept_threads.update(message["kept"])
        run = Run(message, self._threads, self._channel, self._marks, self._gate)
        self._runs[id] = run
        run.task.add_done_callback(lambda task: self._forget_run(id))

    def _forget_run(self, id: int) -> None:
        del self._runs[id]
        if self._watching:
            # A tool may have imported a module for the first time.
            self._channel.send("files", files=sorted(self._loader.files()))

    def _report_write(self, file: str) -> None:
        if self._watching:
            self._channel.send("wrote", file=file)

    async def _stop_run(self, id: int) -> None:
        if id in self._runs:
            await self._runs[id].stop()
        self._channel.send("idle", run=id)

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _take_standard_streams() -> Channel:
    """Make the channel out of standard input and output. The agent gets an empty input and stderr in their place."""
    channel = Channel(os.fdopen(os.dup(_STDIN), "rb"), os.fdopen(os.dup(_STDOUT), "wb"))
    with open(os.devnull) as empty_input:
        os.dup2(empty_input.fileno(), _STDIN)
    os.dup2(_STDERR, _STDOUT)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    return channel
