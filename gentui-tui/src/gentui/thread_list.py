"""Lists the saved threads in a folder. It keeps no index, so it shows whatever any Gentui has written there."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from gentui_core.attachments import summary_of
from gentui_core.jsonl import lines_with, read_ahead

_ODD_LINE = (LookupError, TypeError, ValueError, AttributeError, RecursionError)


class Origin(NamedTuple):
    """Where a branch left its parent. It is in the first line of the branch's journal."""

    parent: str
    """The name of the parent's journal."""
    message: int
    text: str
    """The start of what was sent in that message's place."""
    t: float


@dataclass
class SavedThread:
    path: Path
    changed: float
    title: str
    origin: Origin | None = None
    depth: int = 0
    """How many saved threads it descends from."""
    branches: list[SavedThread] = field(default_factory=list)


def journals_in(folder: Path) -> list[tuple[Path, float]]:
    """Return each journal with the time of its last change, newest first."""
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".jsonl"):
                with suppress(OSError):
                    found.append((folder / entry.name, entry.stat().st_mtime))
    return sorted(found, key=lambda journal: journal[1], reverse=True)


def families_in(folder: Path) -> list[list[SavedThread]]:
    """Return the threads, grouped with their branches. Each is read only as far as its title."""
    journals = journals_in(folder)
    read_ahead(path for path, _ in journals)
    threads = []
    for path, changed in journals:
        with suppress(OSError):
            threads.append(_saved_thread(path, changed))
    return _grouped(threads)


def searched_text(path: Path) -> str:
    """Return the user's messages in a thread, or nothing if it has gone."""
    try:
        with open(path, "rb") as file:
            return " ".join(_user_messages(file))
    except OSError:
        return ""


def _saved_thread(path: Path, changed: float) -> SavedThread:
    with open(path, "rb") as file:
        header = file.readline()
        if b'"origin"' in header:
            with suppress(*_ODD_LINE):
                origin = _origin_in(_parsed(header)["origin"])
                return SavedThread(path, changed, origin.text, origin)
        title = next(_user_messages(file), None)
    return SavedThread(path, changed, path.stem if title is None else title)


def _user_messages(file: BinaryIO) -> Iterator[str]:
    # Nearly all lines are frames, which have their quotes escaped. This spares parsing them.
    for line in lines_with(b'"request"', file):
        with suppress(*_ODD_LINE):
            for wire in _parsed(line).get("messages") or ():
                if wire["role"] == "user":
                    yield summary_of(wire["content"])


def _parsed(line: bytes) -> Any:
    return json.loads(line.decode("utf-8-sig", "replace"))


def _origin_in(fields: dict[str, Any]) -> Origin:
    return Origin(str(fields["parent"]), int(fields["message"]), str(fields["text"]), float(fields["t"]))


def _grouped(threads: list[SavedThread]) -> list[list[SavedThread]]:
    """Group threads with their branches. The family that has the newest thread comes first."""
    placed: dict[str, SavedThread] = {}
    roots = []
    # A parent is older than its branch, so in this order it has been placed first, and no loop can form.
    for thread in sorted(threads, key=lambda thread: thread.origin.t if thread.origin else 0):
        parent = placed.get(thread.origin.parent) if thread.origin else None
        if parent is None:
            roots.append(thread)
        else:
            thread.depth = parent.depth + 1
            parent.branches.append(thread)
        placed[thread.path.name] = thread
    families = [list(_with_descendants(root)) for root in roots]
    return sorted(families, key=lambda family: max(thread.changed for thread in family), reverse=True)


def _with_descendants(root: SavedThread) -> Iterator[SavedThread]:
    waiting = [root]
    while waiting:
        thread = waiting.pop()
        yield thread
        waiting += reversed(thread.branches)
