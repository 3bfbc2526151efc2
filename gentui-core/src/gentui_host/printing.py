"""Marks what each run prints, so that the parent can tell the runs of one child apart.

The marks travel in the pipe that takes all of the agent's output. They therefore stay in order with what C code and
subprocesses write, and nothing is held back that a crash would lose.

A record is the child's marker, a `HEADER`, and the text. Anything else in the pipe has no owner.
"""

from __future__ import annotations

import contextlib
import io
import os
import select
import struct
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

from gentui_host.context import setting

HEADER = struct.Struct(">cIH")
"""The record's kind, its run, and the length of its text."""
BEGIN = b"B"
TEXT = b"T"
END = b"E"

# A pipe takes a write of this size in one piece, whatever other threads and processes write.
_LONGEST_RECORD = getattr(select, "PIPE_BUF", 512)
_STDERR = 2

printing_run: ContextVar[int | None] = ContextVar("gentui_printing_run", default=None)
"""The run that owns what is printed here, if the parent collects that."""


def marker_for(token: str) -> bytes:
    """Return the bytes that start a record. The token is random, so no output looks like one."""
    return b"\0" + token.encode()


def stop_buffering() -> None:
    """Unbuffer a stream that the agent has put around ours. Its text would go to the run that fills the buffer."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.write_through:
            with contextlib.suppress(OSError, ValueError):
                stream.reconfigure(write_through=True)


class OutputMarks:
    """Writes the records. Any thread may use it."""

    def __init__(self, token: str) -> None:
        self._marker = marker_for(token)
        self._longest_text = _LONGEST_RECORD - len(self._marker) - HEADER.size
        self._pipe = io.FileIO(os.dup(_STDERR), "w", closefd=False)

    def install(self) -> None:
        """Mark what goes through Python's two streams. They stay the same objects, which a logger may hold already."""
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream is not None and isinstance(stream.buffer, io.FileIO):
                self._mark_writes(stream.buffer)
        _pass_owners_to_thread_pools()

    def begin(self, run: int) -> None:
        with contextlib.suppress(OSError):
            self._write_record(BEGIN, run, b"")

    def end(self, run: int) -> None:
        with contextlib.suppress(OSError):
            self._write_record(END, run, b"")

    def _mark_writes(self, file: Any) -> None:
        write_unmarked = file.write

        def write(data: Any) -> Any:
            run = printing_run.get()
            # The agent may have sent its output to a file of its own, where a mark has no place.
            if run is None or not os.path.sameopenfile(file.fileno(), self._pipe.fileno()):
                return write_unmarked(data)
            text = memoryview(data).tobytes()
            for start in range(0, len(text), self._longest_text):
                self._write_record(TEXT, run, text[start : start + self._longest_text])
            return len(text)

        file.write = write

    def _write_record(self, kind: bytes, run: int, text: bytes) -> None:
        self._pipe.write(self._marker + HEADER.pack(kind, run, len(text)) + text)


def _pass_owners_to_thread_pools() -> None:
    """Let a pool's job print for the run that submitted it. `run_in_executor` and `map` pass on no context."""
    submit_unowned = ThreadPoolExecutor.submit

    def submit(pool: ThreadPoolExecutor, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        run = printing_run.get()
        if run is None:
            return submit_unowned(pool, job, *args, **kwargs)

        def owned_job() -> Any:
            with setting(printing_run, run):
                return job(*args, **kwargs)

        return submit_unowned(pool, owned_job)

    ThreadPoolExecutor.submit = submit  # type: ignore[assignment, method-assign]
