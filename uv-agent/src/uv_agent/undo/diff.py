"""Changes as line counts and as a patch. Both functions block, and raise SnapshotGone and UndoOff.

All that is shown of a file's content comes from here, so this is where that of private files is withheld.
"""

from __future__ import annotations

import os
import stat
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from gentui_core.text import visible_name
from uv_agent.threads.change_records import FileChange, FileState, FileTally, Tally
from uv_agent.undo.git import ObjectStore, split_nul

WITHHELD = "Content not shown: this is an ignored file or a copy of one, so it may hold secrets"
"""The line that stands in a patch for the hunks of a private file."""
_LISTED_FILES = 100


def tally(objects: ObjectStore, turn: str, changes: Sequence[FileChange]) -> Tally:
    """Count the lines that each file has gained and lost."""
    by_path = {change.path: change for change in changes}
    fields = iter(split_nul(_compare(objects, changes, "--numstat", "-z")))
    files = []
    for field in fields:
        added, removed, path = field.split("\t", 2)
        source = None
        if not path:  # For a rename, the two paths follow as fields of their own.
            source = next(fields)
            path = next(fields)
        files.append(
            FileTally(
                path=path,
                status=_status(by_path[path], source),
                source=source,
                added=_line_count(added),
                removed=_line_count(removed),
            )
        )
    # git sees no change of permissions but to the executable bit.
    seen = {file.path for file in files} | {file.source for file in files}
    for change in changes:
        if change.private:
            files.append(_private_tally(change))
        elif change.path not in seen:
            files.append(FileTally(path=change.path, status="edited", added=0, removed=0))
    return Tally(
        turn=turn,
        files=files[:_LISTED_FILES],
        count=len(files),
        added=sum(file.added or 0 for file in files),
        removed=sum(file.removed or 0 for file in files),
    )


def patch(objects: ObjectStore, changes: Sequence[FileChange]) -> str:
    """Write the changes as a unified diff."""
    shown = _compare(objects, changes, "--patch", "--no-prefix").decode(errors="replace")
    return shown + "".join(_private_section(change) for change in changes if change.private)


def _status(change: FileChange, source: str | None) -> Literal["created", "edited", "deleted", "renamed"]:
    if source:
        return "renamed"
    if change.new is None:
        return "deleted"
    if change.old is None:
        return "created"
    return "edited"


def _line_count(text: str) -> int | None:
    """Read one of git's counts, which for a binary file is a dash."""
    return None if text == "-" else int(text)


def _private_tally(change: FileChange) -> FileTally:
    return FileTally(path=change.path, status=_status(change, None), private=True)


def _private_section(change: FileChange) -> str:
    """Write a file's part of a patch as git does for a binary one: its name and what became of it."""
    name = visible_name(change.path)
    lines = [f"diff --git {name} {name}"]
    if change.old is None and change.new:
        lines.append(f"new file mode {_git_mode(change.new.mode)}")
    if change.new is None and change.old:
        lines.append(f"deleted file mode {_git_mode(change.old.mode)}")
    return "\n".join([*lines, WITHHELD, ""])


def _compare(objects: ObjectStore, changes: Sequence[FileChange], *options: str) -> bytes:
    """Run `git diff-tree` on the two sides of the changes that are not private.

    The trees hold these files alone, so what the user did between two scripts is not in the diff.
    """
    old = {change.path: change.old for change in changes if change.old and not change.private}
    new = {change.path: change.new for change in changes if change.new and not change.private}
    if not old and not new:
        return b""
    with objects.locked():
        objects.require(state.blob for state in [*old.values(), *new.values()])
        objects.create_if_missing()
        return objects.run("diff-tree", "-r", "--find-renames", *options, _tree(objects, old), _tree(objects, new))


def _tree(objects: ObjectStore, files: dict[str, FileState]) -> str:
    """Store a tree of these files, and return its id. git's own commands would drop names such as `git~1`."""
    entries = {}
    folders: dict[str, dict[str, FileState]] = defaultdict(dict)
    for path, state in files.items():
        name, slash, rest = path.partition("/")
        if slash:
            folders[name][rest] = state
        else:
            entries[os.fsencode(name)] = _tree_entry(_git_mode(state.mode), name, state.blob)
    for name, inner in folders.items():
        # git sorts a folder as if its name ended with a slash.
        entries[os.fsencode(f"{name}/")] = _tree_entry("40000", name, _tree(objects, inner))
    return objects.write(b"".join(entries[key] for key in sorted(entries)), b"tree")


def _tree_entry(mode: str, name: str, object_id: str) -> bytes:
    return os.fsencode(f"{mode} {name}\0") + bytes.fromhex(object_id)


def _git_mode(mode: int) -> str:
    if stat.S_ISLNK(mode):
        return "120000"
    if mode & stat.S_IXUSR:
        return "100755"
    return "100644"
