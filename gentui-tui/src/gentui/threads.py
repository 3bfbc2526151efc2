"""Saved threads: a journal for each, in a folder for each target."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path

from gentui.paths import state_folder
from gentui_core.conversation.records import NewThread, Record, Request
from gentui_core.conversation.run import Observer
from gentui_core.errors import UsageError
from gentui_core.journal.writer import Journal
from gentui_core.jsonl import read_jsonl
from gentui_core.protocol.wire import new_id

_LINES_SEARCHED = 2000


@dataclass(frozen=True)
class SavedThread:
    path: Path
    changed: float
    user_messages: list[str]
    """The user's messages near its start."""


class ThreadStore(Observer):
    """The saved threads of one target. As a Session's observer, it journals each thread from its first message on."""

    def __init__(
        self, target: str, secrets: Sequence[str], warn: Callable[[str], None], *, saving: bool, prompts: bool = True
    ) -> None:
        self.folder = state_folder() / "threads" / sha256(target.encode(errors="replace")).hexdigest()[:16]
        self.saving = saving
        self.journal: Journal | None = None
        self._target = target
        self._secrets = secrets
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
        """The saved threads, newest first. One that cannot be read is left out."""
        threads = []
        for path in self.paths():
            with suppress(OSError, LookupError, TypeError):
                threads.append(SavedThread(path, path.stat().st_mtime, _first_user_messages(path)))
        return threads

    def is_open(self, path: Path) -> bool:
        return self.journal is not None and self.journal.path == path

    def claim(self, path: Path) -> Journal:
        """Open and lock a thread's journal. Raises UsageError if another Gentui has it open."""
        return Journal(path, target=self._target, secrets=self._secrets, prompts=self._prompts, on_error=self._failed)

    def continue_in(self, journal: Journal) -> None:
        """Close the open thread's journal, and write to one from `claim`."""
        self.close()
        self.journal = journal

    def delete(self, path: Path) -> None:
        if self.is_open(path):
            raise UsageError("This thread is the open one", fix="Start another with /new, then delete it.")
        with closing(self.claim(path)):
            path.unlink()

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
            self._start_journal()

    def close(self) -> None:
        if self.journal is not None:
            self.journal.close()
        self.journal = None
        self._unsaved = []

    def _start_journal(self) -> None:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{new_id()[:8]}.jsonl"
        try:
            self.journal = self.claim(self.folder / name)
        except UsageError as error:
            self._warn(f"{error.title}: {error.detail}. The chat goes on, and saving is tried again with each message.")
            return
        for record in self._unsaved:
            self.journal.record(record)
        self._unsaved = []

    def _failed(self, error: OSError) -> None:
        self._warn(f"{error.strerror}. The chat goes on, and what is missing is written once there is room.")


def _first_user_messages(path: Path) -> list[str]:
    texts = []
    for line in islice(read_jsonl(path), _LINES_SEARCHED):
        for wire in line.get("messages") or ():
            if wire["role"] == "user":
                texts.append(str(wire["content"]))
    return texts
