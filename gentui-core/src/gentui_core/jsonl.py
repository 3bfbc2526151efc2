"""Append-only JSON Lines files that only their owner can read, and that survive a crash in mid-write."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def private_folder(path: Path) -> Path:
    """Create `path` and any missing parents for the owner alone."""
    for folder in reversed([path, *path.parents]):
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)
    return path


class JsonlWriter:
    """Writes each line straight to the operating system, so that `kill -9` loses nothing. Raises OSError."""

    def __init__(self, path: Path) -> None:
        private_folder(path.parent)
        self.path = path
        self._file = open(path, "ab+", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        self._torn = False
        if self._file.seek(0, os.SEEK_END):
            self._file.seek(-1, os.SEEK_END)
            self._torn = self._file.read(1) != b"\n"

    def fileno(self) -> int:
        return self._file.fileno()

    def write(self, record: Any) -> None:
        # Inside a JSON string, the backslash form of a lone surrogate is its proper escape.
        line = _JSON.encode(record).encode("utf-8", "backslashreplace")
        data = (b"\n" if self._torn else b"") + line + b"\n"
        self._torn = True
        while data:
            data = data[self._file.write(data) :]
        self._torn = False

    def close(self) -> None:
        self._file.close()


def read_jsonl(path: Path, damaged: Callable[[int], None] = lambda number: None) -> Iterator[dict[str, Any]]:
    """Yield each object in the file. The number of any line that is not one goes to `damaged`."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict):
                yield record
            else:
                damaged(number)
