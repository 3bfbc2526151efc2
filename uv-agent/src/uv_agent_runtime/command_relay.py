"""Sending a running command's output to the host, which shows it, and keeps it in case the script is killed."""

from __future__ import annotations

import codecs
import contextlib
import os
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO

_TICK_SECONDS = 0.1
# In JSON a byte can take six, and a call to the host holds 1 MiB.
_BYTES_PER_TICK = 64 * 1024
_COMMAND_CHARACTERS = 200


@contextlib.contextmanager
def relayed(command: str, stdout: IO[bytes], stderr: IO[bytes]) -> Iterator[None]:
    """Send the host what is added to the two files while the block runs. A quick command sends nothing."""
    if "UV_AGENT_CHANNEL" not in os.environ or not hasattr(os, "pread"):
        yield
        return
    ended = threading.Event()
    arguments = (command[:_COMMAND_CHARACTERS], _GrowingFile(stdout), _GrowingFile(stderr), ended)
    thread = threading.Thread(target=_relay, args=arguments, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _relay(command: str, stdout: _GrowingFile, stderr: _GrowingFile, ended: threading.Event) -> None:
    if ended.wait(_TICK_SECONDS):
        return
    from .host import call_host

    key = f"{os.getpid()}-{threading.get_ident()}"
    # A process that has outlived its script has no host, and its command must still work.
    with contextlib.suppress(OSError, RuntimeError):
        call_host("command_started", key=key, command=command)
        has_sent = False
        is_running = True
        while is_running:
            is_running = not ended.is_set()
            new = {"stdout": stdout.read_new(), "stderr": stderr.read_new()}
            # Output that comes only as the command ends is left to the script. It may be a token that it asked for.
            if any(new.values()) and (is_running or has_sent):
                call_host("command_output", key=key, **new)
                has_sent = True
            ended.wait(_TICK_SECONDS)
        call_host("command_ended", key=key)


class _GrowingFile:
    """Reads a file that a command is writing, without moving the position that the two share."""

    def __init__(self, file: IO[bytes]) -> None:
        self._descriptor = file.fileno()
        self._position = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def read_new(self) -> str:
        """Return what has been added. Of a flood, return the start and the end."""
        size = os.fstat(self._descriptor).st_size
        text = self._read(_BYTES_PER_TICK // 2)
        skipped = size - self._position - _BYTES_PER_TICK // 2
        if skipped > 0:
            text += f"\n[... {skipped:,} bytes omitted ...]\n"
            self._position += skipped
        return text + self._read(_BYTES_PER_TICK // 2)

    def _read(self, limit: int) -> str:
        data = os.pread(self._descriptor, limit, self._position)
        self._position += len(data)
        return self._decoder.decode(data)
