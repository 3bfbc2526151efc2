"""Reading and writing the files that an undo is about. No link is ever followed. Each function raises OSError."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from uv_agent.paths import PROTECTED_NAMES, new_id
from uv_agent.threads.change_records import FileState
from uv_agent.undo.git import object_header, object_id
from uv_agent.undo.open_folder import OpenFolder, folder_of

_BITS_THAT_GIT_KEEPS = stat.S_IFLNK | stat.S_IXUSR
_MAX_EMPTY_DEPTH = 100


def read_mode(workspace: Path, path: str) -> int | None:
    """Return the mode of whatever is at a path, or None if nothing is."""
    try:
        with folder_of(workspace, path) as (folder, name):
            return folder.lstat(name).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_state(workspace: Path, path: str) -> FileState | None:
    """Return a file's mode and blob id as they are now, or None if no file or link is there."""
    mode = read_mode(workspace, path)
    if mode is None or not (stat.S_ISLNK(mode) or stat.S_ISREG(mode)):
        return None
    if stat.S_ISLNK(mode):
        return FileState(mode=stat.S_IFLNK, blob=object_id(read_content(workspace, path)))
    with folder_of(workspace, path) as (folder, name), folder.reading(name) as file:
        sha1 = hashlib.sha1(object_header(os.fstat(file.fileno()).st_size), usedforsecurity=False)
        while block := file.read(2**20):
            sha1.update(block)
    return FileState(mode=mode, blob=sha1.hexdigest())


def read_folder_state(workspace: Path, path: str) -> FileState | None:
    """Return a folder's mode as it is now, or None if no folder is there."""
    mode = read_mode(workspace, path)
    return FileState(mode=mode, blob="") if mode is not None and stat.S_ISDIR(mode) else None


def read_content(workspace: Path, path: str) -> bytes:
    """Return a file's bytes, or a link's target."""
    with folder_of(workspace, path) as (folder, name):
        return folder.content(name, folder.lstat(name).st_mode)


def is_same(one: FileState | None, other: FileState | None) -> bool:
    """Compare two states as git does: by content, kind, and whether it is executable."""
    if one is None or other is None:
        return one is other
    return one.blob == other.blob and (one.mode & _BITS_THAT_GIT_KEEPS) == (other.mode & _BITS_THAT_GIT_KEEPS)


def remove(workspace: Path, path: str) -> None:
    with folder_of(workspace, path) as (folder, name):
        os.unlink(folder.at(name), dir_fd=folder.fd)


def write(workspace: Path, path: str, content: bytes, mode: int) -> None:
    """Write a file or a link in one step, and make its folders. A folder with no files gives way."""
    with folder_of(workspace, path, create=True) as (folder, name):
        _make_way(folder, name)
        staged = folder.at(f".{new_id('tmp')}")
        try:
            if stat.S_ISLNK(mode):
                os.symlink(os.fsdecode(content), staged, dir_fd=folder.fd)
            else:
                _write_new_file(folder, staged, content, stat.S_IMODE(mode))
            os.replace(staged, folder.at(name), src_dir_fd=folder.fd, dst_dir_fd=folder.fd)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(staged, dir_fd=folder.fd)


def make_folder(workspace: Path, path: str) -> None:
    """Make a folder for its owner alone. It gets its own permissions once it has been filled."""
    with folder_of(workspace, path, create=True) as (folder, name):
        os.mkdir(folder.at(name), 0o700, dir_fd=folder.fd)


def set_folder_mode(workspace: Path, path: str, mode: int) -> None:
    with folder_of(workspace, path) as (folder, name):
        if sys.platform == "win32":
            return
        try:
            with folder.enter(name) as inner:
                assert inner.fd is not None
                os.fchmod(inner.fd, stat.S_IMODE(mode))
        except PermissionError as refusal:  # A folder that may not be read cannot be opened.
            try:
                os.chmod(name, stat.S_IMODE(mode), dir_fd=folder.fd, follow_symlinks=False)
            except (NotImplementedError, ValueError):
                raise refusal from None


def remove_folder(workspace: Path, path: str) -> None:
    """Remove a folder that has no files. One that a running sandbox may be guarding is only checked."""
    with folder_of(workspace, path) as (folder, name):
        _require_no_files(folder, name)
        if path not in PROTECTED_NAMES:
            _remove_without_files(folder, name)


def remove_emptied_folders(workspace: Path, path: str) -> None:
    """Remove the folders above a deleted file, for as far as they are empty."""
    with contextlib.suppress(OSError):
        for parent in map(str, PurePosixPath(path).parents[:-1]):
            if parent not in PROTECTED_NAMES:
                with folder_of(workspace, parent) as (folder, name):
                    os.rmdir(folder.at(name), dir_fd=folder.fd)


def _write_new_file(folder: OpenFolder, name: str, content: bytes, permissions: int) -> None:
    with open(name, "xb", opener=lambda name, flags: os.open(name, flags, 0o600, dir_fd=folder.fd)) as file:
        file.write(content)
        file.flush()
        os.chmod(name if sys.platform == "win32" else file.fileno(), permissions)


def _make_way(folder: OpenFolder, name: str) -> None:
    try:
        mode = folder.lstat(name).st_mode
    except FileNotFoundError:
        return
    if stat.S_ISDIR(mode):
        _require_no_files(folder, name)
        _remove_without_files(folder, name)
    elif not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
        raise OSError(errno.EEXIST, "A pipe, socket or device stands in its place")


def _require_no_files(parent: OpenFolder, name: str) -> None:
    """Check all of a folder before any of it is removed. A repository, for one, needs its empty folders."""
    if not all(is_folder or _is_bytecode(folder, entry) for folder, entry, is_folder in _bottom_up(parent, name)):
        raise OSError(errno.ENOTEMPTY, "A folder with other files stands there")


def _remove_without_files(parent: OpenFolder, name: str) -> None:
    for folder, entry, is_folder in _bottom_up(parent, name):
        if is_folder:
            os.rmdir(folder.at(entry), dir_fd=folder.fd)
        elif _is_bytecode(folder, entry):
            os.unlink(folder.at(entry), dir_fd=folder.fd)


def _is_bytecode(folder: OpenFolder, name: str) -> bool:
    """Say whether a file is one that Python leaves in each package that it imports."""
    return folder.path.endswith("/__pycache__") and name.endswith(".pyc")


def _bottom_up(parent: OpenFolder, name: str, depth: int = 0) -> Iterator[tuple[OpenFolder, str, bool]]:
    """Yield each entry with its folder, and whether it is a folder itself. A folder comes after its entries."""
    is_folder = stat.S_ISDIR(parent.lstat(name).st_mode)
    if is_folder and depth < _MAX_EMPTY_DEPTH:
        with parent.enter(name) as folder:
            for entry in folder.names():
                yield from _bottom_up(folder, entry, depth + 1)
    yield parent, name, is_folder
