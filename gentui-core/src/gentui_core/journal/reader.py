"""Reads saved threads and recordings."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from gentui_core.conversation.records import Received, Record, Request, SpanReport, StateEdit, Trace
from gentui_core.errors import UsageError
from gentui_core.journal import legacy
from gentui_core.journal.files import FileReader
from gentui_core.journal.format import FORMAT, READABLE_VERSIONS
from gentui_core.journal.repeats import RepeatReader
from gentui_core.jsonl import read_jsonl
from gentui_core.protocol.decode import MESSAGE
from gentui_core.protocol.wire import MAX_DEPTH, depth, parse_json, to_wire

_RECORD: TypeAdapter[Record] = TypeAdapter(Annotated[Record, Field(discriminator="kind")])


@dataclass
class Recording:
    """What a journal holds."""

    target: str = ""
    records: list[Record] = field(default_factory=list)
    damaged: int = 0
    """How many lines could not be read, and were skipped."""
    version: int = 1
    """That of its last lines. A journal that was carried on may have begun in an earlier one."""
    long_frames: dict[str, str] = field(default_factory=dict, repr=False)
    """The frames that a further line may refer to, by their ids, and with their files left out."""


def read_journal(path: Path) -> Recording:
    """Read a journal, and count its damaged lines. Raises UsageError if the file is not a journal at all."""
    recording = Recording()

    def skip(number: int = 0) -> None:
        recording.damaged += 1

    try:
        lines = read_jsonl(path, skip)
        header = next(lines, {})
        if header.get("format") != FORMAT:
            return _read_legacy(path)
        recording.version = _version_in(header, path)
        recording.target = str(header.get("target", ""))
        files = FileReader(path)
        repeats = RepeatReader()
        for line in lines:
            if line.get("format") == FORMAT:
                recording.version = _version_in(line, path)
                continue
            try:
                recording.records += _records(line, files, repeats)
            except ValueError:
                skip()
        recording.long_frames = repeats.frames
    except OSError as error:
        raise UsageError(f"Cannot read {path}", error.strerror or "", "Check the name.") from None
    return recording


def _version_in(line: dict[str, Any], path: Path) -> int:
    version = line.get("version")
    if version not in READABLE_VERSIONS:
        raise UsageError(f"{path} has format version {version}", fix="Open it with a newer Gentui.")
    return int(version)


def _records(line: dict[str, Any], files: FileReader, repeats: RepeatReader) -> list[Record]:
    """Return the records for one line, with their files in them. Raises ValueError for a line that cannot be read."""
    if line.get("kind") == "file":
        files.take_line(line)
        return []
    if "id" in line and line.get("kind") == "frame":
        line["data"] = repeats.text_of(line)
    record = _record(line)
    if isinstance(record, Received) and line.get("files"):
        return [files.fill_frame(record)]
    if not isinstance(record, Request):
        return [record]
    texts = [f"The attached file {name} is missing, so it is no longer sent." for name in files.fill_request(record)]
    return [record, *(Trace(t=record.t, source="notice", text=text) for text in texts)]


def _record(line: dict[str, Any]) -> Record:
    """Make the record for one line. Raises ValueError if the line is not one."""
    record = _RECORD.validate_python(line)
    if not math.isfinite(record.t):
        raise ValueError("not a time")
    if isinstance(record, Request | SpanReport | StateEdit) and depth(line) > 2 * MAX_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(record, Request):
        record.messages = [_checked_message(wire) for wire in record.messages]
        record.replies = [_checked_message(wire) for wire in record.replies]
    return record


def _checked_message(wire: dict[str, Any]) -> dict[str, Any]:
    return to_wire(MESSAGE.validate_python(wire, strict=True, by_alias=True, by_name=False))


def _read_legacy(path: Path) -> Recording:
    document = parse_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    if not legacy.is_recording(document):
        raise UsageError(f"{path} is not a Gentui recording", fix="Make one with --record NAME.")
    records, damaged = legacy.convert(document["items"])
    return Recording(str(document.get("target", "")), records, damaged)
