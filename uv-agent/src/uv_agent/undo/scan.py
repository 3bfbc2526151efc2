"""Listing a workspace for a snapshot. No file is read yet, so that a folder past the limits is refused quickly.

`git status` would be twice as fast, but it misses empty folders, most permissions, special files and some names.
"""

from __future__ import annotations

import stat
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from uv_agent.paths import PROTECTED_NAMES, state_home
from uv_agent.undo import bulk
from uv_agent.undo.git import UndoOff
from uv_agent.undo.ignores import IgnoreChecker, IgnoreRules
from uv_agent.undo.open_folder import OpenFolder
from uv_agent.undo.tree import File, Folder, Stamp, stamp_of

MAX_IGNORED_FOLDER_ENTRIES = 500
_OUTLINED_ENTRIES = 200
_OUTLINED_DATA_ENTRIES = 1_000
"""More is looked at in a folder that is merely large, since no command makes that one again."""
_MAX_DEPTH = 100
_SCAN_SECONDS = 15
_SECOND_NS = 10**9
_FINE_CLOCK_NS = 50_000_000
_COARSE_CLOCK_NS = 2 * _SECOND_NS
_NOTHING = Folder(mode=0)
_NO_NAMES: frozenset[str] = frozenset()


class TooLarge(UndoOff):
    """The workspace is past a limit."""

    def __init__(self, why: str) -> None:
        super().__init__(why, "Start uv-agent in a smaller folder, or list the bulk in .gitignore.")


class Unread(NamedTuple):
    """A file whose content is not known yet."""

    path: str
    file: File
    was_held: bool
    """The snapshot before this script holds it, so this one has to, if the change is to be undone."""


@dataclass(frozen=True, slots=True)
class _Place:
    """A folder that is being listed."""

    prefix: str
    last: Folder
    """The same folder in the last snapshot."""
    asks_again: bool
    """The ignore rules may have changed, so what the last snapshot says of them does not count."""


class Scan:
    """One listing of a workspace. It blocks.

    After a script, `follows` is set: each folder is then treated as it was before the script, so that the two compare.
    """

    def __init__(self, rules: IgnoreRules, checker: IgnoreChecker, max_files: int, *, follows: bool) -> None:
        self.unread: list[Unread] = []
        self.ignored_files: list[tuple[str, File]] = []
        self.met_new_rules = False
        self._tracked = rules.tracked
        self._checker = checker
        self._follows = follows
        self._max_files = max_files
        self._files = 0
        self._own_state = ""
        self._began_ns = time.time_ns()
        self._deadline = time.monotonic() + _SCAN_SECONDS

    def run(self, workspace: Path, last: Folder | None, *, asks_again: bool) -> Folder:
        """Return the workspace's tree. Raises UndoOff and OSError."""
        own_state = state_home() / "projects" if state_home() == workspace else state_home()
        if own_state.is_relative_to(workspace):
            self._own_state = own_state.relative_to(workspace).as_posix()
        with OpenFolder.of(workspace) as opened:
            names = [name for name in opened.names() if not _is_placeholder(opened, name)]
            return self._list(opened, names, Folder(stat.S_IFDIR), _Place("", last or _NOTHING, asks_again))

    def _list(self, opened: OpenFolder, names: Collection[str], folder: Folder, place: _Place) -> Folder:
        """Fill `folder` with these entries. Return the last snapshot's folder instead, if it is the same."""
        last = place.last
        if not place.asks_again and self._has_new_rules(opened, names, last):
            self.met_new_rules = True
            place = replace(place, asks_again=True)
        changed = {}
        for name, info in opened.lstat_each(names):
            file = last.files.get(name)
            # Nearly every entry is a file that has not changed.
            if file and file.stamp == stamp_of(info) and file.settled and not place.asks_again:
                self._add_file(folder, place, name, file)
            elif stat.S_ISDIR(info.st_mode):
                self._add_folder(opened, folder, place, name, info.st_mode)
            else:
                changed[name] = stamp_of(info)
        if changed:
            ignored = self._ignored_among(changed, folder, place)
            for name, stamp in changed.items():
                self._add_changed_file(folder, place, name, stamp, ignored=name in ignored)
        self._check_limits()
        return last if _is_same(folder, last) else folder

    def _has_new_rules(self, opened: OpenFolder, names: Collection[str], last: Folder) -> bool:
        earlier = last.files.get(".gitignore")
        if ".gitignore" not in names:
            return earlier is not None
        try:
            return earlier is None or earlier.stamp != stamp_of(opened.lstat(".gitignore"))
        except FileNotFoundError:
            return earlier is not None

    def _check_limits(self) -> None:
        if self._files > self._max_files:
            raise TooLarge(f"This folder has over {self._max_files:,} files that are not ignored.")
        if time.monotonic() > self._deadline:
            raise TooLarge(f"Listing this folder takes over {_SCAN_SECONDS} s.")

    def _add_file(self, folder: Folder, place: _Place, name: str, file: File) -> None:
        folder.files[name] = file
        if file.ignored:
            self.ignored_files.append((place.prefix, file))
        else:
            self._files += 1

    def _ignored_among(self, names: Iterable[str], folder: Folder, place: _Place) -> set[str]:
        """Return those of a folder's files that are ignored. git is asked only where that is not known."""
        ignored = set()
        unknown = []
        for name in names:
            earlier = place.last.files.get(name)
            if name in self._tracked.get(place.prefix, _NO_NAMES):
                continue
            if earlier and not place.asks_again:
                if earlier.ignored:
                    ignored.add(name)
            elif folder.ignored:
                ignored.add(name)
            else:
                unknown.append(place.prefix + name)
        return ignored | {path.removeprefix(place.prefix) for path in self._checker.ignored_among(unknown)}

    def _add_changed_file(self, folder: Folder, place: _Place, name: str, stamp: Stamp, *, ignored: bool) -> None:
        """Add a file that has changed, or of which the last snapshot cannot be trusted."""
        path = place.prefix + name
        earlier = place.last.files.get(name)
        if ignored and bulk.is_cache(name) and not (self._follows and earlier):
            return
        file = File(stamp, ignored, self._is_settled(stamp))
        if earlier and earlier.blob and earlier.settled and (earlier.stamp, earlier.ignored) == (stamp, ignored):
            file = earlier
        elif stat.S_ISREG(file.mode) or stat.S_ISLNK(file.mode):
            self.unread.append(Unread(path, file, was_held=bool(self._follows and earlier and earlier.blob)))
        else:
            file.left_out = "special"
        self._add_file(folder, place, name, file)

    def _is_settled(self, stamp: Stamp) -> bool:
        """Say whether the file system's clock has ticked since a file changed. Some keep only whole seconds."""
        changed_ns = stamp[3]
        tick_ns = _FINE_CLOCK_NS if changed_ns % _SECOND_NS else _COARSE_CLOCK_NS
        return changed_ns + tick_ns < self._began_ns

    def _add_folder(self, opened: OpenFolder, parent: Folder, place: _Place, name: str, mode: int) -> None:
        path = place.prefix + name
        if path == self._own_state:
            return
        last = place.last.folders.get(name, _NOTHING)
        folder = Folder(mode)
        if name == ".git":
            folder.left_out = "repository"
            folder.outline = bulk.outline_repository(f"{opened.path}/{name}") if place.prefix else "present"
            parent.folders[name] = last if _is_same(folder, last) else folder
            return
        self._apply_rules(folder, parent, path, last, place.asks_again)
        if folder.bulk and bulk.is_cache(name) and f"{path}/" not in self._tracked:
            return
        try:
            with opened.enter(name) as child:
                inner = _Place(f"{path}/", last, place.asks_again)
                parent.folders[name] = self._list(
                    child, self._names_to_list(child, folder, parent, inner), folder, inner
                )
        except (FileNotFoundError, NotADirectoryError):
            pass  # A running process has just removed it.
        except OSError:
            parent.folders[name] = Folder(mode, folder.ignored, folder.bulk, "unreadable", outline=f"{mode:o}")

    def _apply_rules(self, folder: Folder, parent: Folder, path: str, last: Folder, asks_again: bool) -> None:
        if last is not _NOTHING and (self._follows or not asks_again):
            folder.ignored = last.ignored
            folder.bulk = last.bulk
        else:
            folder.ignored = parent.ignored or self._checker.ignores(path)
            folder.bulk = folder.ignored or self._checker.ignores_contents(path)

    def _names_to_list(self, opened: OpenFolder, folder: Folder, parent: Folder, place: _Place) -> Collection[str]:
        """Decide whether a folder is left out, and return the names to list in it.

        A folder that is left out still has what the repository tracks, and what was held before the script.
        """
        if parent.left_out:
            folder.left_out = parent.left_out
        elif place.prefix.count("/") > _MAX_DEPTH:
            folder.left_out = "too_many"
            folder.outline = bulk.outline_folder(opened.path, _OUTLINED_ENTRIES, lambda name: False).digest
            return ()
        elif folder.bulk:
            self._outline_if_bulky(opened.path, folder, place, is_counted=parent.bulk)
        if not folder.left_out:
            return opened.names()
        names = self._tracked.get(place.prefix, _NO_NAMES)
        if self._follows:
            return {*names, *place.last.files, *place.last.folders}
        return names

    def _outline_if_bulky(self, path: str, folder: Folder, place: _Place, *, is_counted: bool) -> None:
        """Leave out an ignored folder that is for dependencies or a build, or that is large."""

        def is_tracked(file: str) -> bool:
            prefix, slash, name = f"{place.prefix}{file}".rpartition("/")
            return name in self._tracked.get(prefix + slash, _NO_NAMES)

        was = place.last.left_out if self._follows else None
        if was == "dependencies" or (was != "too_many" and bulk.holds_dependencies_or_a_build(path)):
            folder.left_out = "dependencies"
            folder.outline = bulk.outline_folder(path, _OUTLINED_ENTRIES, is_tracked).digest
        elif not is_counted:
            outline = bulk.outline_folder(path, _OUTLINED_DATA_ENTRIES, is_tracked, folder_times=True)
            if was == "too_many" or outline.entries > MAX_IGNORED_FOLDER_ENTRIES:
                folder.left_out = "too_many"
                folder.outline = outline.digest


def _is_placeholder(workspace: OpenFolder, name: str) -> bool:
    """Say whether this is the sandbox's stand-in for a missing folder. One holds at most a .gitignore."""
    if name not in PROTECTED_NAMES:
        return False
    try:
        with workspace.enter(name) as folder:
            return set(folder.names()) <= {".gitignore"}
    except OSError:
        return False


def _is_same(one: Folder, other: Folder) -> bool:
    """Compare two folders whose unchanged entries are the very same objects."""
    facts = (one.mode, one.ignored, one.bulk, one.left_out, one.outline, one.files, one.folders)
    return facts == (other.mode, other.ignored, other.bulk, other.left_out, other.outline, other.files, other.folders)
