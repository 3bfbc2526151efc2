"""The snapshot from before a script, kept on disk while the script runs, in case the host is killed."""

from __future__ import annotations

import json
import stat
from dataclasses import asdict
from pathlib import Path
from typing import Any

from uv_agent.paths import write_private
from uv_agent.undo.git import ObjectStore, SnapshotGone, split_nul
from uv_agent.undo.repository import RepositoryState
from uv_agent.undo.snapshots import Snapshot
from uv_agent.undo.tree import File, Folder, load_tree, save_tree

PENDING_FILES = "pending-*.json"
_VERSION = 2


def pending_file(objects: ObjectStore, thread_id: str) -> Path:
    return objects.folder / f"pending-{thread_id}.json"


def write_pending(path: Path, snapshot: Snapshot) -> None:
    stored = {"version": _VERSION, "listing": snapshot.tree.id, "repository": asdict(snapshot.repository)}
    write_private(path, json.dumps(stored).encode())


def read_pending(objects: ObjectStore, path: Path) -> tuple[Snapshot, bool]:
    """Return the snapshot, and whether it is whole: version 1 has nothing but the files that are not ignored.

    Hold the store's lock. Raises SnapshotGone and UndoOff.
    """
    try:
        stored = json.loads(path.read_bytes())
        if "version" not in stored:
            return Snapshot(_tree_of_version_1(objects, stored), RepositoryState(), []), False
        return Snapshot(load_tree(objects, stored["listing"]), RepositoryState(**stored["repository"]), []), True
    except (OSError, ValueError, TypeError, KeyError):
        raise SnapshotGone from None


def trees_of_version_1(objects: ObjectStore, path: Path) -> list[str]:
    """List the trees of git's that a pending file needs, once `read_pending` has read it."""
    top = json.loads(path.read_bytes()).get("tree")
    if top is None:
        return []
    return [top, *(entry.split()[2] for entry in split_nul(objects.run("ls-tree", "-r", "-d", "-z", top)))]


def _tree_of_version_1(objects: ObjectStore, stored: dict[str, Any]) -> Folder:
    """Convert a tree of git's. What was left out of it is marked so, or it would pass for new."""
    objects.require([stored["tree"]])
    objects.create_if_missing()
    root = Folder(stat.S_IFDIR)
    for entry in split_nul(objects.run("ls-tree", "-r", "-z", stored["tree"])):
        facts, _, path = entry.partition("\t")
        git_mode, _, blob = facts.split()
        mode = stored["modes"].get(path, int(git_mode, 8))
        folder, name = _make_folders(root, path)
        folder.files[name] = File((mode, 0, 0, 0, 0), ignored=False, settled=False, blob=blob)
    for path in [*stored["ignored"], *stored["oversized"]]:
        folder, name = _make_folders(root, path)
        if name:
            folder.files[name] = File((0, 0, 0, 0, 0), ignored=True, settled=False, left_out="over_limit")
        else:
            folder.ignored = True
            folder.bulk = True
            folder.left_out = "unreadable"
    save_tree(objects, root)
    return root


def _make_folders(root: Folder, path: str) -> tuple[Folder, str]:
    *parents, name = path.split("/")
    folder = root
    for parent in parents:
        folder = folder.folders.setdefault(parent, Folder(stat.S_IFDIR))
    return folder, name
