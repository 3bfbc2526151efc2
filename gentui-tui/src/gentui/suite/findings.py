"""Gathers what a Session noticed about a stream: core's warnings, and the ways in which a run failed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gentui_core import Item, Notice, Observer, ProtocolError, ProtocolWarning, TransportError
from gentui_core.conversation.records import End, Received, Record, Request
from gentui_core.events import BaseEvent, RunStartedEvent
from gentui_core.protocol.rules import Severity
from gentui_core.redact import scrub
from gentui_core.text import one_line

MAX_FINDINGS = 1000

_SHOWN_FRAME_LENGTH = 300


@dataclass
class Finding:
    """One thing that is wrong with a stream, and where it first happened. `gentui check --json` prints these fields."""

    severity: Severity
    rule: str
    message: str
    fix: str
    turn: int
    run: int
    """Counted from 1 over the whole check. An answer to a question starts another run in the same turn."""
    frame: int
    data: str
    """The start of that frame."""
    count: int = 1

    def count_repeat(self) -> None:
        self.count += 1


class Place(NamedTuple):
    """A frame of the current turn."""

    run: int
    frame: int
    data: str


class _RunIds(NamedTuple):
    thread_id: str
    run_id: str


class Findings(Observer):
    """Observes a Session for `gentui check`, and keeps what it finds with `secrets` taken out."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self.turn = 0
        self.runs = 0
        self.frames = 0
        self.totals: dict[Severity, int] = {"break": 0, "contract": 0, "note": 0}
        self.error: str | None = None
        """Why there was no stream to check."""
        self._secrets = list(secrets)
        self._found: dict[tuple[str, str, int], Finding] = {}
        """The findings by their rule, message and turn."""

        # The rest describes the current run.
        self._frame_number = 0
        self._frame_data = ""
        self._sent_an_answer = False
        """Whether the request carried an answer, or a frontend tool's result."""
        self._client_raised = False
        self._ids_sent = _RunIds("", "")
        self._ids_received: _RunIds | None = None
        """The ids of the response's last run. Any runs before it are replayed history."""

    @property
    def listed(self) -> list[Finding]:
        """The first finding of each kind and text in a turn, up to `MAX_FINDINGS`."""
        return list(self._found.values())

    @property
    def unlisted(self) -> int:
        """How many findings came after the list was full."""
        return sum(self.totals.values()) - sum(finding.count for finding in self.listed)

    @property
    def place(self) -> Place:
        """The newest frame."""
        return Place(self.runs, self._frame_number, self._frame_data)

    def start_turn(self) -> None:
        self.turn += 1

    def record(self, record: Record) -> None:
        if isinstance(record, Request):
            self._start_run(record)
        elif isinstance(record, End):
            self._end_run(record)
        elif isinstance(record, Received):
            self.frames += 1
            self._frame_number += 1
            self._frame_data = record.data

    def event(self, event: BaseEvent) -> None:
        if isinstance(event, RunStartedEvent):
            self._ids_received = _RunIds(event.thread_id, event.run_id)

    def warning(self, warning: ProtocolWarning) -> None:
        self.add(warning.severity, warning.rule, warning.message, warning.fix)

    def changed(self, item: Item | None) -> None:
        """Turn the error with which a run failed into a finding or, if no stream came at all, into `error`."""
        if not isinstance(item, Notice) or item.error is None:
            return
        error = item.error
        message = "\n".join(part for part in (error.title, error.detail) if part)
        sent_by_backend = not self._client_raised and not isinstance(error, TransportError)
        stream_began = self._frame_number > 0 or error.kind == "cut-short"
        if isinstance(error, ProtocolError):
            self.add("break", "unreadable-frame", message, error.fix)
        elif sent_by_backend:
            self._add_run_error(message)
        elif stream_began:
            fix = f"End every run with RUN_FINISHED or RUN_ERROR. {error.fix}"
            self.add("break", "run-not-ended", message, fix)
        else:
            self.error = scrub(str(error), self._secrets)

    def _start_run(self, request: Request) -> None:
        self.runs += 1
        self._frame_number = 0
        self._frame_data = ""
        has_tool_result = any(message["role"] == "tool" for message in request.messages)
        self._sent_an_answer = bool(request.answers) or has_tool_result
        self._client_raised = False
        self._ids_sent = _RunIds(request.thread_id, request.run_id)
        self._ids_received = None

    def _end_run(self, end: End) -> None:
        self._client_raised = end.error is not None
        if self._ids_received is not None and self._ids_received != self._ids_sent:
            message = "RUN_STARTED does not have the threadId and runId of the request"
            self.add("note", "ids-not-echoed", message, "Copy both from the RunAgentInput.")

    def _add_run_error(self, message: str) -> None:
        if self._sent_an_answer:
            fix = "The run failed on Gentui's answer. See the backend's log, and describe the answer in responseSchema."
            self.add("break", "answer-failed", message, fix)
        else:
            self.add("note", "run-error", message, "This is valid AG-UI, but the rest of the run went unchecked.")

    def add(self, severity: Severity, rule: str, message: str, fix: str, place: Place | None = None) -> None:
        """Count a finding, which by default is about the newest frame."""
        place = place or self.place
        self.totals[severity] += 1
        key = (rule, message, self.turn)
        if key in self._found:
            self._found[key].count_repeat()
        elif len(self._found) < MAX_FINDINGS:
            self._found[key] = Finding(
                severity=severity,
                rule=rule,
                message=scrub(message, self._secrets),
                fix=fix,
                turn=self.turn,
                run=place.run,
                frame=place.frame,
                data=one_line(scrub(place.data, self._secrets), _SHOWN_FRAME_LENGTH),
            )
