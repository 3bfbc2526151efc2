"""Giving files and folders their planned states, and noting what became of each."""

from __future__ import annotations

import contextlib
import errno
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from uv_agent.threads.change_records import FileChange, Gap
from uv_agent.undo import restore
from uv_agent.undo.git import ObjectStore


@dataclass
class Outcome:
    """What became of each file of a plan. `failed` gives the reason for each of its paths."""

    restored: list[FileChange] = field(default_factory=list)
    folders: list[FileChange] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)
    """What was beyond undo from the start."""
    counts: bool = True
    """False if every file was kept. Nothing was stored then, and the next undo or redo is of the same turn."""

    @property
    def is_whole(self) -> bool:
        return not (self.kept or self.failed or self.gaps)


class Restoration:
    """Carries out one plan. Each change goes from `old`, the state when it was planned, to `new`."""

    def __init__(self, workspace: Path, objects: ObjectStore, outcome: Outcome, *, overwrite: bool) -> None:
        self._workspace = workspace
        self._objects = objects
        self._outcome = outcome
        self._overwrite = overwrite

    def run(self, files: list[FileChange], folders: list[FileChange], *, knows_folders: bool) -> None:
        """Restore all that can be. Raises SnapshotGone before anything is changed. Hold the store's lock."""
        self._objects.create_if_missing()
        contents = {change.new.blob: self._objects.read(change.new.blob) for change in files if change.new}
        outermost_first = sorted(folders, key=lambda change: change.path)
        # A folder has to let us in first, and gets its own permissions last.
        for change in outermost_first:
            if change.old and change.old.mode & stat.S_IRWXU != stat.S_IRWXU:
                with contextlib.suppress(OSError):
                    restore.set_folder_mode(self._workspace, change.path, change.old.mode | stat.S_IRWXU)
        # Deletions come before the rest, since a file may stand where a folder has to go, and the reverse.
        for change in files:
            if change.new is None and self._restore_file(change, b"") and not knows_folders:
                restore.remove_emptied_folders(self._workspace, change.path)
        for change in reversed(outermost_first):
            if change.new is None:
                self._remove_folder(change)
        for change in outermost_first:
            if change.old is None:
                with self._noting_failure(f"{change.path}/"):
                    restore.make_folder(self._workspace, change.path)
        for change in files:
            if change.new:
                self._restore_file(change, contents[change.new.blob])
        for change in reversed(outermost_first):
            self._finish_folder(change)

    def _restore_file(self, change: FileChange, content: bytes) -> bool:
        """Restore a file, unless it has changed since it was planned. What it replaces is stored, for the way back."""
        with self._noting_failure(change.path):
            now = restore.read_state(self._workspace, change.path)
            if (change.shared and not self._overwrite) or not restore.is_same(now, change.old):
                self._outcome.kept.append(change.path)
                return False
            if now and not self._objects.has(now.blob):
                # A running program may have written to it just now.
                now.blob = self._objects.write(restore.read_content(self._workspace, change.path))
            if change.new:
                restore.write(self._workspace, change.path, content, change.new.mode)
            else:
                restore.remove(self._workspace, change.path)
            self._outcome.restored.append(change.model_copy(update={"old": now, "moved_in": False}))
            return True
        return False

    def _remove_folder(self, change: FileChange) -> None:
        """Remove a folder. One that still has files is kept, and is named unless one of those is."""
        path = f"{change.path}/"
        try:
            restore.remove_folder(self._workspace, change.path)
        except OSError as error:
            if error.errno != errno.ENOTEMPTY:
                self._outcome.failed[path] = error.strerror or str(error)
                return
            named = [*self._outcome.kept, *self._outcome.failed, *(gap.path for gap in self._outcome.gaps)]
            if not any(other.startswith(path) for other in named):
                self._outcome.kept.append(path)
        else:
            self._outcome.folders.append(change)

    def _finish_folder(self, change: FileChange) -> None:
        """Give a folder its permissions. One that could not be removed gets its own back."""
        path = f"{change.path}/"
        if change.new is None:
            if change.old and change.old.mode & stat.S_IRWXU != stat.S_IRWXU:
                with contextlib.suppress(OSError):
                    restore.set_folder_mode(self._workspace, change.path, change.old.mode)
        elif path not in self._outcome.failed:
            with self._noting_failure(path):
                restore.set_folder_mode(self._workspace, change.path, change.new.mode)
                self._outcome.folders.append(change)

    @contextlib.contextmanager
    def _noting_failure(self, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._outcome.failed[path] = error.strerror or str(error)
