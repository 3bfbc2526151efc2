"""A snapshot's folders and files, and how they are stored. A folder that has not changed is shared with the last."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from uv_agent.threads.change_records import GapKind
from uv_agent.undo.git import ObjectStore

Stamp = tuple[int, int, int, int, int]
"""A file's mode, size, times of change to its content and to its status, and inode."""


def stamp_of(info: os.stat_result) -> Stamp:
    return (info.st_mode, info.st_size, info.st_mtime_ns, info.st_ctime_ns, info.st_ino)


@dataclass(slots=True, eq=False)
class File:
    """Anything but a folder."""

    stamp: Stamp
    ignored: bool
    settled: bool
    """It was old enough for any further change to give it another stamp."""
    blob: str = ""
    left_out: GapKind | None = None
    """Why there is no blob."""

    @property
    def mode(self) -> int:
        return self.stamp[0]

    @property
    def size(self) -> int:
        return self.stamp[1]

    @property
    def modified_ns(self) -> int:
        return self.stamp[2]


@dataclass(slots=True, eq=False)
class Folder:
    mode: int
    ignored: bool = False
    """Git ignores it, and so all that is in it."""
    bulk: bool = False
    """Git ignores it or its files in general, so it is listed only if it is small."""
    left_out: GapKind | None = None
    """Why only some of its entries are listed, or none."""
    outline: str = ""
    """A digest of the entries that are not listed. It is empty if a folder above has one for them."""
    files: dict[str, File] = field(default_factory=dict)
    folders: dict[str, Folder] = field(default_factory=dict)
    id: str = ""
    """Its listing's id in the store, once it is there."""

    def walk(self) -> Iterator[Folder]:
        yield self
        for folder in self.folders.values():
            yield from folder.walk()


def save_tree(objects: ObjectStore, folder: Folder) -> str:
    """Store the listings of the folders that are new, and return the top one's id."""
    if not folder.id:
        files = {}
        for name, file in folder.files.items():
            files[name] = [file.stamp, file.ignored, file.settled, file.blob, file.left_out]
        folders = {name: save_tree(objects, child) for name, child in folder.folders.items()}
        listing = [folder.mode, folder.ignored, folder.bulk, folder.left_out, folder.outline, files, folders]
        folder.id = objects.write(json.dumps(listing, sort_keys=True).encode())
    return folder.id


def load_tree(objects: ObjectStore, listing: str) -> Folder:
    """Read a folder that `save_tree` stored. Raises SnapshotGone."""
    mode, ignored, bulk, left_out, outline, files, folders = json.loads(objects.read(listing))
    folder = Folder(mode, ignored, bulk, left_out, outline, id=listing)
    for name, (stamp, *rest) in files.items():
        folder.files[name] = File(tuple(stamp), *rest)
    for name, child in folders.items():
        folder.folders[name] = load_tree(objects, child)
    return folder
