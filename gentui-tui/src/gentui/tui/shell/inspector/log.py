"""What the inspector shows, kept whether it is open or not. Nothing is parsed or formatted until it is looked at."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

from gentui_core.attachments import file_parts, text_in
from gentui_core.conversation.records import Branch, End, NewThread, Received, Record, Request, StateEdit, Trace
from gentui_core.conversation.run import Observer
from gentui_core.files.blocks import contents_of_text, file_of_part
from gentui_core.protocol.document import Document
from gentui_core.protocol.rules import ProtocolWarning

if TYPE_CHECKING:
    from ag_ui.core import BaseEvent, RunAgentInput

    from gentui.tui.shell.inspector.masking import Masking
    from gentui.tui.shell.inspector.state_changes import StateChanges

MAX_ENTRIES = 50_000
MAX_CHARACTERS = 40_000_000
_MAX_WARNINGS_ON_A_FRAME = 20
_MAX_WAITING_NOTES = 5000
_LONGEST_NOTE = 100_000
_LONG_TEXT = 2000
_POINTER_BYTES = 8
_STATE_EVENTS = {"STATE_SNAPSHOT": "snapshot", "STATE_DELTA": "delta", "RUN_STARTED": "start of a run"}


class Source(Enum):
    """Where the entries come from that the log makes out of a thread's records.

    These are not strings, so that a trace with the same name is not taken for one of them.
    """

    FRAME = "frame"
    RUN = "run"
    END = "end"
    THREAD = "thread"


class Readable(NamedTuple):
    text: str
    """With each file's label in the place of its data."""
    labels: str


@dataclass(slots=True, eq=False)
class Entry:
    """One row of the Events page."""

    source: Source | str
    """A string is whatever a trace or a note named."""
    text: str
    t: float
    elapsed: float
    """Seconds since its run began."""
    number: int = 0
    """A frame's number in its run, or a run's number in the log. Other entries have 0."""
    warnings: tuple[ProtocolWarning, ...] = ()
    request: Request | RunAgentInput | None = None
    """What a run was sent: the whole input, or only its record if the run is read back from a journal."""
    size: int = 0
    """About how much memory it holds, in characters."""
    serial: int = 0
    """One more than that of the entry before it."""
    _readable: Readable | None = None

    @property
    def readable(self) -> Readable:
        """Its text and its files. Only a long text is searched for any, and only once."""
        if len(self.text) < _LONG_TEXT:
            return Readable(self.text, "")
        if self._readable is None:
            text, files = contents_of_text(self.text)
            self._readable = Readable(text, "".join(f"{file.label} " for file in files))
        return self._readable

    @property
    def source_name(self) -> str:
        return self.source.value if isinstance(self.source, Source) else self.source

    def add_warning(self, warning: ProtocolWarning) -> None:
        if len(self.warnings) < _MAX_WARNINGS_ON_A_FRAME:
            self.warnings += (warning,)

    def attach_input(self, input: RunAgentInput) -> int:
        """Keep the whole input of a run, and return how much that adds to the size."""
        # The messages are the conversation's own, so only the list of them and the state are extra.
        extra = _POINTER_BYTES * len(input.messages) + len(str(input.state))
        self.request = input
        self.size += extra
        return extra


class _Note(NamedTuple):
    source: str
    text: str
    t: float


class Log(Observer):
    """Keeps the newest entries, up to a limit on their number and on their size."""

    def __init__(self, state: Callable[[], Document]) -> None:
        """`state` returns the thread's state as it is now."""
        self._state_changes: StateChanges | None = None
        self._state = state
        self._masking: Masking | None = None
        self.entries: deque[Entry] = deque()
        self.dropped = 0
        """How many older entries have gone to make room."""
        self.revision = 0
        """Grows whenever an entry is added, or the log is cleared."""
        self._size = 0
        self._run_began = time.time()
        self._frames_in_run = 0
        self._runs = 0
        self._waiting_notes: deque[_Note] = deque(maxlen=_MAX_WAITING_NOTES)

    def shown_state(self) -> Any:
        """Return the thread's state, without what the user has typed in a password field."""
        state = self._state().read()
        return state if self._masking is None else self._masking.masked_state(state)

    def note(self, source: str, text: str) -> None:
        """Keep a line for `collect` to add. Any thread may call this."""
        self._waiting_notes.append(_Note(source, text[:_LONGEST_NOTE], time.time()))

    def collect(self) -> None:
        """Add an entry for each note that is waiting."""
        while self._waiting_notes:
            note = self._waiting_notes.popleft()
            self._add(note.source, note.text, note.t)

    def clear(self) -> None:
        self.entries.clear()
        self.dropped = 0
        self._size = 0
        self._runs = 0
        self.revision += 1

    def record(self, record: Record) -> None:
        self.collect()
        if isinstance(record, Received):
            self._frames_in_run += 1
            self._add(Source.FRAME, record.data, record.t, number=self._frames_in_run)
        elif isinstance(record, Trace):
            self._add(record.source, record.text, record.t)
        elif isinstance(record, Request):
            self._run_began = record.t
            self._frames_in_run = 0
            self._runs += 1
            self._add(Source.RUN, _describe_request(record), record.t, number=self._runs, request=record)
        elif isinstance(record, End):
            self._add(Source.END, _describe_end(record), record.t)
            if self._masking is not None:
                self._masking.end_run()
        elif isinstance(record, StateEdit):
            self.state_changes.add(
                "set by you", Document(record.state), self._masking, record.t, len(str(record.state))
            )
        elif isinstance(record, Branch):
            self._add(Source.THREAD, record.thread_id, record.t)
        elif isinstance(record, NewThread):
            self._state_changes = None
            if self.entries:
                self._add(Source.THREAD, record.thread_id, record.t)

    @property
    def state_changes(self) -> StateChanges:
        """The open thread's changes of state. It is made when first needed, which keeps it out of the app's start."""
        if self._state_changes is None:
            from gentui.tui.shell.inspector.state_changes import StateChanges

            self._state_changes = StateChanges()
        return self._state_changes

    def event(self, event: BaseEvent) -> None:
        """Note a change to the state. A retry makes one too, which the start of its run reveals."""
        what = _STATE_EVENTS.get(event.type.value)
        if what is not None and self.entries:
            frame = self.entries[-1]
            self.state_changes.add(what, self._state(), self._masking, frame.t, frame.size)

    def request(self, input: RunAgentInput) -> None:
        """Attach a run's whole input to the entry that its record has just made, and learn its secrets."""
        from gentui_core.protocol.secret_input import InputWithSecrets

        self._size += self.entries[-1].attach_input(input)
        if isinstance(input, InputWithSecrets) and (self._masking is None or self._masking.secrets != input.secrets):
            from gentui.tui.shell.inspector.masking import Masking

            self._masking = Masking(input.secrets)

    def warning(self, warning: ProtocolWarning) -> None:
        """Attach a warning to the newest frame or end of a response, which is what caused it."""
        if self._masking is not None:
            warning = replace(warning, message=self._masking.masked_text(warning.message))
        for entry in reversed(self.entries):
            if entry.source in (Source.FRAME, Source.END):
                entry.add_warning(warning)
                return

    def _add(self, source: Source | str, text: str, t: float, number: int = 0, request: Request | None = None) -> None:
        """Add an entry, and drop the oldest ones that are over the limits. The newest stays, whatever its size."""
        entry = Entry(source, text, t, t - self._run_began, number, request=request, size=len(text))
        if self._masking is not None and source is Source.FRAME:
            self._masking.mask_frame(entry)
        elif self._masking is not None:
            entry.text = self._masking.masked_text(text)
        self.revision += 1
        entry.serial = self.revision
        self.entries.append(entry)
        self._size += entry.size
        while len(self.entries) > MAX_ENTRIES or (self._size > MAX_CHARACTERS and len(self.entries) > 1):
            self._size -= self.entries.popleft().size
            self.dropped += 1


def _describe_request(request: Request) -> str:
    """Return what the user said to begin a run, or else what kind of thing was sent."""
    if request.action is not None:
        return f"pressed {request.action.label or request.action.event.get('name')}"
    said = [message["content"] for message in request.messages if message["role"] == "user"]
    if said and said[0]:
        labels = [file_of_part(part).label for part in file_parts(said[0])]
        return " ".join([text_in(said[0]), *labels]).strip()
    return "answers" if request.answers else "tool results"


def _describe_end(end: End) -> str:
    """Return the error that ended a response, or else how it ended."""
    error_parts = [part for part in end.error or () if part]
    if error_parts:
        return "\n".join(error_parts)
    return "stopped" if end.stopped else "response closed"
