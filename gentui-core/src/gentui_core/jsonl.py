"""Append-only JSON Lines files that only their owner can read, and that survive a crash in mid-write."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_FIRST_BLOCK_BYTES = 2048
_BLOCK_BYTES = 256 * 1024
_READ_AHEAD_BYTES = 16 * 1024


def private_folder(path: Path) -> Path:
    """Create `path` and any missing parents for the owner alone."""
    for folder in reversed([path, *path.parents]):
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)
    return path


def _open_private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


class JsonlWriter:
    """Appends records to a file. Raises OSError.

    Each line goes straight to the operating system, so that `kill -9` loses nothing.
    """

    def __init__(self, path: Path) -> None:
        private_folder(path.parent)
        self.path = path
        self._file = open(path, "ab+", buffering=0, opener=_open_private)  # noqa: SIM115
        self._ends_in_mid_line = False
        self._line = b""
        self._unwritten = b""
        """What the disk has refused of `_line`."""
        size = self._file.seek(0, os.SEEK_END)
        if size:
            self._file.seek(-1, os.SEEK_END)
            self._ends_in_mid_line = self._file.read(1) != b"\n"

    def fileno(self) -> int:
        return self._file.fileno()

    def write(self, record: Any) -> None:
        """Append one record. If it is written again after a failure, it carries on from where the disk stopped."""
        # Inside a JSON string, the backslash form of a lone surrogate is its proper escape.
        line = _JSON.encode(record).encode("utf-8", "backslashreplace") + b"\n"
        is_retry = bool(self._unwritten) and line == self._line
        if not is_retry:
            self._line = line
            self._unwritten = b"\n" + line if self._ends_in_mid_line else line
        while self._unwritten:
            written = self._file.write(self._unwritten)
            self._ends_in_mid_line = not self._unwritten[:written].endswith(b"\n")
            self._unwritten = self._unwritten[written:]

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
                written_again = bool(start) and line.startswith(start)
                if not written_again:
                    damaged(earlier)
            unreadable.clear()
            yield record
    for number in unreadable:
        damaged(number)


def read_ahead(paths: Iterable[Path]) -> None:
    """Have Linux fetch the start of each file. The disk then works on all at once, and not on one after another."""
    if sys.platform == "linux":
        for path in paths:
            with suppress(OSError), open(path, "rb", buffering=0) as file:
                os.posix_fadvise(file.fileno(), 0, _READ_AHEAD_BYTES, os.POSIX_FADV_WILLNEED)


def lines_with(word: bytes, file: BinaryIO) -> Iterator[bytes]:
    """Yield the lines that hold `word`. Searching whole blocks is several times as fast as taking each line."""
    size = _FIRST_BLOCK_BYTES
    while block := file.read(size) + file.readline():
        size = _BLOCK_BYTES
        end = 0
        while (found := block.find(word, end)) >= 0:
            start = block.rfind(b"\n", 0, found) + 1
            end = block.find(b"\n", found) + 1 or len(block)
            yield block[start:end]


def _object_in(line: str) -> dict[str, Any] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
