"""Where a script's output goes: to the log, to the screen and to the model, each with its own bound."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from gentui_core.jsonl import JsonlWriter
from gentui_core.process import Capture, Stream
from gentui_core.redact import scrub
from uv_agent.threads.plain_output import Excerpt, plain_output

STREAMS: tuple[Stream, Stream] = ("stdout", "stderr")
LOGGED_CHARACTERS = 16_000_000
_LOGGED_TAIL = 200_000
_FLOOD_CHARACTERS = 200_000
"""Once this much has been shown, a run's output is a flood, and its batches become smaller and rarer."""
_BATCH_CHARACTERS = 50_000
_BATCH_SECONDS = 0.03
_FLOOD_BATCH_CHARACTERS = 2000
_FLOOD_BATCH_SECONDS = 0.5


class Scrubber:
    """Removes secrets from a stream, even one that two reads split."""

    def __init__(self, secrets: Sequence[str]) -> None:
        self._secrets = secrets
        self._held = ""

    def feed(self, text: str) -> str:
        """Return the text that is safe to pass on. An end that may be the start of a secret is held back."""
        text = scrub(self._held + text, self._secrets)
        cut = len(text) - self._partial_secret_length(text)
        self._held = text[cut:]
        return text[:cut]

    def end(self) -> str:
        """Return what was held back, now that nothing follows it."""
        held = self._held
        self._held = ""
        return held

    def _partial_secret_length(self, text: str) -> int:
        """Return the length of the longest end of `text` with which a secret begins."""
        longest = 0
        for secret in self._secrets:
            for length in range(1, len(secret)):
                if text.endswith(secret[:length]):
                    longest = max(longest, length)
        return longest


class LiveOutput:
    """Passes output on in batches. A flood is sampled, since no screen or socket should have to keep up with it."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._shown = 0
        self._pending = Capture(_BATCH_CHARACTERS)
        self._timer: asyncio.TimerHandle | None = None
        self._just_shown: Sequence[str] = ()

    def expect_repeat(self, texts: Sequence[str]) -> None:
        """Note the output of a command that has been shown whole. Most scripts print that next."""
        self._just_shown = texts

    def add_printed(self, text: str) -> None:
        """Add what the script printed, but for a repeat of what is right above it."""
        for shown in self._just_shown:
            lines = shown.rstrip("\n")
            if lines and (text == lines or text.startswith(f"{lines}\n")):
                text = text[len(lines) + 1 :]
        self._just_shown = ()
        self.add(text)

    def add(self, text: str) -> None:
        self._pending.add(text)
        if self._timer is None:
            delay = _FLOOD_BATCH_SECONDS if self._is_flood() else _BATCH_SECONDS
            self._timer = asyncio.get_running_loop().call_later(delay, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        text = self._pending.text
        self._shown += len(text)
        self._pending = Capture(_FLOOD_BATCH_CHARACTERS if self._is_flood() else _BATCH_CHARACTERS)
        if text:
            self._show(text)

    def _is_flood(self) -> bool:
        return self._shown >= _FLOOD_CHARACTERS


class StreamRecorder:
    """Takes one stream of one run, without its secrets, to the log, the screen, the result and the model."""

    def __init__(
        self, name: Stream, limit: int, secrets: Sequence[str], log: JsonlWriter, live: LiveOutput, whole: Path
    ) -> None:
        self.capture = Capture(limit)
        """For the stored result, as it was printed."""
        self.excerpt = Excerpt(limit, whole)
        """For the model."""
        self._name = name
        self._scrubber = Scrubber(secrets)
        self._log = log
        self._live = live
        self._at_line_start = True
        self._log_room = LOGGED_CHARACTERS
        self._overflow = Capture(2 * _LOGGED_TAIL)
        """The start and end of what came once the log was full. They are logged when the stream ends."""

    def add(self, text: str) -> None:
        self._record(self._scrubber.feed(text), show=True)

    def add_on_new_line(self, text: str) -> None:
        """Add a report of the runner's own, which the screen does not need."""
        self._record(self._scrubber.end(), show=True)
        if not self._at_line_start:
            text = f"\n{text}"
        self._record(self._scrubber.feed(text) + self._scrubber.end(), show=False)

    def end(self) -> None:
        self._record(self._scrubber.end(), show=True)
        self.excerpt.end()
        self._write(self._overflow.text)

    def _record(self, text: str, show: bool) -> None:
        if not text:
            return
        self._at_line_start = text.endswith("\n")
        self.capture.add(text)
        self.excerpt.add(text)
        if show:
            self._live.add_printed(text)
        self._write(text[: self._log_room])
        self._overflow.add(text[self._log_room :])
        self._log_room = max(self._log_room - len(text), 0)

    def _write(self, text: str) -> None:
        if text:
            self._log.write({"type": "output", "stream": self._name, "text": text})


def scrub_behind_colours(text: str, secrets: Sequence[str]) -> str:
    """Return scrubbed output as it is, or without its colours if those hide a key, as where grep marks its match."""
    plain = plain_output(text)
    scrubbed = scrub(plain, secrets)
    return text if scrubbed == plain else scrubbed
