"""Where a script's output goes: to the log, to the screen and to the model, each with its own bound."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence

from gentui_core.jsonl import JsonlWriter
from gentui_core.process import Capture, Stream
from gentui_core.redact import scrub

LOGGED_CHARACTERS = 16_000_000
_LOGGED_TAIL = 200_000
_LIVE_CHARACTERS = 200_000


class Scrubber:
    """Removes secrets from a stream, even one that two reads split."""

    def __init__(self, secrets: Sequence[str]) -> None:
        self._secrets = secrets
        self._held = ""

    def feed(self, text: str) -> str:
        text = scrub(self._held + text, self._secrets)
        starts = (size for secret in self._secrets for size in range(1, len(secret)) if text.endswith(secret[:size]))
        cut = len(text) - max(starts, default=0)
        self._held = text[cut:]
        return text[:cut]

    def end(self) -> str:
        held, self._held = self._held, ""
        return held


class LiveOutput:
    """Passes output on in batches. A flood is sampled, since no screen or socket should have to keep up with it."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._shown = 0
        self._pending = Capture(_LIVE_CHARACTERS // 4)
        self._timer: asyncio.TimerHandle | None = None

    def add(self, text: str) -> None:
        self._pending.add(text)
        if self._timer is None:
            delay = 0.03 if self._shown < _LIVE_CHARACTERS else 0.5
            self._timer = asyncio.get_running_loop().call_later(delay, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        text = self._pending.text
        self._shown += len(text)
        self._pending = Capture(_LIVE_CHARACTERS // 4 if self._shown < _LIVE_CHARACTERS else 2000)
        if text:
            self._show(text)


class StreamRecorder:
    """One stream of one run."""

    def __init__(self, name: Stream, limit: int, secrets: Sequence[str], log: JsonlWriter, live: LiveOutput) -> None:
        self.capture = Capture(limit)
        self._name = name
        self._scrubber = Scrubber(secrets)
        self._log = log
        self._live = live
        self._room = LOGGED_CHARACTERS
        self._overflow = Capture(2 * _LOGGED_TAIL)

    def add(self, text: str, *, show: bool = True) -> None:
        self._record(self._scrubber.feed(text), show)

    def end(self) -> None:
        self._record(self._scrubber.end(), show=True)
        self._write(self._overflow.text)

    def _record(self, text: str, show: bool) -> None:
        self.capture.add(text)
        if show:
            self._live.add(text)
        self._write(text[: self._room])
        self._overflow.add(text[self._room :])
        self._room = max(self._room - len(text), 0)

    def _write(self, text: str) -> None:
        if text:
            self._log.write({"type": "output", "stream": self._name, "text": text})
