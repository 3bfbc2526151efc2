"""Reads a recording for an export."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from gentui.export.document import Document
from gentui.export.entries import Note, ThreadCopy
from gentui.export.snapshot import copy_thread
from gentui_core.conversation.records import NewThread, Record
from gentui_core.conversation.thread import Thread
from gentui_core.errors import UsageError
from gentui_core.journal.reader import read_journal
from gentui_core.spans.prices import Prices
from gentui_core.text import count


def read_recording(path: Path, prices: Prices, warn: Callable[[str], None]) -> Document:
    """Return every thread of a recording. It has several after /new or a branch. Raises UsageError if it has none."""
    recording = read_journal(path)
    copies = [asyncio.run(copy_thread(_folded(records), prices)) for records in _by_thread(recording.records)]
    threads = [copy for copy in copies if copy.entries]
    warning = f"Skipped {count(recording.damaged, 'damaged line')} of {path.name}."
    if not threads and recording.damaged:
        fix = "Export the file that --record wrote, without changes."
        raise UsageError(f"{path} holds no conversation that can be read", warning, fix)
    if not threads:
        fix = "Record again with --record, and send at least one message."
        raise UsageError(f"{path} holds no conversation", fix=fix)
    if recording.damaged:
        warn(warning)
        threads[-1] = _with_warning(threads[-1], warning)
    return Document(recording.target, threads, inputs=recording.records)


def _by_thread(records: Sequence[Record]) -> list[list[Record]]:
    threads: list[list[Record]] = [[]]
    for record in records:
        if isinstance(record, NewThread):
            threads.append([])
        threads[-1].append(record)
    return threads


def _folded(records: Sequence[Record]) -> Thread:
    thread = Thread("")
    for record in records:
        thread.apply(record)
    thread.end_interrupted_run()
    return thread


def _with_warning(thread: ThreadCopy, text: str) -> ThreadCopy:
    warning = Note(turn=thread.entries[-1].turn, level="warning", text=text)
    return replace(thread, entries=[*thread.entries, warning])
