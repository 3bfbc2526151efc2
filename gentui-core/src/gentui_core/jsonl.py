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
        self._line = b""
        self._rest = b""
        """What the disk has refused of `_line`."""
        if self._file.seek(0, os.SEEK_END):
            self._file.seek(-1, os.SEEK_END)
            self._torn = self._file.read(1) != b"\n"

    def fileno(self) -> int:
        return self._file.fileno()

    def write(self, record: Any) -> None:
        """A record that is written again after a failure is carried on from where the disk stopped."""
        # Inside a JSON string, the backslash form of a lone surrogate is its proper escape.
        line = _JSON.encode(record).encode("utf-8", "backslashreplace") + b"\n"
        if not self._rest or line != self._line:
            self._line = line
            self._rest = b"\n" + line if self._torn else line
        while self._rest:
            written = self._file.write(self._rest)
            self._torn = not self._rest[:written].endswith(b"\n")
            self._rest = self._rest[written:]

    def close(self) -> None:
        self._file.close()


def read_jsonl(path: Path, damaged: Callable[[int], None] = lambda number: None) -> Iterator[dict[str, Any]]:
    """Yield each object in the file. The number of any line that is not one goes to `damaged`.

    A line that was cut short and then written again whole has lost nothing, and is passed over.
    """
    unreadable: dict[int, str] = {}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            record = _object_in(line)
            if record is None:
                # The cut may have fallen inside a character.
                unreadable[number] = line.rstrip("\n\ufffd")
                continue
            for earlier, start in unreadable.items():
                if not (start and line.startswith(start)):
                    damaged(earlier)
            unreadable.clear()
            yield record
    for number in unreadable:
        damaged(number)


def _object_in(line: str) -> dict[str, Any] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
