"""Finds the files that `--record NAME` writes, and that `--replay NAME` and `--from NAME` read."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from gentui.address import RECORDING_SUFFIXES
from gentui.paths import user_path
from gentui_core.errors import UsageError

if TYPE_CHECKING:
    from gentui_core.conversation.records import Record


def new_recording_path(name: str | Path) -> Path:
    """Return the file to record to, with .jsonl added if need be. Raises UsageError if it already holds something."""
    path = user_path(name)
    if path.suffix.lower() not in RECORDING_SUFFIXES:
        path = Path(f"{path}.jsonl")
    if path.is_file() and path.stat().st_size > 0:
        raise UsageError(f"{path} already exists", fix="Record under another name, or delete that file.")
    return path


def find_recording(name: str) -> Path:
    """Return the recording that `name` names, with or without its suffix."""
    candidates = [user_path(f"{name}{suffix}") for suffix in ("", *RECORDING_SUFFIXES)]
    for path in candidates:
        if path.is_file():
            return path
    if name.lower().endswith(RECORDING_SUFFIXES):
        candidates = candidates[:1]
    looked_for = ", ".join(str(path) for path in candidates)
    raise UsageError(f"There is no recording {name}", f"Looked for {looked_for}.", "Make one with --record NAME.")


def records_to_carry_on(name: str) -> list[Record]:
    """Return the records of a new thread that goes on from the end of the recording `name`."""
    from gentui_core.conversation.branching import branch_from_end
    from gentui_core.conversation.records import Trace
    from gentui_core.journal.reader import read_journal
    from gentui_core.text import count

    path = find_recording(name)
    recording = read_journal(path)
    records = branch_from_end(recording.records, path.name)
    if recording.damaged:
        text = f"Skipped {count(recording.damaged, 'damaged line')} of {path.name}."
        records.append(Trace(t=records[-1].t, source="notice", text=text))
    return records
