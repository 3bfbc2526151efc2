"""Saved threads: a journal for each, in a folder for each target."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ag_ui.core import RunAgentInput

from gentui.paths import state_folder
from gentui_core.attachments import summary_of
from gentui_core.conversation.records import NewThread, Record, Request
from gentui_core.conversation.run import Observer
from gentui_core.errors import UsageError
from gentui_core.journal.files import delete_with_its_files
from gentui_core.journal.scrub import secrets_sent
from gentui_core.journal.writer import Journal
from gentui_core.jsonl import read_jsonl
from gentui_core.protocol.wire import new_id
from gentui_core.redact import scrub
from gentui_core.text import one_line

_LINES_SEARCHED = 2000


class Origin(NamedTuple):
    """Where a branch left its parent. It is in the first line of the branch's journal."""

    parent: str
    """The name of the parent's journal."""
    message: int
    text: str
    """The start of what was sent in that message's place."""
    t: float


@dataclass
class SavedThread:
    path: Path
    changed: float
    user_messages: list[str]
    """The user's messages near its start."""
    origin: Origin | None = None
    depth: int = 0
    """How many saved threads it descends from."""
    branches: list[SavedThread] = field(default_factory=list)

    @property
    def title(self) -> str:
        if self.origin is not None:
            return self.origin.text
        return self.user_messages[0] if self.user_messages else self.path.stem


class ThreadStore(Observer):
    """The saved threads of one target. As a Session's observer, it journals each thread from its first message on."""

    def __init__(
        self, target: str, secrets: Sequence[str], warn: Callable[[str], None], *, saving: bool, prompts: bool = True
    ) -> None:
        self.folder = state_folder() / "threads" / sha256(target.encode(errors="replace")).hexdigest()[:16]
        self.saving = saving
        self.journal: Journal | None = None
        self._target = target
        self._secrets = list(secrets)
        self._prompts = prompts
        self._warn = warn
        self._unsaved: list[Record] = []

    def paths(self) -> list[Path]:
        """The journals of the saved threads, newest first."""
        times = {}
        for path in self.folder.glob("*.jsonl"):
            with suppress(OSError):
                times[path] = path.stat().st_mtime
        return sorted(times, key=times.__getitem__, reverse=True)

    def saved(self) -> list[SavedThread]:
        """The saved threads, newest first, with each one's branches under it. One that cannot be read is left out."""
        return [thread for family in _families(self._read(_LINES_SEARCHED)) for thread in family]

    def open_family(self) -> list[Path]:
        """The journals of the open thread's first ancestor and of all its branches, in the order of `saved`."""
        for family in _families(self._read(lines=1)):
            if any(self.is_open(thread.path) for thread in family):
                return [thread.path for thread in family]
        return []

    def is_open(self, path: Path) -> bool:
        return self.journal is not None and self.journal.path == path

    def claim(self, path: Path, origin: Origin | None = None) -> Journal:
        """Open and lock a thread's journal. Raises UsageError if another Gentui has it open."""
        return Journal(
            path,
            target=self._target,
            secrets=self._secrets,
            prompts=self._prompts,
            on_error=self._failed,
            shares_files=True,
            header=None if origin is None else {"origin": origin._asdict()},
        )

    def origin_here(self, message: int, text: str) -> Origin | None:
        """Return the origin of a branch of the open thread, or None if that thread is not saved."""
        if self.journal is None:
            return None
        return Origin(self.journal.path.name, message, one_line(scrub(text, self._secrets)), time.time())

    def prepare(self, records: list[Record], origin: Origin | None) -> Callable[[], None]:
        """Save the start of a new thread, and return a function that makes it the open one. This may be slow."""
        journal = self._new_journal(records, origin) if self.saving else None

        def switch() -> None:
            self.close()
            self.journal = journal
            if journal is None and self.saving:
                self._unsaved = list(records)

        return switch

    def continue_in(self, journal: Journal) -> None:
        """Close the open thread's journal, and write to one from `claim`."""
        self.close()
        self.journal = journal

    def delete(self, path: Path) -> None:
        if self.is_open(path):
            raise UsageError("This thread is the open one", fix="Start another with /new, then delete it.")
        with closing(self.claim(path)):
            delete_with_its_files(path)

    def record(self, record: Record) -> None:
        if not self.saving:
            return
        if isinstance(record, NewThread):
            self.close()
        if self.journal is not None:
            self.journal.record(record)
            return
        self._unsaved.append(record)
        if isinstance(record, Request):
            self.journal = self._new_journal(self._unsaved)
        if self.journal is not None:
            self._unsaved = []

    def request(self, input: RunAgentInput) -> None:
        self._secrets += [secret for secret in secrets_sent(input) if secret not in self._secrets]
        if self.journal is not None:
            self.journal.request(input)

    def close(self) -> None:
        if self.journal is not None:
            self.journal.close()
        self.journal = None
        self._unsaved = []

    def _new_journal(self, records: list[Record], origin: Origin | None = None) -> Journal | None:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{new_id()[:8]}.jsonl"
        try:
            journal = self.claim(self.folder / name, origin)
        except UsageError as error:
            self._warn(f"{error.title}: {error.detail}. The chat goes on, and saving is tried again with each message.")
            return None
        for record in records:
            journal.record(record)
        return journal

    def _read(self, lines: int) -> list[SavedThread]:
        threads = []
        for path in self.paths():
            with suppress(OSError, LookupError, TypeError, ValueError, AttributeError):
                threads.append(_saved_thread(path, lines))
        return threads

    def _failed(self, error: OSError) -> None:
        self._warn(f"{error.strerror}. The chat goes on, and what is missing is written once there is room.")


def _saved_thread(path: Path, lines: int) -> SavedThread:
    """Describe a thread by the first `lines` lines of its journal."""
    thread = SavedThread(path, path.stat().st_mtime, [])
    for line in islice(read_jsonl(path), lines):
        if "origin" in line:
            thread.origin = _origin_in(line["origin"])
        for wire in line.get("messages") or ():
            if wire["role"] == "user":
                thread.user_messages.append(summary_of(wire["content"]))
    return thread


def _origin_in(fields: dict[str, Any]) -> Origin:
    return Origin(str(fields["parent"]), int(fields["message"]), str(fields["text"]), float(fields["t"]))


def _families(threads: list[SavedThread]) -> list[list[SavedThread]]:
    """Group threads with their branches. The family that has the newest thread comes first."""
    placed: dict[str, SavedThread] = {}
    roots = []
    # A parent is older than its branch, so in this order it has been placed first, and no loop can form.
    for thread in sorted(threads, key=lambda thread: thread.origin.t if thread.origin else 0):
        parent = placed.get(thread.origin.parent) if thread.origin else None
        if parent is None:
            roots.append(thread)
        else:
            thread.depth = parent.depth + 1
            parent.branches.append(thread)
        placed[thread.path.name] = thread
    families = [list(_with_descendants(root)) for root in roots]
    return sorted(families, key=lambda family: max(thread.changed for thread in family), reverse=True)


def _with_descendants(root: SavedThread) -> Iterator[SavedThread]:
    waiting = [root]
    while waiting:
        thread = waiting.pop()
        yield thread
        waiting += reversed(thread.branches)
