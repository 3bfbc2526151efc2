"""A connection to an MCP server that runs as a child process."""

from __future__ import annotations

import contextlib
import json
import os
import queue
import subprocess
import tempfile
import threading

from .commands import user_environment
from .mcp_connection import Connection, McpDisconnected, McpError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import IO, Any

    from .mcp_settings import StdioSettings

_EXIT_WAIT_SECONDS = 1
_STDERR_TAIL_CHARACTERS = 2000
# More is read than is shown, so that the cut cannot leave half of a secret.
_STDERR_READ_BYTES = 64_000


class StdioConnection(Connection):
    def __init__(self, settings: StdioSettings) -> None:
        super().__init__(settings.name, settings.secrets)
        self._settings = settings
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()  # None marks the end.
        self._stderr = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                settings.command,
                cwd=settings.cwd,
                env=user_environment(settings.env),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
            )
        except (OSError, ValueError) as error:
            self._stderr.close()
            raise McpError(f"Cannot start the MCP server {self.name}: {self.secrets.hide(str(error))}") from None
        threading.Thread(target=self._write, args=(self._process.stdin,), daemon=True).start()
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()

    def fallback(self, error: McpError, timeout_s: float) -> Connection | None:
        """Start the server again if it exited. Some older ones do when their first request is not `initialize`."""
        if isinstance(error, McpDisconnected):
            return StdioConnection(self._settings)
        return None

    def close(self) -> None:
        """Close the server's stdin. If it does not exit, terminate it, and then kill it."""
        super().close()
        self._outbox.put(None)
        if not self._wait_for_exit():
            self._process.terminate()
        if not self._wait_for_exit():
            self._process.kill()
        self._process.wait()
        self._stderr.close()

    def _wait_for_exit(self) -> bool:
        try:
            self._process.wait(_EXIT_WAIT_SECONDS)
        except subprocess.TimeoutExpired:
            return False
        return True

    def _send_request(self, request: dict[str, Any], headers: Mapping[str, str], timeout_s: float) -> None:
        self._send_one_way(request, timeout_s)

    def _send_one_way(self, message: dict[str, Any], timeout_s: float) -> None:
        self._outbox.put(json.dumps(message).encode() + b"\n")

    def _describe_end(self, method: str) -> str:
        return self.describe(f"exited before it answered {method}")

    def _last_words(self) -> str:
        if self._stderr.closed:
            return ""
        size = self._stderr.seek(0, os.SEEK_END)
        self._stderr.seek(max(0, size - _STDERR_READ_BYTES))
        text = self.secrets.hide(self._stderr.read().decode(errors="replace"))
        return f"\n{text[-_STDERR_TAIL_CHARACTERS:]}".rstrip()

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:  # The reader reports a server that has gone.
            while (data := self._outbox.get()) is not None:
                pipe.write(data)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                self._receive(line)
        self._replies.put(None)
