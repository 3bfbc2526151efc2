"""Run one command so that nothing it starts outlives it, and nothing it prints fills memory."""

from __future__ import annotations

import asyncio
import codecs
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

from gentui_core.text import last_characters, without_unfinished_sequence

__all__ = ["Capture", "ProcessResult", "Stream", "run_process"]

Stream = Literal["stdout", "stderr"]
_STREAMS_BY_FD: dict[int, Stream] = {1: "stdout", 2: "stderr"}

# A descendant that left the group can hold the pipes open for ever, so their end is awaited only this long.
_DRAIN_SECONDS = 0.25

# The second `read` returns when the pipe closes, which the kernel does however this process dies.
_WATCHDOG = 'read group || exit; read _; kill -s KILL -- "-$group"'


class Capture:
    """The first and last characters of a stream, `limit` of them in all, or fewer to keep a colour code whole."""

    def __init__(self, limit: int) -> None:
        self._tail_limit = limit // 2
        self._head_limit = limit - self._tail_limit
        self._head = ""
        self._tail = ""
        self._total = 0

    def add(self, text: str) -> None:
        self._total += len(text)
        room = self._head_limit - len(self._head)
        self._head += text[:room]
        if self._tail_limit:
            self._tail = last_characters(self._tail + text[room:], self._tail_limit)

    @property
    def omitted(self) -> int:
        if self._total == len(self._head) + len(self._tail):
            return 0
        return self._total - len(without_unfinished_sequence(self._head)) - len(self._tail)

    @property
    def text(self) -> str:
        """What was kept, with a line that marks the gap if there is one."""
        if not self.omitted:
            return self._head + self._tail
        head = without_unfinished_sequence(self._head)
        return f"{head}\n[... {self.omitted:,} characters omitted ...]\n{self._tail}"


@dataclass(frozen=True)
class ProcessResult:
    returncode: int
    """Negative when a signal ended the process, as it does after a timeout."""
    stdout: str
    stderr: str
    timed_out: bool
    truncated: bool


async def run_process(
    args: Sequence[str],
    *,
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    max_output: int = 8000,
    on_output: Callable[[Stream, str], None] | None = None,
) -> ProcessResult:
    """Run `args` in a process group of its own, with no stdin and no terminal.

    The whole group is killed when the command exits, when `timeout` seconds pass, when this coroutine is cancelled,
    and (not on Windows) when this process dies. Output is read as UTF-8, with U+FFFD for bad bytes. `on_output` gets
    all of it as it arrives; the result keeps `max_output` characters of each stream. Raises `OSError` if the command
    cannot start, and whatever `on_output` raises.
    """
    return await _run(args, cwd, env, timeout, max_output, on_output, None)


@dataclass(frozen=True)
class Order:
    """What a program that has been started ahead of time is to do."""

    input: bytes
    timeout: float | None


async def run_when_ordered(
    args: Sequence[str], order: asyncio.Future[Order], env: Mapping[str, str], on_output: Callable[[Stream, str], None]
) -> ProcessResult:
    """Start a program as `run_process` does, and give it its input and its time limit once `order` has them.

    The result keeps none of the output.
    """
    return await _run(args, None, env, None, 0, on_output, order)


async def _run(
    args: Sequence[str],
    cwd: str | os.PathLike[str] | None,
    env: Mapping[str, str] | None,
    timeout: float | None,
    max_output: int,
    on_output: Callable[[Stream, str], None] | None,
    order: asyncio.Future[Order] | None,
) -> ProcessResult:
    stdin = subprocess.DEVNULL if order is None else subprocess.PIPE
    with group_watchdog() as watch:
        child = _Child(watch, max_output, on_output)
        starting = asyncio.ensure_future(
            asyncio.get_running_loop().subprocess_exec(
                lambda: child, *args, stdin=stdin, cwd=cwd, env=env, start_new_session=True
            )
        )
        try:
            # If asyncio's own start-up is cancelled, it kills the child but not the child's children.
            transport, _ = await asyncio.shield(starting)
            endings: list[asyncio.Future[Any]] = [child.exited, child.failed]
            if order is not None:
                await asyncio.wait([order, *endings], return_when=asyncio.FIRST_COMPLETED)
                if order.done():
                    timeout = order.result().timeout
                    pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
                    pipe.write(order.result().input)
                    pipe.write_eof()
            await asyncio.wait(endings, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            timed_out = not child.exited.done()
        finally:
            transport, _ = await starting
            kill_group(transport.get_pid())
            try:
                await asyncio.wait([child.exited])
                await asyncio.wait([child.drained], timeout=_DRAIN_SECONDS)
            finally:
                transport.close()
                child.flush()
    if child.failed.done():
        raise child.failed.result()
    returncode = transport.get_returncode()
    assert returncode is not None
    stdout = child.captures["stdout"]
    stderr = child.captures["stderr"]
    truncated = stdout.omitted > 0 or stderr.omitted > 0
    return ProcessResult(returncode, stdout.text, stderr.text, timed_out, truncated)


class _Child(asyncio.SubprocessProtocol):
    """Collects a running command's output, and tells through its futures how far the command has got."""

    def __init__(
        self, on_start: Callable[[int], object], max_output: int, on_output: Callable[[Stream, str], None] | None
    ) -> None:
        loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[None] = loop.create_future()
        self.drained: asyncio.Future[None] = loop.create_future()
        """Done when both pipes have closed."""
        self.failed: asyncio.Future[Exception] = loop.create_future()
        """Holds what `on_output` raised."""
        streams = _STREAMS_BY_FD.values()
        self.captures = {stream: Capture(max_output) for stream in streams}
        decoder_class = codecs.getincrementaldecoder("utf-8")
        self._decoders = {stream: decoder_class(errors="replace") for stream in streams}
        self._on_start = on_start
        self._on_output = on_output

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._on_start(transport.get_extra_info("subprocess").pid)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        stream = _STREAMS_BY_FD[fd]
        self._deliver(stream, self._decoders[stream].decode(data))

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set_result(None)

    def flush(self) -> None:
        """Deliver what is left of a character that the output ended in."""
        for stream, decoder in self._decoders.items():
            self._deliver(stream, decoder.decode(b"", final=True))

    def _deliver(self, stream: Stream, text: str) -> None:
        if not text:
            return
        self.captures[stream].add(text)
        if self._on_output is None or self.failed.done():
            return
        try:
            self._on_output(stream, text)
        except Exception as error:  # The event loop would only log it, and let the command run on unseen.
            self.failed.set_result(error)


def kill_group(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        # macOS answers EPERM for a group that holds only zombies.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


@contextlib.contextmanager
def group_watchdog() -> Iterator[Callable[[int], object]]:
    """Yield a function that names a process group to be killed should this process die first."""
    if sys.platform == "win32":
        yield lambda group: None
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={},
        start_new_session=True,
    ) as shell:
        pipe = shell.stdin
        assert pipe is not None
        try:
            yield lambda group: os.write(pipe.fileno(), b"%d\n" % group)
        finally:
            shell.kill()
