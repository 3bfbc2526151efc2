"""Finding what a snapshot store holds for old turns alone, or for none."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from uv_agent.threads.change_records import Changes, Reversal
from uv_agent.threads.records import Record
from uv_agent.undo.git import ObjectStore, SnapshotGone
from uv_agent.undo.pending import PENDING_FILES, read_pending, trees_of_version_1
from uv_agent.undo.snapshots import LATEST
from uv_agent.undo.tree import Folder, load_tree

_OBJECT_FILES = "objects/??/*"
_VERSION_1_FILES = ("index-*", "modes.json")
"""Working files that name objects. The version that wrote them makes them again if they are missing."""


class BlobsByAge:
    """Sorts the file versions that threads name. A turn is as new as its last change, undo or redo."""

    def __init__(self, cutoff: float) -> None:
        self.needed: set[str] = set()
        self.old_turns: list[set[str]] = []
        self.overwritten: set[tuple[str, str]] = set()
        """The path and blob of each version of the user's that an undo or a redo overwrote, and none brought back."""
        self._cutoff = cutoff

    def add_thread(self, records: Sequence[Record]) -> None:
        blobs: dict[str, set[str]] = {}
        is_recent = {}
        for record in records:
            if isinstance(record, Reversal):
                self._note_overwritten(record)
            if isinstance(record, Changes | Reversal):
                states = [state for change in record.files for state in (change.old, change.new) if state]
                blobs.setdefault(record.turn, set()).update(state.blob for state in states)
                is_recent[record.turn] = datetime.fromisoformat(record.at).timestamp() >= self._cutoff
        for turn, of_turn in blobs.items():
            if is_recent[turn]:
                self.needed |= of_turn
            else:
                self.old_turns.append(of_turn)

    def _note_overwritten(self, reversal: Reversal) -> None:
        for change in reversal.files:
            if change.shared and change.old:
                self.overwritten.add((change.path, change.old.blob))
            if change.new:
                self.overwritten.discard((change.path, change.new.blob))


def unneeded_files(objects: ObjectStore, needed: Iterable[str], cutoff: float) -> list[Path]:
    """List the store's files that can go, in the order to delete them. Hold the lock.

    A file that names objects comes before them, so that a prune that is cut short leaves no snapshot with holes.
    """
    keep = set(needed)
    working_files = [path for pattern in _VERSION_1_FILES for path in objects.folder.glob(pattern)]
    latest = objects.folder / LATEST
    if _is_newer(latest, cutoff):
        with contextlib.suppress(SnapshotGone, ValueError):
            keep.update(_objects_of(load_tree(objects, latest.read_text())))
    elif latest.exists():
        working_files.append(latest)
    # An old pending file stays, so that its thread can say that a script's changes are not known.
    for pending in objects.folder.glob(PENDING_FILES):
        if _is_newer(pending, cutoff):
            with contextlib.suppress(SnapshotGone):
                keep.update(_objects_of(read_pending(objects, pending)[0].tree))
                keep.update(trees_of_version_1(objects, pending))
    return working_files + [path for path in objects.folder.glob(_OBJECT_FILES) if object_name(path) not in keep]


def object_name(path: Path) -> str:
    return path.parent.name + path.name


def _objects_of(tree: Folder) -> Iterator[str]:
    for folder in tree.walk():
        yield folder.id
        yield from (file.blob for file in folder.files.values())


def _is_newer(path: Path, cutoff: float) -> bool:
    try:
        return path.stat().st_mtime >= cutoff
    except FileNotFoundError:
        return False
