"""What the inspector shows, kept whether it is open or not. Nothing is parsed or formatted until it is looked at."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gentui_core.conversation.records import End, NewThread, Received, Record, Request, Trace
from gentui_core.conversation.run import Observer
from gentui_core.protocol.rules import ProtocolWarning

if TYPE_CHECKING:
    from ag_ui.core import RunAgentInput

MAX_ENTRIES = 50_000
MAX_CHARACTERS = 40_000_000
_MAX_WARNINGS_ON_A_FRAME = 20


@dataclass(slots=True, eq=False)
class Entry:
    source: str
    """`frame`, `run`, `end`, or whatever a trace named."""
    text: str
    t: float
    elapsed: float
    """Seconds since its run began."""
    number: int = 0
    warnings: tuple[ProtocolWarning, ...] = ()
    request: Any = None
    size: int = 0


class Log(Observer):
    def __init__(self) -> None:
        self.entries: deque[Entry] = deque()
        self.dropped = 0
        self.revision = 0
        self._size = 0
        self._began = time.time()
        self._frames = 0
        self._runs = 0
        self._printed: deque[tuple[str, str, float]] = deque(maxlen=5000)

    def note(self, source: str, text: str) -> None:
        """Any thread may call this."""
        self._printed.append((source, text[:100_000], time.time()))

    def collect(self) -> None:
        while self._printed:
            self._add(*self._printed.popleft())

    def clear(self) -> None:
        self.entries.clear()
        self.dropped = self._size = self._runs = 0
        self.revision += 1

    def record(self, record: Record) -> None:
        self.collect()
        if isinstance(record, Received):
            self._frames += 1
            self._add("frame", record.data, record.t).number = self._frames
        elif isinstance(record, Trace):
            self._add(record.source, record.text, record.t)
        elif isinstance(record, Request):
            self._began, self._frames, self._runs = record.t, 0, self._runs + 1
            said = next((wire["content"] for wire in record.messages if wire["role"] == "user"), None)
            entry = self._add("run", str(said or ("answers" if record.answers else "tool results")), record.t)
            entry.number, entry.request = self._runs, record
        elif isinstance(record, End):
            ending = "\n".join(filter(None, record.error or ())) or ("stopped" if record.stopped else "response closed")
            self._add("end", ending, record.t)
        elif isinstance(record, NewThread) and self.entries:
            self._add("thread", record.thread_id, record.t)

    def request(self, input: RunAgentInput) -> None:
        entry = self.entries[-1]
        # The messages are the conversation's own, so only the list of them and the state are extra.
        extra = 8 * len(input.messages) + len(str(input.state))
        entry.request, entry.size, self._size = input, entry.size + extra, self._size + extra

    def warning(self, warning: ProtocolWarning) -> None:
        entry = next((entry for entry in reversed(self.entries) if entry.source in ("frame", "end")), None)
        if entry is not None and len(entry.warnings) < _MAX_WARNINGS_ON_A_FRAME:
            entry.warnings += (warning,)

    def _add(self, source: str, text: str, t: float) -> Entry:
        entry = Entry(source, text, t, t - self._began, size=len(text))
        self.entries.append(entry)
        self._size += entry.size
        self.revision += 1
        while len(self.entries) > MAX_ENTRIES or (self._size > MAX_CHARACTERS and len(self.entries) > 1):
            self._size -= self.entries.popleft().size
            self.dropped += 1
        return entry
