"""Facts that outlive a conversation, in SQLite's full-text index."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gentui_core import UsageError

VERSION = 1


class Memory:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "memory.sqlite3"
        fix = "Set GENTUI_MEMORY_DIR to another folder, or GENTUI_MEMORY to false."
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with self._open() as database:
                if database.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                    raise UsageError(f"{self._file} was written by a newer version", fix=fix)
                database.execute("CREATE VIRTUAL TABLE IF NOT EXISTS facts USING fts5(text, tokenize=porter)")
                database.execute(f"PRAGMA user_version = {VERSION}")
        except (OSError, sqlite3.Error) as error:
            raise UsageError(f"Cannot open {self._file}", str(error), fix) from None

    def add(self, fact: str) -> None:
        with self._open() as database:
            database.execute("INSERT INTO facts VALUES (?)", [fact.strip()])

    def search(self, query: str, limit: int = 5) -> list[str]:
        # Each word is quoted, so that nothing in it is read as the index's own syntax.
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)[:50])
        if not words:
            return []
        with self._open() as database:
            found = "SELECT DISTINCT text FROM facts WHERE facts MATCH ? ORDER BY rank LIMIT ?"
            return [text for (text,) in database.execute(found, [words, limit])]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """A connection for each use, since tools run on many threads."""
        with closing(sqlite3.connect(self._file, timeout=30)) as database, database:
            yield database
