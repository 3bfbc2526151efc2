"""Reading and writing the files that an undo is about. No link is ever followed."""

from __future__ import annotations

import contextlib
import hashlib
import os
import stat
from pathlib import Path

from uv_agent.paths import write_private
from uv_agent.threads.records import FileState


def read_state(workspace: Path, path: str) -> FileState | None:
    """None if no file is there. Raises OSError."""
    try:
        place = _place(workspace, path)
        mode = place.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not (stat.S_ISLNK(mode) or stat.S_ISREG(mode)):
        return None
    content = read_content(workspace, path)
    blob = hashlib.sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    blob.update(content)
    return FileState(mode=stat.S_IFLNK if stat.S_ISLNK(mode) else mode, blob=blob.hexdigest())


def read_content(workspace: Path, path: str) -> bytes:
    place = _place(workspace, path)
    return os.fsencode(os.readlink(place)) if place.is_symlink() else place.read_bytes()


def is_same(one: FileState | None, other: FileState | None) -> bool:
    """As git compares: by content, kind, and whether it is executable."""
    if one is None or other is None:
        return one is other
    return one.blob == other.blob and not (one.mode ^ other.mode) & (stat.S_IFLNK | stat.S_IXUSR)


def remove(workspace: Path, path: str) -> None:
    """Folders that this leaves empty go too."""
    _place(workspace, path).unlink()
    with contextlib.suppress(OSError):
        for folder in Path(path).parents[:-1]:
            (workspace / folder).rmdir()


def write(workspace: Path, path: str, content: bytes, mode: int) -> None:
    place = _place(workspace, path)
    place.parent.mkdir(parents=True, exist_ok=True)
    if place.is_dir() and not place.is_symlink():
        place.rmdir()
    if stat.S_ISLNK(mode):
        place.unlink(missing_ok=True)
        place.symlink_to(os.fsdecode(content))
    else:
        write_private(place, content)
        place.chmod(stat.S_IMODE(mode))


def _place(workspace: Path, path: str) -> Path:
    place = workspace / path
    if not place.is_relative_to(workspace) or os.path.realpath(place.parent) != str(place.parent):
        raise NotADirectoryError(20, "A link stands where its folder was")
    return place
