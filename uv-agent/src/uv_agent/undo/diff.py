"""A turn's changes as line counts and as a patch. Both functions block."""

from __future__ import annotations

import stat
from collections.abc import Sequence

from uv_agent.threads.records import FileChange, FileState, FileTally, Tally
from uv_agent.undo.git import Objects, listing, names

_LISTED = 100


def tally(objects: Objects, turn: str, changes: Sequence[FileChange]) -> Tally:
    by_path = {change.path: change for change in changes}
    fields, files = iter(names(_compare(objects, changes, "--numstat", "-z"))), []
    for field in fields:
        added, removed, path = field.split("\t", 2)
        source, path = (None, path) if path else (next(fields), next(fields))
        change = by_path[path]
        files.append(
            FileTally(
                path=path,
                status="renamed" if source else "deleted" if not change.new else "edited" if change.old else "created",
                source=source,
                added=None if added == "-" else int(added),
                removed=None if removed == "-" else int(removed),
            )
        )
    return Tally(
        turn=turn,
        files=files[:_LISTED],
        count=len(files),
        added=sum(file.added or 0 for file in files),
        removed=sum(file.removed or 0 for file in files),
    )


def patch(objects: Objects, changes: Sequence[FileChange]) -> str:
    return _compare(objects, changes, "--patch", "--no-prefix").decode(errors="replace")


def _compare(objects: Objects, changes: Sequence[FileChange], *options: str) -> bytes:
    """The trees hold these files alone, so what the user did between two scripts is not in the diff."""
    with objects.locked():
        old = _tree(objects, {change.path: change.old for change in changes})
        new = _tree(objects, {change.path: change.new for change in changes})
    return objects.run("diff-tree", "-r", "--find-renames", *options, old, new)


def _tree(objects: Objects, files: dict[str, FileState | None]) -> str:
    index = objects.folder / "index-scratch"
    for leftover in (index, index.with_suffix(".lock")):
        leftover.unlink(missing_ok=True)
    entries = (f"{_git_mode(state.mode)} {state.blob}\t{path}" for path, state in files.items() if state)
    objects.run("update-index", "-z", "--index-info", input=listing(entries), index=index)
    return objects.run("write-tree", index=index).decode().strip()


def _git_mode(mode: int) -> str:
    return "120000" if stat.S_ISLNK(mode) else "100755" if mode & stat.S_IXUSR else "100644"
