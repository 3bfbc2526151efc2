"""The workspace's files at one moment."""

from __future__ import annotations

import contextlib
import json
import os
import re
import stat
import subprocess
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from uv_agent.paths import digest, write_private
from uv_agent.threads.records import FileChange, FileState
from uv_agent.undo.git import ObjectStore, UndoOff, git, join_nul, split_nul
from uv_agent.undo.ignores import IgnoreRules, read_ignore_rules

MAX_FILES = 50_000
MAX_BYTES = 500_000_000
MAX_FILE_BYTES = 50_000_000
_SCAN_SECONDS = 15
_CLOCK_SLACK_SECONDS = 2  # The coarsest file systems keep times to this.
_INDEX_CHECKSUM_BYTES = 20
_USUAL_PERMISSIONS = (0o644, 0o755)
_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
# An entry of `git status`: modified, deleted or of another type in the work tree; or untracked; or ignored.
_STATUS_ENTRY = re.compile(rb"\0(.[MDT]|\?\?|!!) ([^\0]+)")
_TOO_LARGE_FIX = "Start uv-agent in a smaller folder, or list the bulk in .gitignore."


@dataclass(frozen=True)
class Snapshot:
    tree: str
    ignored: list[str]
    """What is there and is not in the tree. A folder ends with a slash."""
    oversized: list[str]
    modes: dict[str, int]
    """The permissions that git's two would not give back."""


@dataclass
class _Status:
    """How the work tree differs from our index. Paths start at the work tree's root."""

    changed: list[str] = field(default_factory=list)
    """New files are among these."""
    deleted: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


@dataclass
class _SortedFiles:
    """The changed files, by what a snapshot can do with them."""

    readable: dict[str, int] = field(default_factory=dict)
    """Each with its mode."""
    oversized: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)


class Snapshots:
    """Takes and compares snapshots of one workspace. Its methods block, and raise UndoOff."""

    def __init__(self, workspace: Path, folder: Path) -> None:
        self.workspace = workspace
        self.objects = ObjectStore(folder)
        self.off: UndoOff | None = None
        """Set once the workspace has proved too large, so that each script does not wait to find that out again."""
        self._rules = IgnoreRules(workspace)
        self._rules_applied = False
        """Whether the index holds just the files that the ignore rules now allow."""
        self._last_tree = ""
        self._last_tree_checksum: bytes | None = None
        """The checksum of the index from which `_last_tree` was written."""

    def check(self) -> None:
        """Raise if undo is known to be off, without taking a snapshot."""
        if self.off:
            raise self.off
        git("--version", cwd=self.workspace)

    def take(self, *, same_rules: bool = False) -> Snapshot:
        """Store the workspace's files as they are now.

        With `same_rules`, a file that has come to be ignored since the last snapshot is still in this one.
        """
        if self.off:
            raise self.off
        try:
            with self.objects.locked():
                return self._take(same_rules)
        except OSError as error:
            raise UndoOff(f"Cannot keep a snapshot in {self.objects.folder}: {error}") from None

    def changes(self, before: Snapshot, after: Snapshot) -> list[FileChange]:
        """List the files that differ between two snapshots."""
        if before.tree == after.tree:
            return []
        fields = split_nul(self.objects.run("diff-tree", "-r", "-z", "--no-renames", before.tree, after.tree))
        left_out = {*before.ignored, *before.oversized}
        changes = []
        for line, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = line.removeprefix(":").split()
            old = _state(old_mode, old_blob, before.modes.get(path))
            new = _state(new_mode, new_blob, after.modes.get(path))
            # A file that has only stopped being ignored is not new, and undo must not delete it.
            if old is None and _is_covered(path, left_out):
                continue
            changes.append(FileChange(path=path, old=old, new=new))
        return changes

    def moved_in(self, before: Snapshot, changes: list[FileChange], since: float) -> set[str]:
        """Find the files that were moved here from an ignored path or another folder, as far as can be told.

        A move keeps a file's time, so it is older than the script, and yet the earlier snapshot lacks its content.
        """
        older = {}
        for change in changes:
            with contextlib.suppress(OSError):
                if change.new and (self.workspace / change.path).lstat().st_mtime < since - _CLOCK_SLACK_SECONDS:
                    older[change.path] = change.new.blob
        if not older:
            return set()
        entries = split_nul(self.objects.run("ls-tree", "-r", "-z", before.tree))
        known = {_object_id(entry) for entry in entries}
        return {path for path, blob in older.items() if blob not in known}

    @property
    def _index(self) -> Path:
        return self.objects.folder / f"index-{digest(self._rules.prefix, length=8)}"

    def _git(self, *args: str, input: bytes = b"", timeout: float | None = None) -> bytes:
        return self.objects.run(*args, input=input, index=self._index, work_tree=self._rules.root, timeout=timeout)

    def _take(self, same_rules: bool) -> Snapshot:
        if not self._rules_applied and not same_rules:
            self._rules = read_ignore_rules(self.workspace)
            write_private(self.objects.folder / "info/exclude", self._rules.excludes)
        # Only a git that was killed can have left this, since we hold the store's lock.
        self._index.with_suffix(".lock").unlink(missing_ok=True)
        status = self._scan()
        if any(_is_gitignore(path) for path in [*status.changed, *status.deleted]):
            self._rules_applied = False
        if not self._rules_applied and not same_rules:
            status = self._apply_rules(status)

        files = self._sort_files(status.changed)
        deleted = status.deleted + files.gone
        self._remove({*deleted, *files.oversized, *files.unreadable})
        if files.readable:
            self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", input=join_nul(files.readable))
        modes = self._update_modes(files.readable, deleted)
        return Snapshot(
            tree=self._tree(),
            ignored=self._from_workspace([*status.ignored, *files.unreadable]),
            oversized=self._from_workspace(files.oversized),
            modes=modes,
        )

    def _apply_rules(self, status: _Status) -> _Status:
        """Drop the newly ignored files from the index. Return the status after that, with those tracked anyway."""
        now_ignored = split_nul(self._git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))
        if now_ignored:
            self._remove(set(now_ignored) - set(self._rules.tracked_anyway))
            status = self._scan()
        self._rules_applied = True
        return _Status(status.changed + self._rules.tracked_anyway, status.deleted, status.ignored)

    def _scan(self) -> _Status:
        """Find what differs from our index, inside nested repositories too."""
        entered: set[str] = set()
        while True:
            status = self._status()
            # git stops at a repository within the workspace, unless the index already has a path inside it.
            nested = {path for path in status.changed if path.endswith("/")} - entered
            if not nested:
                files = [path for path in status.changed if not path.endswith("/")]
                return _Status(files, status.deleted, status.ignored)
            entered |= nested
            seeds = (f"100644 {_EMPTY_BLOB}\t{folder}.uv-agent-seed" for folder in nested)
            self._git("update-index", "-z", "--index-info", input=join_nul(seeds))

    def _status(self) -> _Status:
        """Run `git status` once. Too long a wait or too many files turn undo off."""
        options = ("--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames")
        try:
            output = self._git("status", *options, "--", self._rules.prefix or ".", timeout=_SCAN_SECONDS)
        except subprocess.TimeoutExpired:
            raise self._turn_off(f"Listing this folder takes over {_SCAN_SECONDS} s.") from None
        not_ignored = output.count(b"\0") - output.count(b"\0!! ")
        if not_ignored > MAX_FILES:
            raise self._turn_off(f"This folder has over {MAX_FILES:,} files that are not ignored.")
        status = _Status()
        for code, raw_path in _STATUS_ENTRY.findall(b"\0" + output):
            path = os.fsdecode(raw_path)
            if code == b"!!":
                status.ignored.append(path)
            elif code.endswith(b"D"):
                status.deleted.append(path)
            else:
                status.changed.append(path)
        return status

    def _sort_files(self, changed: list[str]) -> _SortedFiles:
        """Look at each changed file. Too many bytes in all turn undo off."""
        files = _SortedFiles()
        total_bytes = 0
        for path in changed:
            full_path = os.path.join(self._rules.root, path)
            try:
                info = os.lstat(full_path)
            except OSError:
                files.gone.append(path)
                continue
            if info.st_size > MAX_FILE_BYTES:
                files.oversized.append(path)
            elif stat.S_ISLNK(info.st_mode) or (stat.S_ISREG(info.st_mode) and os.access(full_path, os.R_OK)):
                files.readable[path] = info.st_mode
                total_bytes += info.st_size
            else:
                files.unreadable.append(path)
        if total_bytes > MAX_BYTES:
            raise self._turn_off(f"This folder has over {MAX_BYTES // 10**6} MB of files that are not ignored.")
        return files

    def _update_modes(self, added: dict[str, int], deleted: list[str]) -> dict[str, int]:
        """Bring the stored list of unusual permissions up to date, and return it."""
        modes_file = self.objects.folder / "modes.json"
        earlier: dict[str, int] = json.loads(modes_file.read_bytes()) if modes_file.exists() else {}
        modes = dict(earlier)
        for path, mode in added.items():
            name = path.removeprefix(self._rules.prefix)
            modes.pop(name, None)
            if stat.S_ISREG(mode) and stat.S_IMODE(mode) not in _USUAL_PERMISSIONS:
                modes[name] = mode
        for name in self._from_workspace(deleted):
            modes.pop(name, None)
        if modes != earlier:
            write_private(modes_file, json.dumps(modes).encode())
        return modes

    def _remove(self, paths: set[str]) -> None:
        if paths:
            self._git("update-index", "--force-remove", "-z", "--stdin", input=join_nul(paths))

    def _tree(self) -> str:
        """Return the id of the workspace's tree. It is written again only if the index has changed."""
        if self._last_tree_checksum is None or self._last_tree_checksum != self._index_checksum():
            self._last_tree = self._write_tree()
            self._last_tree_checksum = self._index_checksum()
        return self._last_tree

    def _write_tree(self) -> str:
        root_tree = self._git("write-tree").decode().strip()
        if not self._rules.prefix:
            return root_tree
        entry = os.fsdecode(self._git("ls-tree", root_tree, self._rules.prefix.removesuffix("/")))
        if entry:
            return _object_id(entry)
        return self._git("mktree").decode().strip()  # The workspace has no files, so its tree is the empty one.

    def _index_checksum(self) -> bytes | None:
        """Read the checksum with which an index ends, or return None if there is no index."""
        try:
            with self._index.open("rb") as file:
                file.seek(-_INDEX_CHECKSUM_BYTES, os.SEEK_END)
                return file.read()
        except OSError:
            return None

    def _from_workspace(self, paths: list[str]) -> list[str]:
        """Make paths start at the workspace, not at the work tree's root."""
        return [path.removeprefix(self._rules.prefix) for path in paths]

    def _turn_off(self, why: str) -> UndoOff:
        """Remember that the workspace is too large, and return the error to raise."""
        self.off = UndoOff(why, _TOO_LARGE_FIX)
        return self.off


def _state(git_mode: str, blob: str, exact_mode: int | None) -> FileState | None:
    """Read one side of a line of `git diff-tree`, where a mode of zero means that there is no file."""
    mode = int(git_mode, 8)
    if mode == 0:
        return None
    return FileState(mode=exact_mode or mode, blob=blob)


def _object_id(tree_entry: str) -> str:
    """Return the id in a line of `git ls-tree`."""
    _mode, _type, object_id, *_name = tree_entry.split()
    return object_id


def _is_gitignore(path: str) -> bool:
    return path == ".gitignore" or path.endswith("/.gitignore")


def _is_covered(path: str, entries: set[str]) -> bool:
    """Say whether `entries` holds a path, or a folder above it."""
    return path in entries or any(f"{folder}/" in entries for folder in PurePosixPath(path).parents)
