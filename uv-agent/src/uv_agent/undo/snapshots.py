"""The workspace's files at one moment."""

from __future__ import annotations

import contextlib
import json
import os
import re
import stat
import subprocess
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from uv_agent.paths import digest, state_home, write_private
from uv_agent.threads.records import FileChange, FileState
from uv_agent.undo.git import Objects, UndoOff, git, listing, names

MAX_FILES = 50_000
MAX_BYTES = 500_000_000
MAX_FILE_BYTES = 50_000_000
_SCAN_SECONDS = 15
_CLOCK_SLACK_SECONDS = 2  # The coarsest file systems keep times to this.
_ALWAYS_IGNORED = b"\n__pycache__/\nnode_modules/\n"
_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
_STATUS = re.compile(rb"\0(?:.([MDT])|\?\?|(!)!) ([^\0]+)")
_SMALLER = "Start uv-agent in a smaller folder, or list the bulk in .gitignore."


@dataclass(frozen=True)
class Snapshot:
    tree: str
    ignored: list[str]
    """What is there and is not in the tree. A folder ends with a slash."""
    oversized: list[str]
    modes: dict[str, int]
    """The permissions that git's two would not give back."""


class Snapshots:
    """Its methods block, and raise UndoOff."""

    def __init__(self, workspace: Path, folder: Path) -> None:
        self.workspace = workspace
        self.objects = Objects(folder)
        self.off: UndoOff | None = None
        """Set once the workspace has proved too large, so that each script does not wait to find that out again."""
        self._root = workspace
        self._prefix = ""
        self._rules_read = False
        self._tracked_anyway: list[str] = []
        self._known: tuple[object, str] = (None, "")

    def check(self) -> None:
        """Raise if undo is known to be off, without taking a snapshot."""
        if self.off:
            raise self.off
        git("--version", cwd=self.workspace)

    def take(self, *, same_rules: bool = False) -> Snapshot:
        """With `same_rules`, a file that has come to be ignored since the last snapshot is still in this one."""
        if self.off:
            raise self.off
        try:
            with self.objects.locked():
                return self._take(same_rules)
        except OSError as error:
            raise UndoOff(f"Cannot keep a snapshot in {self.objects.folder}: {error}") from None

    def changes(self, before: Snapshot, after: Snapshot) -> list[FileChange]:
        if before.tree == after.tree:
            return []
        fields = names(self.objects.run("diff-tree", "-r", "-z", "--no-renames", before.tree, after.tree))
        ignored, changes = {*before.ignored, *before.oversized}, []
        for line, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = line[1:].split()
            old, new = (
                _state(old_mode, old_blob, before.modes.get(path)),
                _state(new_mode, new_blob, after.modes.get(path)),
            )
            # A file that has only stopped being ignored is not new, and undo must not delete it.
            if old or ignored.isdisjoint([path, *(f"{folder}/" for folder in PurePosixPath(path).parents)]):
                changes.append(FileChange(path=path, old=old, new=new))
        return changes

    def brought_in(self, before: Snapshot, changes: list[FileChange], since: float) -> set[str]:
        """The files that were moved here from an ignored path or another folder, as far as can be told.

        A move keeps a file's time, so it is older than the script, and yet the earlier snapshot lacks its content.
        """
        older = {}
        for change in changes:
            with contextlib.suppress(OSError):
                if change.new and (self.workspace / change.path).lstat().st_mtime < since - _CLOCK_SLACK_SECONDS:
                    older[change.path] = change.new.blob
        if not older:
            return set()
        known = {entry.split()[2] for entry in names(self.objects.run("ls-tree", "-r", "-z", before.tree))}
        return {path for path, blob in older.items() if blob not in known}

    @property
    def _index(self) -> Path:
        return self.objects.folder / f"index-{digest(self._prefix, 8)}"

    def _git(self, *args: str, input: bytes = b"", timeout: float | None = None) -> bytes:
        return self.objects.run(*args, input=input, index=self._index, work_tree=self._root, timeout=timeout)

    def _take(self, same_rules: bool) -> Snapshot:
        if not (self._rules_read or same_rules):
            self._read_rules()
        # Only a git that was killed can have left this, since we hold the store's lock.
        self._index.with_suffix(".lock").unlink(missing_ok=True)
        changed, deleted, ignored = self._scan()
        if any(path.rpartition("/")[2] == ".gitignore" for path in [*changed, *deleted]):
            self._rules_read = False
        if not (self._rules_read or same_rules):
            dropped = names(self._git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))
            self._remove(set(dropped) - set(self._tracked_anyway))
            changed, deleted, ignored = self._scan() if dropped else (changed, deleted, ignored)
            changed += self._tracked_anyway
            self._rules_read = True
        modes, oversized, unreadable = self._take_in(changed, deleted)
        return Snapshot(self._tree(), self._inside([*ignored, *unreadable]), self._inside(oversized), modes)

    def _read_rules(self) -> None:
        """Inside a repository, its root is the work tree, so that each .gitignore above the workspace counts."""
        here, excludes = self.workspace, []
        if path := os.fsdecode(git("config", "--path", "core.excludesFile", cwd=here).stdout).strip():
            excludes.append(here / path)
        found = git("rev-parse", "--show-toplevel", "--git-path", "info/exclude", cwd=here)
        self._root, self._tracked_anyway = here, []
        if found.returncode == 0:
            root, _, exclude = os.fsdecode(found.stdout).rstrip("\n").rpartition("\n")
            inside = Path(root).resolve() in here.parents
            if Path(root).resolve() == here or (inside and git("check-ignore", "-q", ".", cwd=here).returncode):
                self._root = Path(root).resolve()
                excludes.append(here / exclude)
                forced = git("ls-files", "-z", "--full-name", "--cached", "--ignored", "--exclude-standard", cwd=here)
                self._tracked_anyway = names(forced.stdout)
        self._prefix = "" if self._root == here else f"{here.relative_to(self._root).as_posix()}/"
        rules = b"\n".join(path.read_bytes() for path in excludes if path.is_file()) + _ALWAYS_IGNORED
        if state_home().is_relative_to(here):
            own = (state_home() if state_home() != here else here / "projects").relative_to(self._root).as_posix()
            rules += os.fsencode("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", own) + "/\n")
        write_private(self.objects.folder / "info/exclude", rules)

    def _scan(self) -> tuple[list[str], list[str], list[str]]:
        """What differs from our index: the changed or new, the deleted, and the ignored."""
        entered: set[str] = set()
        while True:
            changed, deleted, ignored = self._status()
            # git stops at a repository within the workspace, unless the index already has a path inside it.
            nested = {path for path in changed if path.endswith("/")} - entered
            if not nested:
                return [path for path in changed if not path.endswith("/")], deleted, ignored
            entered |= nested
            seeds = (f"100644 {_EMPTY_BLOB}\t{folder}.uv-agent-seed" for folder in nested)
            self._git("update-index", "-z", "--index-info", input=listing(seeds))

    def _status(self) -> tuple[list[str], list[str], list[str]]:
        options = ("--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames")
        try:
            output = self._git("status", *options, "--", self._prefix or ".", timeout=_SCAN_SECONDS)
        except subprocess.TimeoutExpired:
            raise self._too_large(f"Listing this folder takes over {_SCAN_SECONDS} s.") from None
        if output.count(b"\0") - output.count(b"\0!! ") > MAX_FILES:
            raise self._too_large(f"This folder has over {MAX_FILES:,} files that are not ignored.")
        changed: list[str] = []
        deleted: list[str] = []
        ignored: list[str] = []
        for letter, is_ignored, path in _STATUS.findall(b"\0" + output):
            (ignored if is_ignored else deleted if letter == b"D" else changed).append(os.fsdecode(path))
        return changed, deleted, ignored

    def _take_in(self, changed: list[str], deleted: list[str]) -> tuple[dict[str, int], list[str], list[str]]:
        """Returns the unusual permissions, and the files that were too large or could not be read."""
        modes_file = self.objects.folder / "modes.json"
        modes: dict[str, int] = json.loads(modes_file.read_bytes()) if modes_file.exists() else {}
        earlier, total = dict(modes), 0
        added, oversized, unreadable = [], [], []
        for path in changed:
            place = os.path.join(self._root, path)
            try:
                info = os.lstat(place)
            except OSError:
                deleted.append(path)
                continue
            if info.st_size > MAX_FILE_BYTES:
                oversized.append(path)
            elif stat.S_ISLNK(info.st_mode) or (stat.S_ISREG(info.st_mode) and os.access(place, os.R_OK)):
                added.append(path)
                total += info.st_size
                name = path.removeprefix(self._prefix)
                modes.pop(name, None)
                if stat.S_ISREG(info.st_mode) and stat.S_IMODE(info.st_mode) not in (0o644, 0o755):
                    modes[name] = info.st_mode
            else:
                unreadable.append(path)
        if total > MAX_BYTES:
            raise self._too_large(f"This folder has over {MAX_BYTES // 10**6} MB of files that are not ignored.")
        self._remove({*deleted, *oversized, *unreadable})
        if added:
            self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", input=listing(added))
        for name in self._inside(deleted):
            modes.pop(name, None)
        if modes != earlier:
            write_private(modes_file, json.dumps(modes).encode())
        return modes, oversized, unreadable

    def _remove(self, paths: set[str]) -> None:
        if paths:
            self._git("update-index", "--force-remove", "-z", "--stdin", input=listing(paths))

    def _tree(self) -> str:
        if self._known[0] is None or self._known[0] != self._index_version():
            tree = self._git("write-tree").decode().strip()
            if self._prefix:
                entry = self._git("ls-tree", tree, self._prefix[:-1]).split()
                tree = (entry[2] if entry else self._git("mktree")).decode().strip()
            self._known = (self._index_version(), tree)
        return self._known[1]

    def _index_version(self) -> bytes | None:
        """An index ends with its own checksum."""
        try:
            with self._index.open("rb") as file:
                file.seek(-20, os.SEEK_END)
                return file.read()
        except OSError:
            return None

    def _inside(self, paths: list[str]) -> list[str]:
        return [path.removeprefix(self._prefix) for path in paths]

    def _too_large(self, why: str) -> UndoOff:
        self.off = UndoOff(why, _SMALLER)
        return self.off


def _state(mode: str, blob: str, exact_mode: int | None) -> FileState | None:
    return FileState(mode=exact_mode or int(mode, 8), blob=blob) if int(mode, 8) else None
