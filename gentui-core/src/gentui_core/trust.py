"""Which folders the user allows to run code or to receive credentials."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

from gentui_core.errors import UsageError
from gentui_core.jsonl import JsonlWriter, read_jsonl

VERSION = 1


class TrustStore:
    """A file with one line for each decision. The last line about a folder holds, and not for its subfolders."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def decision(self, folder: Path) -> bool | None:
        """Return True or False if the user has said so, and None if they have not been asked."""
        name = str(folder.resolve())
        try:
            lines = [line for line in read_jsonl(self.path) if line.get("version") == VERSION]
        except OSError:
            return None
        for line in reversed(lines):
            if line.get("folder") == name:
                return line.get("trusted") is True
        return None

    def remember(self, folder: Path, trusted: bool = True) -> None:
        try:
            with closing(JsonlWriter(self.path)) as writer:
                writer.write({"version": VERSION, "folder": str(folder.resolve()), "trusted": trusted})
        except OSError as error:
            raise UsageError(f"Cannot write {self.path}", str(error), "Make it writable, or pass --trust.") from None
