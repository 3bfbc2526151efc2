"""Finding and deleting a project's old snapshots and logs. It blocks."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from gentui_core.errors import UsageError
from gentui_core.locks import try_lock
from uv_agent.disk_use import LOG_FOLDERS, bytes_on_disk
from uv_agent.paths import newest_first
from uv_agent.threads.records import User
from uv_agent.threads.store import StoredThread
from uv_agent.undo.git import ObjectStore
from uv_agent.undo.unneeded import BlobsByAge, object_name, unneeded_files

_CLOCK_SLACK_SECONDS = 2


@dataclass
class OldState:
    """What a prune would delete in one project. Each file is given with its size."""

    project: Path
    workspace: str = ""
    """The folder that the project is for, if a thread says."""
    logs: dict[Path, int] = field(default_factory=dict)
    snapshots: dict[Path, int] = field(default_factory=dict)
    turns: int = 0
    """How many turns would lose a version of a file."""
    overwritten: list[str] = field(default_factory=list)
    """The files of which a version of the user's would go, one that an undo or a redo overwrote."""
    is_running: bool = False
    unreadable_thread: str = ""
    """A thread that we cannot read may need any of the snapshots, so they are all kept."""

    @property
    def size(self) -> int:
        return sum(self.logs.values()) + sum(self.snapshots.values())

    @property
    def runs(self) -> int:
        return len({path.name.partition(".")[0] for path in self.logs})


def find_old_state(project: Path, cutoff: float) -> OldState:
    """List what was last used before `cutoff`, a Unix time. What a running turn has made is never old."""
    objects = ObjectStore(project / "snapshots")
    with _locked_if_present(objects):
        return _find(project, objects, cutoff)


def delete_old_state(shown: OldState, cutoff: float) -> int:
    """Delete what was shown, as far as it is still old, and return the bytes that this freed."""
    objects = ObjectStore(shown.project / "snapshots")
    with _locked_if_present(objects):
        now = _find(shown.project, objects, cutoff)
        freed = 0
        for path, size in {**now.snapshots, **now.logs}.items():
            if path in shown.snapshots or path in shown.logs:
                path.unlink(missing_ok=True)
                freed += size
        for folder in objects.folder.glob("objects/??"):
            with contextlib.suppress(OSError):
                folder.rmdir()
    return freed


def _locked_if_present(objects: ObjectStore) -> contextlib.AbstractContextManager[None]:
    """Keep any snapshot or undo waiting meanwhile, without making a store where there is none."""
    return objects.locked() if objects.folder.is_dir() else contextlib.nullcontext()


def _find(project: Path, objects: ObjectStore, cutoff: float) -> OldState:
    old = OldState(project)
    thread_files = sorted((project / "threads").glob("thr_*.jsonl"))
    for path in filter(_is_running, thread_files):
        old.is_running = True
        cutoff = min(cutoff, _start_of_last_turn(path) - _CLOCK_SLACK_SECONDS)
    logs = [entry for name in LOG_FOLDERS for entry in newest_first(project / name, "run_*")]
    old.logs = _with_sizes(path for path, changed in logs if changed < cutoff)
    blobs = BlobsByAge(cutoff)
    for path in thread_files:
        try:
            if thread := StoredThread.load(path):
                old.workspace = old.workspace or ("" if thread.header.parent else thread.header.workspace)
                blobs.add_thread(thread.records)
        except (UsageError, OSError, ValueError):
            old.unreadable_thread = path.stem
    if objects.folder.is_dir() and not old.unreadable_thread:
        old.snapshots = _with_sizes(unneeded_files(objects, blobs.needed, cutoff))
        going = {object_name(path) for path in old.snapshots}
        old.turns = sum(not going.isdisjoint(of_turn) for of_turn in blobs.old_turns)
        old.overwritten = sorted({path for path, blob in blobs.overwritten if blob in going})
    return old


def _is_running(thread_file: Path) -> bool:
    """Say whether a turn holds the thread's lock."""
    try:
        with thread_file.open("rb") as file:
            return not try_lock(file.fileno())
    except OSError:
        return False


def _start_of_last_turn(thread_file: Path) -> float:
    with contextlib.suppress(UsageError, OSError, ValueError):
        if thread := StoredThread.load(thread_file):
            times = [record.at for record in thread.records if isinstance(record, User) and not record.queued]
            return datetime.fromisoformat(times[-1] if times else thread.header.at).timestamp()
    return 0


def _with_sizes(paths: Iterable[Path]) -> dict[Path, int]:
    sizes = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            sizes[path] = bytes_on_disk(os.lstat(path))
    return sizes
