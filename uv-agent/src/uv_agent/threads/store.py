"""Thread files: append-only, and written by one turn at a time."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gentui_core.errors import UsageError
from gentui_core.jsonl import JsonlWriter, read_jsonl
from gentui_core.locks import try_lock
from uv_agent.paths import digest, is_id, newest_first, timestamp
from uv_agent.threads.records import RECORD, VERSION, Call, Compaction, ContextUpdate, Header, Record, Reply, Result


class ThreadBusy(UsageError):
    """Another turn, in this process or another, holds the thread."""


def stored_id(thread_id: str) -> str:
    """The id under which a thread is filed. AG-UI clients choose ids of any form."""
    return thread_id if is_id("thr", thread_id) else f"thr_{digest(thread_id)}"


@dataclass(frozen=True)
class ThreadInfo:
    id: str
    title: str
    updated_at: str
    parent: str | None


@dataclass
class Thread:
    header: Header
    records: list[Record] = field(default_factory=list)
    active: list[Record] = field(default_factory=list)
    """What the model's input is made from: the latest summary, what it kept, and all that came after."""
    damaged: int = 0
    """How many lines could not be read."""
    writer: JsonlWriter | None = None

    @property
    def id(self) -> str:
        return self.header.id

    def append(self, record: Record) -> None:
        assert self.writer is not None, "the thread was opened for reading"
        self.writer.write(record.model_dump(exclude_none=True))
        self.fold(record)

    def fold(self, record: Record) -> None:
        self.records.append(record)
        if isinstance(record, Compaction):
            kept = set(record.kept)
            self.active = [record, *(earlier for earlier in self.active if earlier.id in kept)]
        else:
            self.active.append(record)

    def open_calls(self) -> list[Call]:
        """The last reply's calls that have no result."""
        answered = set()
        for record in reversed(self.active):
            if isinstance(record, Result):
                answered.add(record.call_id)
            elif isinstance(record, Reply):
                return [call for call in record.calls if call.id not in answered]
        return []

    def context_digests(self, *, since_compaction: bool) -> dict[str, str]:
        records = self.active if since_compaction else self.records
        return next((record.digests for record in reversed(records) if isinstance(record, ContextUpdate)), {})


class ThreadStore:
    def __init__(self, project: Path) -> None:
        self._folder = project / "threads"

    def exists(self, thread_id: str) -> bool:
        return self._path(thread_id).exists()

    def read(self, thread_id: str) -> Thread:
        """The thread as it stands, without its lock. Raises UsageError if there is none."""
        path = self._path(thread_id)
        if path.exists() and (thread := _load(path)):
            return thread
        latest = ", ".join(info.id for info in self.list(3))
        fix = f"The latest here: {latest}." if latest else "This folder has no threads yet."
        raise UsageError(f"No thread {thread_id} in this folder", "A thread belongs to the folder it began in.", fix)

    @contextlib.contextmanager
    def open(self, thread_id: str, *, title: str, workspace: Path, parent: str | None = None) -> Iterator[Thread]:
        """Lock the thread for one turn. The keywords describe it if it is new."""
        path = self._path(thread_id)
        with contextlib.closing(JsonlWriter(path)) as writer:
            if not try_lock(writer.fileno()):
                raise ThreadBusy(
                    f"Thread {path.stem} is busy",
                    "Another uv-agent is running a turn in it.",
                    "Wait for that turn to end, stop it, or start a new thread.",
                )
            thread = _load(path)
            if thread is None:
                thread = Thread(Header(id=path.stem, title=title, workspace=str(workspace), parent=parent))
                writer.write(thread.header.model_dump(exclude_none=True))
            thread.writer = writer
            yield thread

    def list(self, limit: int | None = None, *, nested: bool = False) -> list[ThreadInfo]:
        """The most recently used first. It reads one line of each file."""
        return list(islice((info for info in self._infos() if nested or not info.parent), limit))

    def _infos(self) -> Iterator[ThreadInfo]:
        for path, changed in newest_first(self._folder, "thr_*.jsonl"):
            try:
                header = _header(path, next(read_jsonl(path), {}))
            except (OSError, UsageError):
                continue
            yield ThreadInfo(header.id, header.title, timestamp(changed), header.parent)

    def _path(self, thread_id: str) -> Path:
        return self._folder / f"{stored_id(thread_id)}.jsonl"


def _header(path: Path, line: dict[str, Any]) -> Header:
    if line.get("type") == "thread" and line.get("version") != VERSION:
        raise UsageError(f"{path} has format version {line.get('version')}", fix="Open it with a newer uv-agent.")
    with contextlib.suppress(ValidationError):
        if "version" in line:
            return Header.model_validate({**line, "id": path.stem})
    raise UsageError(f"{path} is not a thread that this uv-agent wrote", "Its first line is no thread header.")


def _load(path: Path) -> Thread | None:
    damaged: list[int] = []
    lines = read_jsonl(path, damaged.append)
    first = next(lines, None)
    if first is None:
        return None
    thread = Thread(_header(path, first))
    for line in lines:
        try:
            thread.fold(RECORD.validate_python(line))
        except ValidationError:
            thread.damaged += 1
    thread.damaged += len(damaged)
    return thread
