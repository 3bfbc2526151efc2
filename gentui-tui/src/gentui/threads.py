"""Saved threads: a journal for each, in a folder for each target."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from hashlib import sha256
from pathlib import Path

from ag_ui.core import RunAgentInput

from gentui.paths import state_folder
from gentui.thread_list import Origin, SavedThread, families_in, journals_in
from gentui_core.conversation.records import NewThread, Record, Request
from gentui_core.conversation.run import Observer
from gentui_core.errors import UsageError
from gentui_core.journal.files import delete_unused_files, file_ids_in
from gentui_core.journal.scrub import secrets_sent
from gentui_core.journal.writer import Journal
from gentui_core.protocol.wire import new_id
from gentui_core.redact import scrub
from gentui_core.text import one_line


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
        return [path for path, _ in journals_in(self.folder)]

    def saved(self) -> list[SavedThread]:
        """The saved threads, newest first, with each one's branches under it. One that cannot be read is left out."""
        return [thread for family in families_in(self.folder) for thread in family]

    def open_family(self) -> list[Path]:
        """The journals of the open thread's first ancestor and of all its branches, in the order of `saved`."""
        for family in families_in(self.folder):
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

    def delete(self, path: Path) -> Callable[[], None]:
        """Delete a thread, and return a function that deletes the files which only it had. That one may be slow."""
        if self.is_open(path):
            raise UsageError(
                "This thread is open, so it cannot be deleted", fix="Start another with /new, then delete it."
            )
        with closing(self.claim(path)):
            file_ids = file_ids_in(path)
            path.unlink()
        return partial(delete_unused_files, self.folder, file_ids)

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

    def _failed(self, error: OSError) -> None:
        self._warn(f"{error.strerror}. The chat goes on, and what is missing is written once there is room.")
