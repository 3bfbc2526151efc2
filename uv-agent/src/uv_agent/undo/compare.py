"""How two snapshots differ: what can be put back, and what cannot."""

from __future__ import annotations

import stat
from dataclasses import dataclass, field

from uv_agent.threads.change_records import FileChange, FileState, Gap
from uv_agent.undo.tree import File, Folder

_NOTHING = Folder(mode=0)


@dataclass
class Difference:
    files: list[FileChange] = field(default_factory=list)
    folders: list[FileChange] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    grown: set[str] = field(default_factory=set)
    """The ignored files that have become longer."""


def compare(before: Folder, after: Folder) -> Difference:
    difference = Difference()
    _compare_entries(difference, "", before, after)
    difference.files.sort(key=lambda change: change.path)
    return difference


def _compare_entries(difference: Difference, prefix: str, before: Folder, after: Folder) -> None:
    """Compare two folders' entries. What a folder that was left out does not list may have been there, or not."""
    files = before.files.keys() | after.files.keys()
    folders = before.folders.keys() | after.folders.keys()
    if before.left_out and not after.left_out:
        files = set(before.files)
        folders = set(before.folders)
    for name in sorted(files):
        if before.files.get(name) is not after.files.get(name):
            _compare_files(difference, prefix + name, before.files.get(name), after.files.get(name))
    for name in sorted(folders):
        if before.folders.get(name) is not after.folders.get(name):
            _compare_folders(difference, prefix + name, before.folders.get(name), after.folders.get(name))


def _compare_folders(difference: Difference, path: str, before: Folder | None, after: Folder | None) -> None:
    old = before or _NOTHING
    new = after or _NOTHING
    kind = old.left_out or new.left_out
    if kind and (old.outline or new.outline) and (old.outline, old.mode) != (new.outline, new.mode):
        difference.gaps.append(Gap(kind=kind, path=f"{path}/", old=_folder_mark(before), new=_folder_mark(after)))
    # An empty stand-in for a .venv would do harm, so a folder that is left out is never made or removed.
    is_made_or_removed = before is None or after is None
    left_out_whole = bool(kind and (old.outline or new.outline))
    if old.mode != new.mode and not (left_out_whole and is_made_or_removed):
        difference.folders.append(FileChange(path=path, old=_folder_state(before), new=_folder_state(after)))
    if "unreadable" not in (old.left_out, new.left_out):
        _compare_entries(difference, f"{path}/", old, new)


def _compare_files(difference: Difference, path: str, before: File | None, after: File | None) -> None:
    sides = [file for file in (before, after) if file]
    private = any(file.ignored for file in sides)
    if before and after and private and after.size > before.size:
        difference.grown.add(path)
    reasons = [file.left_out for file in sides if file.left_out]
    if reasons:
        old_mark = _file_mark(before)
        new_mark = _file_mark(after)
        if old_mark != new_mark:
            difference.gaps.append(Gap(kind=reasons[0], path=path, old=old_mark, new=new_mark))
        return
    old = _file_state(before)
    new = _file_state(after)
    if old != new:
        difference.files.append(FileChange(path=path, old=old, new=new, private=private))


def _file_state(file: File | None) -> FileState | None:
    if file is None:
        return None
    if stat.S_ISLNK(file.mode):
        return FileState(mode=stat.S_IFLNK, blob=file.blob)
    return FileState(mode=file.mode, blob=file.blob)


def _folder_state(folder: Folder | None) -> FileState | None:
    return FileState(mode=folder.mode, blob="") if folder else None


def _file_mark(file: File | None) -> str | None:
    """Describe a file whose content is not known. A pipe's or a socket's time changes with mere use."""
    if file is None:
        return None
    if file.left_out == "special":
        return f"{file.mode:o}"
    return f"{file.mode:o} {file.size} {file.modified_ns}"


def _folder_mark(folder: Folder | None) -> str | None:
    return f"{folder.mode:o} {folder.outline}" if folder else None
