"""Makes a branch: a new thread from the first part of another's records."""

from __future__ import annotations

import time
from dataclasses import dataclass

from gentui_core.a2ui.action import Action
from gentui_core.attachments import Content
from gentui_core.conversation.records import Branch, NewThread, Received, Record, Request, StateEdit, Trace
from gentui_core.conversation.run import Observer
from gentui_core.conversation.shared_files import SharedFrame, file_sources, split_at
from gentui_core.errors import UsageError
from gentui_core.protocol.wire import new_id
from gentui_core.text import count


@dataclass
class SentMessage:
    """One message of the user's. A retry does not make it another."""

    content: Content
    id: str
    """Its id in the newest attempt."""
    first_attempt: int
    last_attempt: int
    """The indexes of the records that sent it."""
    action: Action | None = None
    """What the user did on a surface, if it stands for that."""


class ThreadLog(Observer):
    """Keeps the records of the open thread, so that it can be branched whether or not it is saved."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.sent: list[SentMessage] = []
        self.has_relatives = False
        """Whether it is a branch, or is known to have one."""
        self._files: dict[str, None] = {}

    def record(self, record: Record) -> None:
        if isinstance(record, NewThread):
            self.records = []
            self.sent = []
            self.has_relatives = False
            self._files = {}
        elif isinstance(record, Branch):
            self.has_relatives = bool(record.message)
        elif isinstance(record, Trace) and record.source == "request":
            return
        elif isinstance(record, Request):
            self._note_request(record)
        elif self._files and type(record) is Received:
            record = SharedFrame(record.t, split_at(record.data, self._files))
        self.records.append(record)

    def note_relatives(self) -> None:
        self.has_relatives = True

    def message(self, number: int) -> SentMessage:
        """Return the user's message with this number, counting from 1. Raises UsageError if there is none."""
        if not self.sent:
            raise UsageError("There is no message to edit", fix="Send one first.")
        if not 1 <= number <= len(self.sent):
            fix = f"You have sent {count(len(self.sent), 'message')}. /edit lists them."
            raise UsageError(f"There is no message {number}", fix=fix)
        return self.sent[number - 1]

    def branch_before(self, number: int) -> list[Record]:
        """Return the records of a new thread that is as this one was when the message `number` was sent."""
        message = self.message(number)
        records = [record for record in self.records[: message.first_attempt] if not _branches_at(record, number)]
        # A retry takes its turn back, but keeps the state that the user has set meanwhile.
        between_attempts = self.records[message.first_attempt : message.last_attempt]
        records += [record for record in between_attempts if isinstance(record, StateEdit)]
        return [*records, Branch(t=time.time(), thread_id=new_id(), message=number)]

    def _note_request(self, request: Request) -> None:
        index = len(self.records)
        self._files.update(dict.fromkeys(source["value"] for source in file_sources(request)))
        for wire in request.messages:
            if wire["role"] != "user":
                continue
            if request.retry and self.sent:
                self.sent[-1].id = wire["id"]
                self.sent[-1].last_attempt = index
            else:
                self.sent.append(SentMessage(wire["content"], wire["id"], index, index, request.action))


def _branches_at(record: Record, number: int) -> bool:
    return isinstance(record, Branch) and record.message == number


def branch_from_end(records: list[Record], source: str) -> list[Record]:
    """Return the records of a new thread that carries on the last conversation in a recording."""
    threads: list[list[Record]] = [[]]
    for record in records:
        if isinstance(record, NewThread):
            threads.append([])
        threads[-1].append(record)
    for thread in reversed(threads):
        if any(isinstance(record, Request) for record in thread):
            # A recording need not begin with this, and the state that is there must not pass for its own.
            start = NewThread(t=thread[0].t, thread_id=new_id())
            rest = [record for record in thread if not isinstance(record, NewThread)]
            return [start, *rest, Branch(t=time.time(), thread_id=new_id(), source=source)]
    raise UsageError(f"{source} has no messages in it", fix="Record a conversation with --record NAME.")
