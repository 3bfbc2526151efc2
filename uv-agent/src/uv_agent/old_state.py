"""Finding and deleting a project's old logs."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path

from uv_agent.disk_use import LOG_FOLDERS, bytes_on_disk
from uv_agent.paths import newest_first

_DAY_SECONDS = 24 * 60 * 60


@dataclass
class OldState:
    project: Path
    logs: dict[Path, int]

    @property
    def size(self) -> int:
        return sum(self.logs.values())

    def delete(self) -> int:
        for path in self.logs:
            path.unlink(missing_ok=True)
        return self.size


def find_old_state(project: Path, days: int) -> OldState:
    cutoff = time.time() - days * _DAY_SECONDS
    logs = {}
    for name in LOG_FOLDERS:
        for path, changed in newest_first(project / name, "run_*"):
            if changed < cutoff:
                logs[path] = bytes_on_disk(path.lstat())
    return OldState(project, logs)
