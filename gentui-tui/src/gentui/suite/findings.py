"""Gathers what a Session noticed about a stream: core's warnings, and the ways in which a run failed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from gentui_core import Item, Notice, Observer, ProtocolError, ProtocolWarning, TransportError
from gentui_core.conversation.records import End, Received, Record, Request
from gentui_core.events import BaseEvent, RunStartedEvent
from gentui_core.protocol.rules import Severity
from gentui_core.redact import scrub
from gentui_core.text import one_line

MAX_FINDINGS = 1000


@dataclass
class Finding:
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


class Findings(Observer):
    def __init__(self, secrets: Iterable[str]) -> None:
        self.turn = self.runs = self.frames = 0
        self.totals: dict[Severity, int] = {"break": 0, "contract": 0, "note": 0}
        self.error: str | None = None
        """Why there was no stream to check."""
        self._found: dict[tuple[str, str, int], Finding] = {}
        self._secrets = list(secrets)
        self._frame, self._data = 0, ""
        self._answered = False
        """Whether this run's request carried an answer, or a frontend tool's result."""
        self._client_raised = False
        self._ids_sent = ("", "")
        self._ids_received: tuple[str, str] | None = None
        """The thread and run ids of the response's last run. Any before it are replayed history."""

    @property
    def listed(self) -> list[Finding]:
        """The first of each kind and text in a turn, up to `MAX_FINDINGS`."""
        return list(self._found.values())

    def record(self, record: Record) -> None:
        if isinstance(record, Request):
            self.runs += 1
            self._frame, self._data = 0, ""
            self._answered = bool(record.answers) or any(wire["role"] == "tool" for wire in record.messages)
            self._client_raised = False
            self._ids_sent = (record.thread_id, record.run_id)
            self._ids_received = None
        elif isinstance(record, End):
            self._client_raised = record.error is not None
            if self._ids_received not in (None, self._ids_sent):
                message = "RUN_STARTED does not have the threadId and runId of the request"
                self.add("note", "ids-not-echoed", message, "Copy both from the RunAgentInput.")
        elif isinstance(record, Received):
            self.frames += 1
            self._frame, self._data = self._frame + 1, record.data

    def event(self, event: BaseEvent) -> None:
        if isinstance(event, RunStartedEvent):
            self._ids_received = (event.thread_id, event.run_id)

    def warning(self, warning: ProtocolWarning) -> None:
        self.add(warning.severity, warning.rule, warning.message, warning.fix)

    def changed(self, item: Item | None) -> None:
        if not isinstance(item, Notice) or (error := item.error) is None:
            return
        message = "\n".join(filter(None, (error.title, error.detail)))
        if isinstance(error, ProtocolError):
            self.add("break", "unreadable-frame", message, error.fix)
        elif not (self._client_raised or isinstance(error, TransportError)):
            self._add_run_error(message)
        elif self._frame or error.kind == "cut-short":
            fix = f"End every run with RUN_FINISHED or RUN_ERROR. {error.fix}"
            self.add("break", "run-not-ended", message, fix)
        else:
            self.error = scrub(str(error), self._secrets)

    def _add_run_error(self, message: str) -> None:
        if self._answered:
            fix = "The run failed on Gentui's answer. See the backend's log, and describe the answer in responseSchema."
            self.add("break", "answer-failed", message, fix)
        else:
            self.add("note", "run-error", message, "This is valid AG-UI, but the rest of the run went unchecked.")

    def add(self, severity: Severity, rule: str, message: str, fix: str) -> None:
        self.totals[severity] += 1
        if known := self._found.get((rule, message, self.turn)):
            known.count += 1
        elif len(self._found) < MAX_FINDINGS:
            data = one_line(scrub(self._data, self._secrets), 300)
            self._found[rule, message, self.turn] = Finding(
                severity, rule, scrub(message, self._secrets), fix, self.turn, self.runs, self._frame, data
            )
