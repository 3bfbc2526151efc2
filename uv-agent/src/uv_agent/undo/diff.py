"""A turn's changes as line counts and as a patch. Both functions block."""

from __future__ import annotations

import stat
from collections.abc import Sequence
from typing import Literal

from uv_agent.threads.records import FileChange, FileState, FileTally, Tally
from uv_agent.undo.git import ObjectStore, join_nul, split_nul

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
    return Tally(
        turn=turn,
        files=files[:_LISTED_FILES],
        count=len(files),
        added=sum(file.added or 0 for file in files),
        removed=sum(file.removed or 0 for file in files),
    )


def patch(objects: ObjectStore, changes: Sequence[FileChange]) -> str:
    """Write the changes as a unified diff."""
    return _compare(objects, changes, "--patch", "--no-prefix").decode(errors="replace")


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


def _compare(objects: ObjectStore, changes: Sequence[FileChange], *options: str) -> bytes:
    """Run `git diff-tree` on the two sides of the changes.

    The trees hold these files alone, so what the user did between two scripts is not in the diff.
    """
    with objects.locked():
        old = _tree(objects, {change.path: change.old for change in changes})
        new = _tree(objects, {change.path: change.new for change in changes})
    return objects.run("diff-tree", "-r", "--find-renames", *options, old, new)


def _tree(objects: ObjectStore, files: dict[str, FileState | None]) -> str:
    """Store a tree of these files, and return its id."""
    index = objects.folder / "index-scratch"
    for leftover in (index, index.with_suffix(".lock")):
        leftover.unlink(missing_ok=True)
    entries = (f"{_git_mode(state.mode)} {state.blob}\t{path}" for path, state in files.items() if state)
    objects.run("update-index", "-z", "--index-info", input=join_nul(entries), index=index)
    return objects.run("write-tree", index=index).decode().strip()


def _git_mode(mode: int) -> str:
    if stat.S_ISLNK(mode):
        return "120000"
    if mode & stat.S_IXUSR:
        return "100755"
    return "100644"
