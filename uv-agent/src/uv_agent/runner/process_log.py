"""The output of a background process."""

from __future__ import annotations

import asyncio
import codecs
import os
from collections.abc import Sequence
from typing import IO

from gentui_core.process import Capture
from gentui_core.redact import scrub
from uv_agent.runner.output import Scrubber, scrub_behind_colours
from uv_agent.threads.plain_output import plain_output

_KEPT_CHARACTERS = 100_000
_READ_BYTES = 64 * 1024
# A flood then fills the pipe and slows its own process, and costs the host next to nothing.
_PAUSE_SECONDS = 0.02
_LARGEST_PIPE_BYTES = 1024 * 1024


class ProcessLog:
    """Reads a pipe, and keeps its start and end in memory, without secrets."""

    def __init__(self, pipe: IO[bytes], secrets: Sequence[str]) -> None:
        self._pipe = pipe
        self._secrets = secrets
        self._capture = Capture(_KEPT_CHARACTERS)
        self._scrubber = Scrubber(secrets)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._loop = asyncio.get_running_loop()
        os.set_blocking(pipe.fileno(), False)
        self._resume()

    @property
    def text(self) -> str:
        """The output as it was printed, or without colours if those hide a key from the scrubber."""
        return scrub_behind_colours(self._capture.text, self._secrets)

    @property
    def plain_text(self) -> str:
        """The output without colours. It is scrubbed again, since a colour code can stand inside a key."""
        return scrub(plain_output(self._capture.text), self._secrets)

    def close(self, last_words: str = "") -> None:
        """Take what is still in the pipe, and add `last_words`. It does not wait for a process that holds the pipe."""
        self._loop.remove_reader(self._pipe)
        self._read(_LARGEST_PIPE_BYTES)
        self._pipe.close()
        rest = self._decoder.decode(b"", final=True) + last_words
        self._capture.add(self._scrubber.feed(rest) + self._scrubber.end())

    def _resume(self) -> None:
        if not self._pipe.closed:
            self._loop.add_reader(self._pipe, self._read_and_pause)

    def _read_and_pause(self) -> None:
        self._loop.remove_reader(self._pipe)
        if self._read(_READ_BYTES):
            self._loop.call_later(_PAUSE_SECONDS, self._resume)

    def _read(self, limit: int) -> bool:
        """Keep what the pipe holds, and say whether more may come."""
        try:
            data = os.read(self._pipe.fileno(), limit)
        except BlockingIOError:
            return True
        self._capture.add(self._scrubber.feed(self._decoder.decode(data)))
        return bool(data)
