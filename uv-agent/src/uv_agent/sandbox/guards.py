"""Noticing that a guarded path has been replaced from outside, which frees it in each sandbox that is running."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path


class Guards:
    """Holds each path open, so that no new file can get its inode and pass for it."""

    def __init__(self, paths: Sequence[Path] = ()) -> None:
        self._handles: dict[Path, int] = {}
        for path in paths:
            with contextlib.suppress(FileNotFoundError):
                self._handles[path] = os.open(path, os.O_PATH | os.O_NOFOLLOW)

    def replaced(self) -> Path | None:
        """Return a path that is no longer what it was, if there is one."""
        for path, handle in self._handles.items():
            try:
                if not os.path.samestat(os.fstat(handle), os.lstat(path)):
                    return path
            except OSError:
                return path
        return None

    def close(self) -> None:
        for handle in self._handles.values():
            os.close(handle)
        self._handles = {}
