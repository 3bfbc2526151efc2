"""Facts that outlive a conversation, in SQLite's full-text index."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gentui_core import UsageError

VERSION = 1
_MAX_QUERY_WORDS = 50
_LOCK_WAIT_SECONDS = 30


class Memory:
    """The facts in one folder, shared by all threads. Making it creates the database, or raises UsageError."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "memory.sqlite3"
        fix = "Set GENTUI_MEMORY_DIR to another folder, or GENTUI_MEMORY to false."
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with self._open() as database:
                (stored_version,) = database.execute("PRAGMA user_version").fetchone()
                if stored_version > VERSION:
                    raise UsageError(f"{self._file} was written by a newer version", fix=fix)
                database.execute("CREATE VIRTUAL TABLE IF NOT EXISTS facts USING fts5(text, tokenize=porter)")
                database.execute(f"PRAGMA user_version = {VERSION}")
        except (OSError, sqlite3.Error) as error:
            raise UsageError(f"Cannot open {self._file}", str(error), fix) from None

    def add(self, fact: str) -> None:
        with self._open() as database:
            database.execute("INSERT INTO facts VALUES (?)", [fact.strip()])

    def search(self, query: str, limit: int = 5) -> list[str]:
        """Return the facts that share a word with the query, best first."""
        words = re.findall(r"\w+", query)[:_MAX_QUERY_WORDS]
        if not words:
            return []
        # Each word is quoted, so that nothing in it is read as the index's own syntax.
        any_word = " OR ".join(f'"{word}"' for word in words)
        statement = "SELECT DISTINCT text FROM facts WHERE facts MATCH ? ORDER BY rank LIMIT ?"
        with self._open() as database:
            return [text for (text,) in database.execute(statement, [any_word, limit])]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """Yield a new connection, and commit at the end. Tools run on many threads, which cannot share one."""
        database = sqlite3.connect(self._file, timeout=_LOCK_WAIT_SECONDS)
        with closing(database), database:
            yield database
