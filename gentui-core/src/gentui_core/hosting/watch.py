"""Notices when the files that an agent was loaded from change."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

# An editor's save is several events, and the file is only whole after the last.
_SETTLE_SECONDS = 0.05
_WRITE_EVENTS = ("modified", "created", "moved", "deleted")
_SCRATCH_SUFFIXES = ("~", ".pyc", ".swp", ".tmp")


class _Version(NamedTuple):
    """What tells one save of a file from the next."""

    modified_ns: int
    size: int
    inode: int


_UNKNOWN = _Version(-1, -1, -1)


class Watcher(FileSystemEventHandler):
    """Calls `on_change` from a thread, once writes have settled and `changes` has something."""

    def __init__(self, on_change: Callable[[], None], notify: Callable[[str], None]) -> None:
        self._on_change = on_change
        self._notify = notify
        self._lock = threading.RLock()
        self._versions: dict[Path, _Version | None] = {}
        """Each watched file as it was loaded. None stands for one that does not exist."""
        self._trees: set[Path] = set()
        self._ignored: set[Path] = set()
        self._other_changes: set[Path] = set()
        """What has been written in a watched tree, or may mend a failed load."""
        self._any_python_file = False
        self._load_began_ns = time.time_ns()
        self._scheduled: set[tuple[Path, bool]] = set()
        self._timer: threading.Timer | None = None
        self._observer = Observer()
        self._observer.start()

    def watch_files(self, files: Iterable[str | Path], *, only: bool = False) -> None:
        """Watch files that have been read since `begin_load`. With `only`, forget all other files."""
        paths = {Path(os.path.realpath(file)) for file in files}
        with self._lock:
            if only:
                self._versions = {path: self._versions[path] for path in paths & self._versions.keys()}
            new_paths = paths - self._versions.keys() - self._ignored
            for path in new_paths:
                self._versions[path] = self._loaded_version(path)
        for folder in {path.parent for path in paths}:
            self._schedule(folder, recursive=False)
        if new_paths:
            # One that was saved before its folder was watched has caused no event.
            self._report_soon()

    def watch_tree(self, folder: Path) -> None:
        with self._lock:
            self._trees.add(folder)
        self._schedule(folder, recursive=True)

    def ignore(self, file: str) -> None:
        """Leave out a file that the agent writes, unless it is code. Each write would otherwise cause a reload."""
        path = Path(os.path.realpath(file))
        if path.suffix == ".py" and path in self._versions:
            return
        with self._lock:
            self._ignored.add(path)
            self._versions.pop(path, None)
            self._other_changes.discard(path)

    def expect_any_python_file(self, expected: bool) -> None:
        """Say whether any saved Python file counts. A failed import may be waiting for a module that did not exist."""
        self._any_python_file = expected

    def begin_load(self, began_ns: int | None = None) -> None:
        """Take the files as they are now for the ones that are loaded."""
        with self._lock:
            self._load_began_ns = began_ns or time.time_ns()
            self._versions = {path: _version_of(path) for path in self._versions}
            self._other_changes = set()

    def changes(self) -> list[str]:
        """Return the names of the files that have changed since they were loaded."""
        with self._lock:
            changed = {path for path, version in self._versions.items() if _version_of(path) != version}
            return sorted(path.name for path in changed | self._other_changes)

    def close(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._observer.stop()

    def on_any_event(self, event: FileSystemEvent) -> None:
        if event.event_type not in _WRITE_EVENTS or event.is_directory:
            return
        paths = [Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path]
        with self._lock:
            others = [path for path in paths if path not in self._versions and self._counts(path)]
            self._other_changes.update(others)
            if not others and not any(path in self._versions for path in paths):
                return
        self._report_soon()

    def _report_soon(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = threading.Timer(_SETTLE_SECONDS, self._report)
        self._timer.daemon = True
        self._timer.start()

    def _report(self) -> None:
        if self.changes():
            self._on_change()

    def _counts(self, path: Path) -> bool:
        """Return whether a file counts though it is not watched by name. Hidden and scratch files in a tree do not."""
        if path in self._ignored:
            return False
        if self._any_python_file and path.suffix.lower() == ".py":
            return True
        for tree in self._trees:
            if path.is_relative_to(tree):
                is_hidden = any(part.startswith((".", "__pycache__")) for part in path.relative_to(tree).parts)
                return not is_hidden and not path.name.endswith(_SCRATCH_SUFFIXES)
        return False

    def _loaded_version(self, file: Path) -> _Version | None:
        """Return the version of a file that was just read. It is unknown if the file was saved during the load."""
        version = _version_of(file)
        if version is not None and self._load_began_ns < version.modified_ns <= time.time_ns():
            return _UNKNOWN
        return version

    def _schedule(self, folder: Path, *, recursive: bool) -> None:
        # This must not hold our lock: watchdog calls `on_any_event` under the one that `schedule` takes.
        if (folder, recursive) in self._scheduled or not os.path.isdir(folder):
            return
        self._scheduled.add((folder, recursive))
        try:
            self._observer.schedule(self, str(folder), recursive=recursive)
        except OSError as error:
            self._notify(f"Cannot watch {folder} ({error}). Edits there are read at your next message, or on /reload.")


def _version_of(file: Path) -> _Version | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return _Version(status.st_mtime_ns, status.st_size, status.st_ino)
