"""Thread files: append-only, and written by one turn at a time."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from gentui_core.errors import UsageError
from gentui_core.jsonl import JsonlWriter, read_ahead, read_jsonl
from gentui_core.locks import try_lock
from gentui_core.text import one_line
from uv_agent.paths import digest, is_id, newest_first, timestamp
from uv_agent.threads.records import (
    RECORD,
    VERSION,
    Call,
    ContextUpdate,
    Header,
    LeftOut,
    Pause,
    Record,
    Reply,
    Result,
    User,
)

TITLE_CHARACTERS = 80
_LISTED_THREADS = 10
_THREAD_FILES = "thr_*.jsonl"
_OF_ITS_FOLDER = "A thread belongs to the folder it began in."


class ThreadBusy(UsageError):
    """Another turn, in this process or another, holds the thread."""


def stored_id(thread_id: str) -> str:
    """Return the id under which a thread is filed. AG-UI clients choose ids of any form."""
    return thread_id if is_id("thr", thread_id) else f"thr_{digest(thread_id)}"


@dataclass(frozen=True)
class ThreadInfo:
    id: str
    title: str
    updated_at: str
    parent: str | None


class StoredThread:
    """A thread file's records, in memory. With a `writer`, it can be appended to."""

    def __init__(self, header: Header, writer: JsonlWriter | None = None) -> None:
        self.header = header
        self.records: list[Record] = []
        self.active: list[Record] = []
        """What the model's input is made from: the latest summary, what it kept, and all that came after."""
        self.damaged = 0
        """How many lines could not be read."""
        self.user_messages: set[tuple[str, str]] = set()
        """The id and the text of each."""
        self.rendered: dict[str, Any] = {}
        """Where `model_input` keeps what it has made of the active results."""
        self.has_failed_to_write = False
        self._with_left_out: list[Reply] = []
        self._writer = writer

    @classmethod
    def load(cls, path: Path, writer: JsonlWriter | None = None) -> StoredThread | None:
        """Read a file, and count the lines that cannot be read. Return None if it is empty."""
        not_json: list[int] = []
        lines = read_jsonl(path, not_json.append)
        first = next(lines, None)
        if first is None:
            return None
        thread = cls(_read_header(path, first), writer)
        for line in lines:
            try:
                thread._fold(RECORD.validate_python(line))
            except ValidationError:
                thread.damaged += 1
        thread.damaged += len(not_json)
        return thread

    @classmethod
    def of(cls, header: Header, records: Iterable[Record]) -> StoredThread:
        """Make a thread that has no file."""
        thread = cls(header)
        for record in records:
            thread._fold(record)
        return thread

    def reopen(self, writer: JsonlWriter) -> None:
        self._writer = writer

    @property
    def title(self) -> str:
        """The header's title. A thread that began with a `!command` has none, and goes by its first message."""
        first = next((record.text for record in self.records if isinstance(record, User)), "")
        return self.header.title or one_line(first, TITLE_CHARACTERS)

    @property
    def id(self) -> str:
        return self.header.id

    @property
    def open_pause(self) -> Pause | None:
        """The pause that waits for an answer. One is open only while it is the last record."""
        if self.records and isinstance(self.records[-1], Pause):
            return self.records[-1]
        return None

    def append(self, record: Record) -> None:
        assert self._writer is not None, "the thread was opened for reading"
        try:
            self._writer.write(record.model_dump(exclude_none=True))
        except OSError:
            self.has_failed_to_write = True
            raise
        self._fold(record)

    def open_calls(self) -> list[Call]:
        """List the last reply's calls that have no result."""
        answered = set()
        for record in reversed(self.active):
            if isinstance(record, Result):
                answered.add(record.call_id)
            elif isinstance(record, Reply):
                return [call for call in record.calls if call.id not in answered]
        return []

    def last_reply(self) -> Reply | None:
        return next((record for record in reversed(self.active) if isinstance(record, Reply)), None)

    def left_out(self, origin: str) -> LeftOut:
        """Gather all that the requests on one route go without."""
        gathered = LeftOut()
        for reply in self._with_left_out:
            if reply.left_out and reply.origin == origin:
                gathered = gathered.joined(reply.left_out)
        return gathered

    def context_digests(self, *, since_compaction: bool) -> dict[str, str]:
        """Return the digests of the latest context update, by section."""
        records = self.active if since_compaction else self.records
        for record in reversed(records):
            if isinstance(record, ContextUpdate):
                return record.digests
        return {}

    def _fold(self, record: Record) -> None:
        self.records.append(record)
        if record.type == "user":
            self.user_messages.add((record.id, record.text))
        elif record.type == "reply" and record.left_out:
            self._with_left_out.append(record)
        if record.type == "compaction":
            self.rendered = {}
            kept_ids = set(record.kept)
            kept = [earlier for earlier in self.active if earlier.id in kept_ids]
            self.active = [record, *kept]
        else:
            self.active.append(record)


class _ClosedThread(NamedTuple):
    """A thread as a turn left it, and what its file was then."""

    thread: StoredThread
    stamp: tuple[object, ...]


class ThreadStore:
    """The thread files of one project."""

    def __init__(self, project: Path) -> None:
        self._folder = project / "threads"
        self._last_closed: _ClosedThread | None = None

    def exists(self, thread_id: str) -> bool:
        return self._path(thread_id).exists()

    def read(self, thread_id: str) -> StoredThread:
        """Read the thread as it stands, without its lock. Raises UsageError if there is none."""
        path = self._path(thread_id)
        if path.exists() and (thread := StoredThread.load(path)):
            return thread
        raise self._no_thread(thread_id)

    def chosen(self, typed: str | None, *, latest: bool) -> str | None:
        """Return the id of the thread that `--thread` or `--continue` names, if either was given. Raises UsageError."""
        if typed is not None:
            return self._find(typed)
        if not latest:
            return None
        for info in self.list(limit=1):
            return info.id
        raise UsageError("This folder has no thread to continue", _OF_ITS_FOLDER, "Leave out --continue to start one.")

    def _find(self, typed: str) -> str:
        """Return the id that the user means by a whole id or its start, with or without `thr_`. Raises UsageError."""
        start = typed.strip().removeprefix("thr_")
        for whole in (typed, f"thr_{start}"):
            if self.exists(whole):
                return stored_id(whole)
        prefix = f"thr_{start}".lower()
        found = [info for info in self._infos() if info.id.lower().startswith(prefix)]
        if not start or not found:
            raise self._no_thread(typed)
        if len(found) == 1:
            return found[0].id
        lines = [f"{info.id}  {one_line(info.title)}" for info in found[:_LISTED_THREADS]]
        if len(found) > _LISTED_THREADS:
            lines.append(f"and {len(found) - _LISTED_THREADS} more")
        raise UsageError(f"{len(found)} threads begin with {typed}", "\n".join(lines), "Give more of the id.")

    @contextlib.contextmanager
    def open(self, thread_id: str, *, title: str, workspace: Path, parent: str | None = None) -> Iterator[StoredThread]:
        """Lock the thread for one turn. The keywords describe it if it is new."""
        path = self._path(thread_id)
        with contextlib.closing(JsonlWriter(path)) as writer:
            if not try_lock(writer.fileno()):
                raise ThreadBusy(
                    f"Thread {path.stem} is busy",
                    "Another uv-agent is running a turn in it.",
                    "Wait for that turn to end, stop it, or start a new thread.",
                )
            thread = self._load(path, writer)
            if thread is None:
                header = Header(id=path.stem, title=title, workspace=str(workspace), parent=parent)
                writer.write(header.model_dump(exclude_none=True))
                thread = StoredThread(header, writer)
            yield thread
            if not thread.has_failed_to_write:
                self._last_closed = _ClosedThread(thread, _stamp_of(writer))

    def _load(self, path: Path, writer: JsonlWriter) -> StoredThread | None:
        """Read a thread that has been locked, unless its file is just as the last turn left it."""
        last = self._last_closed
        if last is not None and last.stamp == _stamp_of(writer):
            last.thread.reopen(writer)
            return last.thread
        return StoredThread.load(path, writer)

    def list(self, limit: int | None = None, *, nested: bool = False) -> list[ThreadInfo]:
        """List the threads, the most recently used first. Each file is read only as far as its title."""
        if limit is None:
            read_ahead(self._folder.glob(_THREAD_FILES))
        wanted = (info for info in self._infos() if nested or not info.parent)
        return list(islice(wanted, limit))

    def _infos(self) -> Iterator[ThreadInfo]:
        for path, changed in newest_first(self._folder, _THREAD_FILES):
            try:
                lines = read_jsonl(path)
                header = _read_header(path, next(lines, {}))
                title = header.title or _title_from_first_message(lines)
            except (OSError, UsageError):
                continue
            yield ThreadInfo(header.id, title, timestamp(changed), header.parent)

    def _no_thread(self, thread_id: str) -> UsageError:
        latest = ", ".join(info.id for info in self.list(limit=3))
        fix = f"The latest here: {latest}." if latest else "This folder has no threads yet."
        return UsageError(f"No thread {thread_id} in this folder", _OF_ITS_FOLDER, fix)

    def _path(self, thread_id: str) -> Path:
        return self._folder / f"{stored_id(thread_id)}.jsonl"


def _title_from_first_message(lines: Iterable[dict[str, Any]]) -> str:
    for line in lines:
        if line.get("type") == "user":
            with contextlib.suppress(ValidationError):
                return one_line(User.model_validate(line).text, TITLE_CHARACTERS)
    return ""


def _stamp_of(writer: JsonlWriter) -> tuple[object, ...]:
    """Return what differs once a file has been changed or replaced."""
    status = os.fstat(writer.fileno())
    return writer.path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read_header(path: Path, line: dict[str, Any]) -> Header:
    if line.get("type") == "thread" and line.get("version") != VERSION:
        raise UsageError(f"{path} has format version {line.get('version')}", fix="Open it with a newer uv-agent.")
    with contextlib.suppress(ValidationError):
        if "version" in line:
            return Header.model_validate({**line, "id": path.stem})
    raise UsageError(f"{path} is not a thread that this uv-agent wrote", "Its first line is no thread header.")
