"""Folders that stand in for the protected ones that a workspace lacks. Only what exists can be made read-only."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from uv_agent.paths import ignore_in_git

# The sticky bit marks one, so that it is known for ours even after a crash. It means nothing on a private folder.
_MODE = stat.S_ISVTX | 0o700


@contextlib.contextmanager
def placeholder(path: Path) -> Iterator[None]:
    """Have something at `path` for the length of the block.

    Removing a folder frees it in every sandbox, so its users hold a shared lock, and the last one removes it.
    """
    handle = _hold(path)
    try:
        yield
    finally:
        if handle is not None:
            _release(path, handle)


def _hold(path: Path) -> int | None:
    """Make and lock a placeholder. Returns None if the user has something there, or the folder cannot be written."""
    import fcntl

    while True:
        try:
            with contextlib.suppress(FileExistsError):
                path.mkdir(_MODE)
        except OSError:  # Then a script cannot make it either.
            return None
        with contextlib.suppress(FileNotFoundError):  # Its last user may be removing it.
            found = path.lstat()
            if not stat.S_ISDIR(found.st_mode) or found.st_mode & (_MODE | 0o077) != _MODE:
                return None
            handle = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
            fcntl.flock(handle, fcntl.LOCK_SH)
            if os.fstat(handle).st_nlink:
                if path.name != ".git" and not os.listdir(handle):
                    ignore_in_git(path)  # Or `git clean` would remove it.
                return handle
            os.close(handle)


def _release(path: Path, handle: int) -> None:
    import fcntl

    with contextlib.suppress(OSError):  # Another process uses it, or the user has put something in it.
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.listdir(handle) == [".gitignore"]:
            os.unlink(".gitignore", dir_fd=handle)
        if os.fstat(handle).st_nlink:  # Otherwise what is at `path` now is someone else's.
            path.rmdir()
    os.close(handle)
