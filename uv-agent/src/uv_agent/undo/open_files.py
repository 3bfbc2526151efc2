"""Which files a running program is writing, such as a server's log or its database."""

from __future__ import annotations

import contextlib
import os
import re
import stat
from collections.abc import Collection
from pathlib import Path

_SQLITE_ENDING = re.compile(r"-(?:wal|shm|journal)\Z")
_LOG = re.compile(r"\.(?:log|out|err)\Z|(?:\A|/)logs?/")


def open_for_writing(workspace: Path, paths: Collection[str]) -> set[str]:
    """Return those of `paths` that a process has open for writing. Only Linux tells; elsewhere there are none."""
    if not paths or not os.path.isdir("/proc/self/fd"):
        return set()
    by_full_path = {str(workspace / path): path for path in paths}
    found = set()
    for process in filter(str.isdecimal, os.listdir("/proc")):
        for link in _descriptors(process):
            with contextlib.suppress(OSError):
                target = os.readlink(link)
                if target in by_full_path and os.lstat(link).st_mode & stat.S_IWUSR:
                    found.add(by_full_path[target])
    return found


def is_log(path: str) -> bool:
    return _LOG.search(path) is not None


def database_of(path: str) -> str:
    """Return the database to which a SQLite side file belongs, or else the path itself."""
    return _SQLITE_ENDING.sub("", path)


def _descriptors(process: str) -> list[str]:
    try:
        return [f"/proc/{process}/fd/{number}" for number in os.listdir(f"/proc/{process}/fd")]
    except OSError:
        return []
