"""Writes a thread's records as they happen."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gentui_core.conversation.records import Received, Record, Trace
from gentui_core.conversation.run import Observer
from gentui_core.errors import UsageError
from gentui_core.journal.scrub import Scrubber
from gentui_core.jsonl import JsonlWriter
from gentui_core.locks import try_lock
from gentui_core.protocol.wire import to_json
from gentui_core.redact import scrub

FORMAT = "gentui-journal"
VERSION = 1


class Journal(Observer):
    """Give it to `Session.observe`. It holds a lock on `path` until it is closed.

    If the disk refuses a record, `on_error` is told once, and what is owed is written when the disk takes it again.
    """

    def __init__(
        self,
        path: Path,
        *,
        target: str = "",
        secrets: Iterable[str] = (),
        on_error: Callable[[OSError], None] = lambda error: None,
    ) -> None:
        self.path = path
        secrets = tuple(secrets)
        self._scrubber = Scrubber(secrets)
        self._on_error = on_error
        self._owed: deque[dict[str, Any]] = deque()
        self._failing = False
        try:
            self._writer = JsonlWriter(path)
        except OSError as error:
            raise UsageError(
                f"Cannot write {path}", error.strerror or "", "Choose a place that you can write to."
            ) from None
        if not try_lock(self._writer.fileno()):
            self._writer.close()
            raise UsageError(f"{path} is in use by another Gentui", fix="Close that one first.")
        if not path.stat().st_size:
            self._owed.append({"format": FORMAT, "version": VERSION, "target": scrub(target, secrets)})
            self._flush()

    def record(self, record: Record) -> None:
        if isinstance(record, Trace) and record.source == "request":
            return
        if isinstance(record, Received):
            self._owed.append({"kind": "frame", "t": round(record.t, 3), "data": self._scrubber.frame(record.data)})
        else:
            line = self._scrubber.data(json.loads(to_json(asdict(record))))
            self._owed.append(
                {key: value for key, value in line.items() if value or value == ""} | {"t": round(record.t, 3)}
            )
        if not (self._failing and isinstance(record, Received)):
            self._flush()

    def close(self) -> None:
        self._flush()
        self._writer.close()

    def _flush(self) -> None:
        try:
            while self._owed:
                self._writer.write(self._owed[0])
                self._owed.popleft()
        except OSError as error:
            if not self._failing:
                self._on_error(error)
        self._failing = bool(self._owed)
