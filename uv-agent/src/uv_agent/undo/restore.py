"""Reading and writing the files that an undo is about. No link is ever followed."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import stat
from pathlib import Path

from uv_agent.paths import write_private
from uv_agent.threads.records import FileState

_COMPARED_BITS = stat.S_IFLNK | stat.S_IXUSR


def read_state(workspace: Path, path: str) -> FileState | None:
    """Return a file's mode and blob id as they are now, or None if no file is there. Raises OSError."""
    try:
        place = _locate(workspace, path)
        mode = place.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not (stat.S_ISLNK(mode) or stat.S_ISREG(mode)):
        return None
    if stat.S_ISLNK(mode):
        mode = stat.S_IFLNK  # Git keeps no permissions for a link.
    return FileState(mode=mode, blob=_blob_id(read_content(workspace, path)))


def read_content(workspace: Path, path: str) -> bytes:
    """Return a file's bytes, or a link's target."""
    place = _locate(workspace, path)
    return os.fsencode(os.readlink(place)) if place.is_symlink() else place.read_bytes()


def is_same(one: FileState | None, other: FileState | None) -> bool:
    """Compare two states as git does: by content, kind, and whether it is executable."""
    if one is None or other is None:
        return one is other
    return one.blob == other.blob and (one.mode & _COMPARED_BITS) == (other.mode & _COMPARED_BITS)


def remove(workspace: Path, path: str) -> None:
    """Delete a file, and the folders that this leaves empty."""
    _locate(workspace, path).unlink()
    with contextlib.suppress(OSError):
        for folder in Path(path).parents[:-1]:
            (workspace / folder).rmdir()


def write(workspace: Path, path: str, content: bytes, mode: int) -> None:
    """Write a file or a link, and make its folders. An empty folder in its place gives way."""
    place = _locate(workspace, path)
    place.parent.mkdir(parents=True, exist_ok=True)
    if place.is_dir() and not place.is_symlink():
        place.rmdir()
    if stat.S_ISLNK(mode):
        place.unlink(missing_ok=True)
        place.symlink_to(os.fsdecode(content))
    else:
        write_private(place, content)
        place.chmod(stat.S_IMODE(mode))


def _blob_id(content: bytes) -> str:
    """Return the id that git gives to this content."""
    sha1 = hashlib.sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    sha1.update(content)
    return sha1.hexdigest()


def _locate(workspace: Path, path: str) -> Path:
    """Return a file's full path. Raises NotADirectoryError if it leads out of the workspace, or through a link."""
    place = workspace / path
    if not place.is_relative_to(workspace) or os.path.realpath(place.parent) != str(place.parent):
        raise NotADirectoryError(errno.ENOTDIR, "A link stands where its folder was")
    return place
