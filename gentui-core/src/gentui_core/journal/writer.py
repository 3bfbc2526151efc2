"""Writes a thread's records as they happen."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ag_ui.core import RunAgentInput

from gentui_core.conversation.records import End, Received, Record, Request, SpanReport, StateEdit, Trace
from gentui_core.conversation.run import Observer
from gentui_core.errors import UsageError
from gentui_core.journal.files import FILES_FOLDER, FileWriter, StoredFile
from gentui_core.journal.format import FORMAT, VERSION
from gentui_core.journal.repeats import RepeatWriter
from gentui_core.journal.scrub import Scrubber, secrets_sent
from gentui_core.journal.split_secrets import SplitSecrets
from gentui_core.jsonl import JsonlWriter
from gentui_core.locks import try_lock
from gentui_core.protocol.wire import to_json
from gentui_core.redact import scrub
from gentui_core.spans.privacy import scrub_fields, without_content

if TYPE_CHECKING:
    from gentui_core.journal.reader import Recording


class Journal(Observer):
    """Appends each record to the file at `path`. Give it to `Session.observe`. It holds a lock until it is closed.

    Without `prompts`, its spans hold nothing of what a model was sent. If the disk refuses a record, `on_error` is
    told once, and the records wait until the disk takes them. With `shares_files`, attached files go in a folder that
    it shares with the journals beside it, and not in the journal. `header` is added to its first line.
    """

    def __init__(
        self,
        path: Path,
        *,
        target: str = "",
        secrets: Iterable[str] = (),
        prompts: bool = True,
        on_error: Callable[[OSError], None] = lambda error: None,
        shares_files: bool = False,
        header: Mapping[str, Any] | None = None,
    ) -> None:
        self.path = path
        secrets = tuple(secrets)
        self._scrubber = Scrubber(secrets)
        self._secrets = secrets
        self._split_secrets = SplitSecrets()
        self._split_secrets.look_for(secrets)
        self._prompts = prompts
        self._on_error = on_error
        self._shares_files = shares_files
        self._files = FileWriter()
        self._repeats = RepeatWriter()
        self._states_version = False
        """Whether a line of the file says that it has this version."""
        self._unwritten: deque[dict[str, Any] | StoredFile] = deque()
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
            first_line = {"format": FORMAT, "version": VERSION, "target": scrub(target, secrets)}
            self._unwritten.append({**first_line, **(header or {})})
            self._states_version = True
            self._flush()

    def note_earlier(self, recording: Recording) -> None:
        """Learn which files and long frames the journal already holds, so that they are not stored again."""
        self._states_version = recording.version == VERSION
        for record in recording.records:
            if isinstance(record, Request):
                self._files.new_files(record, self._secrets)
        for id, text in recording.long_frames.items():
            self._repeats.note(id, text)

    def request(self, input: RunAgentInput) -> None:
        """Keep the request's own secrets out of what follows. The user may have set them after the start."""
        new = [secret for secret in secrets_sent(input) if secret not in self._secrets]
        if new:
            self._secrets += tuple(new)
            self._scrubber = Scrubber(self._secrets)
            self._split_secrets.look_for(self._secrets)

    def record(self, record: Record) -> None:
        if isinstance(record, Trace) and record.source == "request":
            return
        if isinstance(record, Request):
            for file in self._files.new_files(record, self._secrets):
                self._unwritten.append(file if self._shares_files else file.to_line(round(record.t, 3)))
            record = self._files.shorten_request(record)
        line = self._line_for(record)
        self._unwritten.append(line)
        if isinstance(record, Received) and not line.get("files"):
            self._split_secrets.add(line)
        elif isinstance(record, End):
            self._split_secrets.end_run()
        if self._split_secrets.is_holding:
            return
        if self._failing and isinstance(record, Received):
            # Frames come too fast to try a failing disk for each.
            return
        self._flush()

    def _line_for(self, record: Record) -> dict[str, Any]:
        """Return a record as it is stored: without secrets, and without the empty fields that have a default."""
        t = round(record.t, 3)
        if isinstance(record, Received):
            return self._frame_line(record.data, t)
        if isinstance(record, StateEdit):
            return {"kind": "state", "t": t, "state": self._scrubber.data(json.loads(to_json(record.state)))}
        if isinstance(record, SpanReport):
            return self._span_line(record if self._prompts else without_content(record), t)
        fields = self._scrubber.data(json.loads(to_json(asdict(record))))
        line = {key: value for key, value in fields.items() if value or value == ""}
        line["t"] = t
        return line

    def _frame_line(self, text: str, t: float) -> dict[str, Any]:
        shortened = self._files.shorten_frame(text)
        if shortened is None:
            return {"kind": "frame", "t": t, "data": self._scrubber.frame(text)}
        return {"kind": "frame", "t": t, "data": self._scrubber.frame(shortened), "files": True}

    def _span_line(self, record: SpanReport, t: float) -> dict[str, Any]:
        line = {"kind": "span", "t": t, "run_id": record.run_id, "span": scrub_fields(record.span, self._secrets)}
        if record.contents:
            line["contents"] = {key: scrub_fields(value, self._secrets) for key, value in record.contents.items()}
        return line

    def close(self) -> None:
        self._flush()
        self._writer.close()

    def _write(self, entry: dict[str, Any] | StoredFile) -> None:
        if isinstance(entry, StoredFile):
            entry.write_to(self.path.parent / FILES_FOLDER)
        elif entry:
            self._writer.write(entry)

    def _shorten_next(self) -> None:
        """Take the repeats out of the next line. This waits until it is written, when no secret can change it."""
        line = self._unwritten[0]
        if isinstance(line, StoredFile) or line.get("kind") != "frame" or "id" in line:
            return
        fields = self._repeats.shorten(line["data"])
        if fields is None:
            return
        del line["data"]
        line.update(fields)
        if not self._states_version:
            self._unwritten.appendleft({"format": FORMAT, "version": VERSION})
            self._states_version = True

    def _flush(self) -> None:
        try:
            while self._unwritten:
                self._shorten_next()
                self._write(self._unwritten[0])
                self._unwritten.popleft()
        except OSError as error:
            if not self._failing:
                self._on_error(error)
        self._failing = bool(self._unwritten)
