"""The workspace's files at one moment."""

from __future__ import annotations

import contextlib
import heapq
import os
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from uv_agent.paths import write_private
from uv_agent.search_paths import distrust
from uv_agent.undo.git import ObjectStore, SnapshotGone, UndoOff, git
from uv_agent.undo.ignores import IgnoreChecker, IgnoreRules, read_ignore_rules
from uv_agent.undo.open_folder import OpenFolder, folder_of
from uv_agent.undo.repository import Repository, RepositoryState, find_repository
from uv_agent.undo.scan import Scan, TooLarge, Unread
from uv_agent.undo.tree import File, Folder, load_tree, save_tree

MAX_FILES = 50_000
MAX_BYTES = 500_000_000
MAX_FILE_BYTES = 50_000_000
MAX_IGNORED_FILES = 2_000
MAX_IGNORED_BYTES = 50_000_000
MAX_IGNORED_FILE_BYTES = 5_000_000
_MAX_GROWN_FILE_BYTES = 200_000_000
"""A file that a script makes grow past its limit is stored once more, so that this can be undone."""
LATEST = "latest"
"""The store's file that names the last snapshot, whose stamps save the next one from reading most files."""


@dataclass(frozen=True)
class Snapshot:
    tree: Folder
    repository: RepositoryState
    oversized: list[str]
    """The files that are not ignored, and that this snapshot found to be too large."""


class Snapshots:
    """Takes snapshots of one workspace. Its methods block, and raise UndoOff."""

    def __init__(self, workspace: Path, folder: Path) -> None:
        distrust(workspace)
        self.workspace = workspace
        self.objects = ObjectStore(folder)
        self.off: UndoOff | None = None
        """Set once the workspace has proved too large, so that each script does not wait to find that out again."""
        self._last: Folder | None = None
        self._repository: Repository | None = None
        self._rules = IgnoreRules(workspace)
        self._rules_key: object = None
        """What the rules were read with. It is None if they have to be read again."""

    def check(self) -> None:
        """Raise if undo is known to be off, without taking a snapshot."""
        if self.off:
            raise self.off
        git("--version", cwd=self.workspace)

    def take(self, follows: Snapshot | None = None) -> Snapshot:
        """Store the workspace's files as they are now.

        After a script, give the snapshot from before it. This one then holds the same files, ignored or not.
        """
        if self.off:
            raise self.off
        try:
            with self.objects.locked():
                self.objects.create_if_missing()
                return self._take(follows)
        except TooLarge as error:
            self.off = error
            raise
        except OSError as error:
            raise UndoOff(f"Cannot keep a snapshot in {self.objects.folder}: {error}") from None

    def _take(self, follows: Snapshot | None) -> Snapshot:
        if follows:
            last: Folder | None = follows.tree
            self.objects.require([follows.tree.id])
        else:
            last = self._load_last()
        is_first = self._last is None
        state, has_new_rules = self._read_repository(may_change_rules=is_first or not follows)
        with IgnoreChecker(self.objects, self._rules) as checker:
            scan = Scan(self._rules, checker, MAX_FILES, follows=follows is not None)
            tree = scan.run(self.workspace, last, asks_again=has_new_rules)
        if follows and (scan.met_new_rules or is_first):
            self._rules_key = None
        self._store_files(_within_limits(scan))
        write_private(self.objects.folder / LATEST, save_tree(self.objects, tree).encode())
        self._last = tree
        oversized = [path for path, file, _ in scan.unread if file.left_out == "too_large" and not file.ignored]
        return Snapshot(tree, state, sorted(oversized))

    def _load_last(self) -> Folder | None:
        """Return the store's last snapshot. It is not ours if another process has taken one, or has pruned."""
        with contextlib.suppress(FileNotFoundError, SnapshotGone, ValueError, TypeError):
            latest = (self.objects.folder / LATEST).read_text()
            if self._last and self._last.id == latest:
                return self._last
            self._rules_key = None
            return load_tree(self.objects, latest)
        return None

    def _read_repository(self, *, may_change_rules: bool) -> tuple[RepositoryState, bool]:
        """Return the repository's state, and whether the ignore rules were read again."""
        state = self._repository.state() if self._repository else RepositoryState()
        if not may_change_rules or self._rules_key == self._key_of_rules(state):
            return state, False
        self._repository = find_repository(self.workspace)
        state = self._repository.state() if self._repository else RepositoryState()
        self._rules = read_ignore_rules(self.workspace, self._repository)
        self._rules_key = self._key_of_rules(state)
        return state, True

    def _key_of_rules(self, state: RepositoryState) -> object:
        """Return what changes when the repository is made or removed, tracks other files, or has other patterns."""
        return (state.staged, os.path.exists(self.workspace / ".git/HEAD"), self._rules.stamps())

    def _store_files(self, unread: list[Unread]) -> None:
        for _, neighbours in groupby(unread, key=lambda each: each.path.rpartition("/")[0]):
            batch = list(neighbours)
            with contextlib.ExitStack() as stack:
                try:
                    folder, _ = stack.enter_context(folder_of(self.workspace, batch[0].path))
                except OSError:
                    folder = None
                for path, file, _ in batch:
                    self._store_file(folder, path.rpartition("/")[2], file)

    def _store_file(self, folder: OpenFolder | None, name: str, file: File) -> None:
        """Store as much as the file had when it was listed. If it has grown since, so has its stamp changed."""
        content = None
        if folder:
            with contextlib.suppress(OSError):
                content = folder.content(name, file.mode, file.size)
        if content is None:
            file.left_out = "unreadable"
        else:
            file.blob = self.objects.write(content)


def _within_limits(scan: Scan) -> list[Unread]:
    """Mark the unread files that are past a limit, and return the others. Too many bytes in all raise TooLarge."""
    has_room = _ignored_files_with_room(scan) if any(each.file.ignored for each in scan.unread) else set()
    wanted = []
    for each in scan.unread:
        file = each.file
        if file.size > _size_limit(each):
            file.left_out = "too_large"
        elif file.ignored and not each.was_held and file not in has_room:
            file.left_out = "over_limit"
        else:
            wanted.append(each)
    if sum(each.file.size for each in wanted if not each.file.ignored) > MAX_BYTES:
        raise TooLarge(f"This folder has over {MAX_BYTES // 10**6} MB of files that are not ignored.")
    return wanted


def _size_limit(unread: Unread) -> int:
    if unread.was_held:
        return _MAX_GROWN_FILE_BYTES
    return MAX_IGNORED_FILE_BYTES if unread.file.ignored else MAX_FILE_BYTES


def _ignored_files_with_room(scan: Scan) -> set[File]:
    """Choose the ignored files to hold: those nearest the top first, and among them the smallest."""
    small = [(prefix, file) for prefix, file in scan.ignored_files if file.size <= MAX_IGNORED_FILE_BYTES]
    nearest = heapq.nsmallest(MAX_IGNORED_FILES, small, key=lambda each: (each[0].count("/"), each[1].size))
    chosen = set()
    room = MAX_IGNORED_BYTES
    for _, file in nearest:
        if file.size <= room:
            chosen.add(file)
            room -= file.size
    return chosen
