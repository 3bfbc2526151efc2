"""A file's bytes and mode, read together and written in one step."""

from __future__ import annotations

import os
import stat
from dataclasses import dataclass
from pathlib import Path

_READ_BITS = 0o444
_EXECUTE_BITS = 0o111


@dataclass(frozen=True)
class Content:
    data: bytes
    mode: int | None
    """None for a new file, which takes its mode from the umask."""
    executable: bool | None = None
    """None if the patch does not say."""


def read_content(path: Path) -> Content | None:
    if not path.exists():
        return None
    return Content(path.read_bytes(), stat.S_IMODE(path.stat().st_mode))


def spare_name(path: Path) -> Path:
    return path.with_name(f".patch-{os.urandom(6).hex()}")


def write_content(path: Path, content: Content) -> None:
    """Swap the file in one step, so that a script killed here leaves no half-written source."""
    real = path.resolve()
    staged = spare_name(real)
    try:
        if content.mode is None:
            staged.touch(0o666)
            mode = stat.S_IMODE(staged.stat().st_mode)
        else:
            staged.touch(0o600)
            mode = content.mode
        staged.write_bytes(content.data)
        staged.chmod(_with_executable(mode, content.executable))
        staged.replace(real)
    finally:
        staged.unlink(missing_ok=True)


def _with_executable(mode: int, executable: bool | None) -> int:
    """Set or clear a mode's execute bits. Whoever may read an executable file may run it."""
    if executable is None:
        return mode
    if executable:
        return mode | ((mode & _READ_BITS) >> 2)
    return mode & ~_EXECUTE_BITS
