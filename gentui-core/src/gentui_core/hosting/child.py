"""One child process, from the parent's side."""

from __future__ import annotations

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import IO, Any

import gentui_host
from gentui_core.errors import GentuiError, UsageError
from gentui_core.hosting.cache import cache_folder
from gentui_core.hosting.debugger import Debugger
from gentui_core.hosting.environment import OWN_ENVIRONMENT, Environment
from gentui_core.hosting.listener import HostListener
from gentui_core.hosting.output import Output, describe_exit
from gentui_core.hosting.printed import PrintedSink
from gentui_core.hosting.project import Project
from gentui_core.process import group_watchdog, kill_group
from gentui_core.redact import scrub, secrets_among
from gentui_core.spans.privacy import scrub_report
from gentui_host.channel import Channel, Message
from gentui_host.recent import kept_threads
from gentui_host.user_files import OUR_PACKAGES

_START_SCRIPT = Path(gentui_host.__file__).with_name("start.py")
_EXIT_SECONDS = 2.5
# A process that the agent started in a session of its own can hold the pipes open for ever.
_DRAIN_SECONDS = 0.5
_PIPE_BYTES = 1024 * 1024

GONE = "gone"
"""The type of the last message that anyone who listens to a child gets. It has ended."""


class Child:
    """Making it starts the process, which dies with ours. Any thread may call it, and only `close` waits."""

    def __init__(
        self,
        project: Project,
        environment: Environment,
        listener: HostListener,
        *,
        on_files: Callable[[Message], None] | None,
    ) -> None:
        """`on_files` gets the `files` and `wrote` messages. Without it, the child sends none."""
        self.project = project
        self.environment = environment
        self.replies: queue.SimpleQueue[Message] = queue.SimpleQueue()
        """The messages that answer a load."""
        self.kill_reason = ""
        self.has_started = False
        """Whether its Python has got as far as our code."""
        self._listener = listener
        self._on_files = on_files
        self._variables = project.variables()
        self._secrets = secrets_among({**os.environ, **self._variables})
        self._runs: dict[int, Callable[[Message], None]] = {}
        self._run_ids = count(1)
        self._lock = threading.Lock()
        self._is_killed = False
        self._is_closing = False
        self._is_loading = True
        self._ended = threading.Event()
        self._outbox: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._output = Output(self._on_printed)
        self._debugger = Debugger(listener, lambda line: self.send("command", line=line), self.kill)
        self._cleanup = contextlib.ExitStack()
        self._process = self._start()
        assert self._process.stdin and self._process.stdout and self._process.stderr
        _enlarge(self._process.stdout)
        self._channel = Channel(self._process.stdout, self._process.stdin)
        self._readers = [_in_thread(self._read_messages), _in_thread(self._output.read, self._process.stderr)]
        _in_thread(self._write_messages)
        _in_thread(self._wait_for_exit)

    @property
    def is_alive(self) -> bool:
        return not self._is_killed and self._process.poll() is None

    @property
    def user_quit(self) -> bool:
        """Whether the user has ended it from the debugger."""
        return self._debugger.user_quit

    def send(self, type: str, **fields: Any) -> None:
        """Send a message from another thread, since a child that is stuck does not read."""
        self._outbox.put({"type": type, **fields})

    def begin_load(self, project: Project) -> None:
        """Ask for a load, with the project's variables as they are now. The answers come in `replies`."""
        variables = project.variables()
        removed = dict.fromkeys(self._variables.keys() - variables.keys())
        self._variables = variables
        self._secrets = [*self._secrets, *secrets_among(variables)]
        self._is_loading = True
        self.send("load", variables={**removed, **variables})

    def begin_run(
        self,
        request: str,
        on_message: Callable[[Message], None],
        *,
        spans: bool,
        printed: PrintedSink | None,
        timed: bool,
    ) -> int:
        """Start a run and return its id. `on_message` is called from a thread, until `forget_run`.

        With `printed`, that gets the lines that the run prints, until `stop_collecting`.
        """
        with self._lock:
            id = next(self._run_ids)
            if self._ended.is_set():
                on_message({"type": GONE})
            if not self._runs:
                self._output.forget()
            self._runs[id] = on_message
        if printed is not None:
            self._output.collect(id, partial(self._on_collected, printed))
        kept = list(kept_threads)
        self.send("run", run=id, request=request, spans=spans, printed=printed is not None, timed=timed, kept=kept)
        return id

    def stop_collecting(self, id: int) -> None:
        """Leave to the listener whatever the run prints from now on."""
        self._output.stop_collecting(id)

    def forget_run(self, id: int) -> None:
        with self._lock:
            self._runs.pop(id, None)

    @property
    def secrets(self) -> list[str]:
        """The credentials among the variables that the agent has been given."""
        return self._secrets

    def hide_secrets(self, text: str) -> str:
        """Remove the credentials among the child's variables. Providers and tools echo their keys."""
        return scrub(text, self._secrets)

    def hide_secrets_in_span(self, report: str) -> str:
        return scrub_report(report, self._secrets)

    def crash_report(self) -> GentuiError:
        """Say how the process ended. Call it once it has."""
        fix = "Your next message starts it again, and the conversation goes on."
        if self.kill_reason:
            return GentuiError("The agent's process was restarted", self.kill_reason, fix)
        title = f"The agent's process {describe_exit(self._process.returncode)}"
        return GentuiError(title, self._output.ending(self.hide_secrets), fix)

    def kill(self, reason: str = "") -> None:
        """End the process and all that it has started, at once. `reason` is told to the runs that this ends."""
        with self._lock:
            if self._is_killed or self._ended.is_set():
                return
            self._is_killed = True
            self.kill_reason = reason
            kill_group(self._process.pid)

    def close(self) -> None:
        """Let the agent clean up for a moment, and wait until the process has ended."""
        self._is_closing = True
        self._outbox.put(None)
        if not self._ended.wait(_EXIT_SECONDS):
            self.kill()
            self._ended.wait(_EXIT_SECONDS)

    def _start(self) -> subprocess.Popen[bytes]:
        options = {
            "target": self.project.for_child(),
            # A program that calls Gentui may have put the agent's modules on its own import path.
            "path": list(map(str, sys.path)) if self.environment is OWN_ENVIRONMENT else [],
            "lent": _our_package_folders(),
            "bytecode": str(cache_folder() / "bytecode"),
            "watching": self._on_files is not None,
            "output_token": self._output.token,
        }
        python = self.environment.python
        watch = self._cleanup.enter_context(group_watchdog())
        try:
            process = subprocess.Popen(
                [python, "-B", "-u", _START_SCRIPT, json.dumps(options)],
                bufsize=_PIPE_BYTES,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self.project.working_folder,
                env={**self._variables, **os.environ, **self.environment.variables()},
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            self._cleanup.close()
            raise UsageError(f"Cannot start {python}", str(error), "Name another Python with --python.") from None
        watch(process.pid)
        return process

    def _write_messages(self) -> None:
        while (message := self._outbox.get()) is not None:
            self._channel.send(**message)
        self._channel.close()

    def _read_messages(self) -> None:
        def on_other_output(output: bytes) -> None:
            self._output.add(output.decode(errors="replace").rstrip())

        for message in self._channel.receive(on_other_output):
            if message["type"] == "started":
                self.has_started = True
            elif message["type"] == "debugger":
                self._debugger.receive(message)
            elif message["type"] in ("files", "wrote"):
                assert self._on_files is not None
                self._on_files(message)
            else:
                self._deliver(message)

    def _deliver(self, message: Message) -> None:
        if message["type"] in ("loaded", "failed"):
            self._is_loading = False
        if message["type"] == "end":
            self._output.wait_for_end(message["run"])
        if message["type"] in ("end", "loaded", "failed"):
            self._debugger.release()
        if "run" not in message:
            self.replies.put(message)
        elif on_message := self._runs.get(message["run"]):
            on_message(message)

    def _on_printed(self, line: str) -> None:
        line = self.hide_secrets(line)
        if not self._listener.shows_printed_lines:
            self._debugger.show(line)
        self._listener.printed(line)

    def _on_collected(self, sink: PrintedSink, line: str) -> None:
        line = self.hide_secrets(line)
        self._debugger.show(line)
        sink(line)

    def _wait_for_exit(self) -> None:
        self._process.wait()
        kill_group(self._process.pid)
        self._cleanup.close()
        self._outbox.put(None)
        for reader in self._readers:
            reader.join(_DRAIN_SECONDS)
        self._debugger.release()
        with self._lock:
            self._ended.set()
            listening = list(self._runs.values())
        self.replies.put({"type": GONE})
        for on_message in listening:
            on_message({"type": GONE})
        is_expected = self._is_killed or self._is_closing
        if not (listening or self._is_loading or is_expected):
            self._listener.notify(str(self.crash_report()))


def _our_package_folders() -> dict[str, str]:
    """Return the folder that holds each of our packages that is installed."""
    folders = {}
    for name in OUR_PACKAGES:
        spec = find_spec(name)
        if spec is not None and spec.origin is not None:
            folders[name] = str(Path(spec.origin).parents[1])
    return folders


def _enlarge(pipe: IO[bytes]) -> None:
    """Give a pipe more room where the system allows it, so that the child seldom has to wait while we are busy."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _in_thread(function: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread
