"""The host's private temp folder. It holds the scripts' temp folder, and the sockets for their calls."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import weakref
from pathlib import Path

from gentui_core.locks import try_lock

_PREFIX = "uv-agent-"
_LOCK = "in-use"


class TempFolder:
    """It is removed by `remove`, or when Python ends. After a crash, the next one that is made removes it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
        self.for_scripts = self.path / "tmp"
        self.for_scripts.mkdir()
        # The lock gets its name only once it is held, or another process could take this folder for an abandoned one.
        lock, staged = tempfile.mkstemp(dir=self.path)
        try_lock(lock)
        os.rename(staged, self.path / _LOCK)
        self.remove = weakref.finalize(self, _remove, self.path, lock)


def remove_abandoned() -> None:
    """Remove this user's temp folders whose host has been killed. It blocks."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            if folder.is_symlink() or folder.stat().st_uid != os.geteuid():
                continue
            lock = os.open(folder / _LOCK, os.O_RDWR | os.O_NOFOLLOW)
            if try_lock(lock):
                _remove(folder, lock)
            else:
                os.close(lock)


def _remove(folder: Path, lock: int) -> None:
    # Some tools, such as Go, leave read-only folders. Descriptors keep a link from leading the change elsewhere.
    with contextlib.suppress(OSError):
        for _, _, _, handle in os.fwalk(folder):
            os.fchmod(handle, 0o700)
    shutil.rmtree(folder, ignore_errors=True)
    os.close(lock)
