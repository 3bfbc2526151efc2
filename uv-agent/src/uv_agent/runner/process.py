"""One background process, as the host sees it.

The host starts `process_supervisor.py`, which runs `process_launcher.py` inside the sandbox, which becomes the command.
"""

from __future__ import annotations

import asyncio
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal, cast

from gentui_core.process import kill_group
from gentui_core.redact import scrub
from uv_agent.runner.process_log import ProcessLog
from uv_agent.sandbox.confinement import Confinement

Stopper = Literal["script", "user", "host"]

# Neither variables nor a virtual environment, which a script may have written, have a say in what this Python loads.
_PYTHON = [os.path.realpath(sys.executable), "-I", "-S", "-X", "utf8"]
_SUPERVISOR = [*_PYTHON, str(Path(__file__).with_name("process_supervisor.py"))]
_LAUNCHER = [*_PYTHON, str(Path(__file__).with_name("process_launcher.py"))]
_REPORT_BYTES = 4096
_GUARD_SECONDS = 0.25


@dataclass(frozen=True)
class Command:
    """What a script wants run. None of it may reach a program outside the sandbox."""

    args: str | list[str]
    """A string is for the shell."""
    cwd: str
    env: dict[str, str]

    @property
    def line(self) -> str:
        return self.args if isinstance(self.args, str) else shlex.join(self.args)

    def for_launcher(self) -> bytes:
        args = ["/bin/sh", "-c", self.args] if isinstance(self.args, str) else self.args
        return json.dumps({"args": args, "cwd": self.cwd, "env": self.env}).encode()


class BackgroundProcess:
    """Starts a command, and follows it. It counts as running until all that it started has ended."""

    def __init__(
        self,
        name: str,
        command: Command,
        confinement: Confinement,
        secrets: Sequence[str],
        on_end: Callable[[], object],
    ) -> None:
        self.name = name
        self.line = scrub(command.line, secrets)
        self.folder = scrub(str(command.cwd), secrets)
        self.confined = confinement.confines
        self.returncode: int | None = None
        self.stopped_by: Stopper | None = None
        self._started = time.monotonic()
        self._seconds_run = 0.0
        self._ended = asyncio.Event()
        self._on_end = on_end
        self._reports = b""
        self._why_stopped = ""
        with ExitStack() as stack:
            confined_line = stack.enter_context(confinement.command(_LAUNCHER))
            self._guards = stack.enter_context(closing(confinement.guards()))
            self._supervisor = stack.enter_context(_start_supervisor(confined_line, command))
            self._until_end = stack.pop_all()
        self._stop_pipe = cast(IO[bytes], self._supervisor.stdin)
        self._report_pipe = cast(IO[bytes], self._supervisor.stderr)
        self.log = ProcessLog(cast(IO[bytes], self._supervisor.stdout), secrets)
        asyncio.get_running_loop().add_reader(self._report_pipe, self._read_reports)
        if self.confined:
            self._check_guards()

    @property
    def running(self) -> bool:
        return not self._ended.is_set()

    @property
    def seconds(self) -> float:
        """How long it has run."""
        return time.monotonic() - self._started if self.running else self._seconds_run

    @property
    def signal_name(self) -> str:
        """The signal that ended it, if one did."""
        if self.returncode is None or self.returncode >= 0:
            return ""
        try:
            return signal.Signals(-self.returncode).name
        except ValueError:
            return f"signal {-self.returncode}"

    def stop(self, by: Stopper) -> None:
        """Have it sent SIGTERM, and SIGKILL if that is not enough. This does not wait."""
        if self.running and self.stopped_by is None:
            self.stopped_by = by
            self._stop_pipe.close()

    async def wait(self) -> None:
        await self._ended.wait()

    def _check_guards(self) -> None:
        """Stop the process if the user has replaced a path that its sandbox guarded. Otherwise look again soon."""
        if not self.running:
            return
        if path := self._guards.replaced():
            self._why_stopped = f"[Stopped, since {path} was replaced, and the sandbox no longer guarded it.]\n"
            self.stop("host")
        else:
            asyncio.get_running_loop().call_later(_GUARD_SECONDS, self._check_guards)

    def _read_reports(self) -> None:
        data = os.read(self._report_pipe.fileno(), _REPORT_BYTES)
        self._reports += data
        if not data:
            asyncio.get_running_loop().remove_reader(self._report_pipe)
            self._finish()

    def _finish(self) -> None:
        """Note how it ended, now that the supervisor has. Any line of that which is no number tells of its failure."""
        numbers = []
        complaints = []
        for line in self._reports.decode(errors="replace").splitlines(keepends=True):
            try:
                numbers.append(int(line))
            except ValueError:
                complaints.append(line)
        supervisor_code = self._supervisor.wait()
        match numbers:
            case [_, returncode]:
                self.returncode = returncode
            case [pid]:  # The supervisor was killed, or could not kill the command.
                kill_group(pid)
                self.returncode = -signal.SIGKILL
            case _:
                self.returncode = supervisor_code
        self.log.close("".join(complaints) + self._why_stopped)
        self._seconds_run = self.seconds
        self._ended.set()
        self._until_end.close()
        self._on_end()


def _start_supervisor(confined_line: list[str], command: Command) -> subprocess.Popen[bytes]:
    """Start the supervisor in a session of its own, so that what kills the host leaves it to clean up."""
    with tempfile.TemporaryFile() as request:
        request.write(command.for_launcher())
        request.seek(0)
        return subprocess.Popen(
            [*_SUPERVISOR, str(request.fileno()), *confined_line],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[request.fileno()],
            cwd="/",
            env={"PATH": os.defpath},
            start_new_session=True,
        )
