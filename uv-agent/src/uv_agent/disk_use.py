"""How much room a project's snapshots and logs take."""

from __future__ import annotations

import contextlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

LOG_FOLDERS = ("runs", "outputs")
_BLOCK_BYTES = 512


@dataclass(frozen=True)
class DiskUse:
    """Sizes in bytes."""

    snapshots: int
    logs: int
    """Run logs and cut output."""


def disk_use(project: Path) -> DiskUse:
    """Measure the state folder of one workspace. It blocks."""
    logs = sum(folder_bytes(project / name) for name in LOG_FOLDERS)
    return DiskUse(snapshots=folder_bytes(project / "snapshots"), logs=logs)


def folder_bytes(folder: Path) -> int:
    """Add up the files below a folder. Another process may be deleting some of them."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                total += bytes_on_disk(os.lstat(os.path.join(parent, name)))
    return total


def bytes_on_disk(info: os.stat_result) -> int:
    """Return what deleting a file would free. Most of ours are far smaller than the block that each takes."""
    if sys.platform == "win32":
        return info.st_size
    return info.st_blocks * _BLOCK_BYTES
