"""Apply a patch to files: all of it, or none."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from .file_content import Content, read_content, spare_name, write_content
from .patch_hunks import apply_hunks
from .patch_parse import BOM, FileChange, PatchError, parse_patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .files import StrPath


@dataclass(frozen=True)
class PatchResult:
    changed_files: list[str]
    returncode: int = 0
    stderr: str = ""


def apply_patch(patch: str, *, cwd: StrPath | None = None, check: bool = True) -> PatchResult:
    """Apply a unified diff or a `*** Begin Patch` block. Hunks are placed by their context.

    A patch that fails changes no file. It raises `PatchError` or, with `check=False`, gives `returncode` 1.
    """
    transaction = _Transaction(Path(os.path.abspath(cwd or ".")))
    try:
        for change in parse_patch(patch, lambda name: os.path.isfile(transaction.root / name)):
            transaction.plan(change)
        return PatchResult(transaction.commit())
    except (PatchError, OSError, UnicodeError) as error:
        if check:
            raise PatchError(f"{error}\nNone of this patch was applied.") from None
        return PatchResult([], returncode=1, stderr=str(error))


class _Transaction:
    """Works out each file's new content in memory, and then writes them all. None stands for a missing file."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._before: dict[Path, Content | None] = {}
        self._after: dict[Path, Content | None] = {}

    def plan(self, change: FileChange) -> None:
        """Apply one file's change in memory. Raises PatchError if it does not fit."""
        name = change.source or change.target
        if name is None:
            raise PatchError("A file header names /dev/null twice")
        source = self._path(change.source) if change.source else None
        target = self._path(change.target) if change.target else None
        old = self._starting_content(change, source, target)
        if target and target != source and self._current(target) is not None:
            raise PatchError(f"{change.target} already exists. Update it, or delete it first.")

        text = apply_hunks(name, old.data.decode(errors="surrogateescape"), change)
        if target is None and change.hunks and text.strip(BOM):
            raise PatchError(f"{name}: the patch deletes it, but it has lines that the patch does not show")
        if source and source != target and not change.copy:
            self._after[source] = None
        if target:
            executable = old.executable if change.executable is None else change.executable
            self._after[target] = Content(text.encode(errors="surrogateescape"), old.mode, executable)

    def commit(self) -> list[str]:
        """Write what was planned, and return the changed paths. If a step fails, roll back the steps before it."""
        changed = {path: new for path, new in self._after.items() if new != self._before[path]}
        set_aside = []
        with contextlib.ExitStack() as rollback:
            # Deletions go first, since a new folder can take a deleted file's name.
            for path, new in changed.items():
                if new is None:
                    spare = path.rename(spare_name(path))
                    set_aside.append(spare)
                    rollback.callback(spare.rename, path)
            for path, new in changed.items():
                if new is not None:
                    self._write(path, new, rollback)
            rollback.pop_all()
        for spare in set_aside:
            spare.unlink()
        return [path.relative_to(self.root).as_posix() for path in changed]

    def _starting_content(self, change: FileChange, source: Path | None, target: Path | None) -> Content:
        """Return the content that the change's hunks apply to."""
        empty = Content(b"", None)
        if source is None:
            return empty
        content = self._current(source)
        if change.copy:  # Git copies a file as it was before the patch.
            content = self._before[source]
        if content is not None:
            return content
        # `diff -N` and difflib show a new file as additions to an empty one.
        only_adds = change.hunks and all(hunk.start == 0 and not hunk.old for hunk in change.hunks)
        if only_adds and source == target:
            return empty
        raise PatchError(f"{change.source}: no such file in {self.root}")

    def _write(self, path: Path, content: Content, rollback: contextlib.ExitStack) -> None:
        """Write one file and its missing folders, and add to `rollback` the way to take each back."""
        for folder in reversed(path.parents):
            if not folder.exists():
                folder.mkdir()
                rollback.callback(folder.rmdir)
        write_content(path, content)
        old = self._before[path]
        if old is None:
            rollback.callback(path.unlink)
        else:
            rollback.callback(write_content, path, old)

    def _path(self, name: str) -> Path:
        path = Path(os.path.normpath(self.root / name))
        if self.root not in path.parents:
            raise PatchError(f"{name} is outside {self.root}. To patch another folder, pass it as cwd.")
        return path

    def _current(self, path: Path) -> Content | None:
        """Return the file as the changes planned so far leave it."""
        if path not in self._before:
            self._before[path] = read_content(path)
        return self._after.get(path, self._before[path])
