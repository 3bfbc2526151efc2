"""Collecting one of a command's output streams in a file, by way of a pipe.

Given the file itself, a command that opens `/dev/stderr` would empty it. Nothing waits for the pipe's end, which a
background child may hold open.
"""

from __future__ import annotations

import contextlib
import os
import selectors
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO

# One read of this size empties the largest pipe that a command can ask for.
_PIPE_BYTES = 1024 * 1024


@contextlib.contextmanager
def piped_to(file: IO[bytes]) -> Iterator[int]:
    """Yield a descriptor for a command to write to. When the block ends, `file` has all that was written so far."""
    if os.name == "nt":
        # Windows has no `/dev/stderr`, and cannot select on a pipe.
        yield file.fileno()
        return
    read_end, write_end = os.pipe()
    try:
        copier = _Copier(read_end, file)
        threading.Thread(target=copier.run, daemon=True).start()
        try:
            yield write_end
        finally:
            copier.finish()
    finally:
        os.close(write_end)


class _Copier:
    """Copies a pipe to a file. After `finish` it reads on and discards, so that a background child gets no SIGPIPE."""

    def __init__(self, pipe: int, file: IO[bytes]) -> None:
        os.set_blocking(pipe, False)
        self._pipe = pipe
        self._file: IO[bytes] | None = file
        self._failure: OSError | None = None
        self._lock = threading.Lock()
        self._selector = selectors.DefaultSelector()
        self._selector.register(pipe, selectors.EVENT_READ)

    def run(self) -> None:
        """Read until the last writer has closed the pipe."""
        is_open = True
        while is_open:
            self._selector.select()
            with self._lock:
                is_open = self._copy()
        self._selector.close()
        os.close(self._pipe)

    def finish(self) -> None:
        """Copy what the pipe holds now, and let go of the file. Raises OSError if it could not be written."""
        with self._lock:
            self._copy()
            self._file = None
        if self._failure is not None:
            raise self._failure

    def _copy(self) -> bool:
        """Empty the pipe, and say whether more may come."""
        try:
            data = os.read(self._pipe, _PIPE_BYTES)
        except BlockingIOError:
            return True
        if self._file is not None:
            try:
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                self._failure = error
                self._file = None
        return bool(data)
