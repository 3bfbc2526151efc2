"""Apply a patch to files: all of it, or none."""

from __future__ import annotations

import contextlib
import os
import stat
from dataclasses import dataclass
from pathlib import Path

from .patch_hunks import apply_hunks
from .patch_parse import FileChange, PatchError, parse_patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .files import StrPath


@dataclass(frozen=True)
class PatchResult:
    changed_files: list[str]
    returncode: int = 0
    stderr: str = ""


@dataclass(frozen=True)
class _Content:
    data: bytes
    mode: int | None
    """None for a new file, which takes its mode from the umask."""
    executable: bool | None = None


def apply_patch(patch: str, *, cwd: StrPath | None = None, check: bool = True) -> PatchResult:
    """Apply a unified diff or a `*** Begin Patch` block. Hunks are placed by their context.

    A patch that fails changes no file. It raises `PatchError` or, with `check=False`, gives `returncode` 1.
    """
    tree = _Tree(Path(os.path.abspath(cwd or ".")))
    try:
        for change in parse_patch(patch, lambda name: os.path.isfile(tree.root / name)):
            tree.plan(change)
        return PatchResult(tree.commit())
    except (PatchError, OSError, UnicodeError) as error:
        if check:
            raise PatchError(f"{error}\nNo file was changed.") from None
        return PatchResult([], 1, str(error))


class _Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._before: dict[Path, _Content | None] = {}
        self._after: dict[Path, _Content | None] = {}

    def plan(self, change: FileChange) -> None:
        name = change.source or change.target
        if name is None:
            raise PatchError("A file header names /dev/null twice")
        source = self._path(change.source) if change.source else None
        target = self._path(change.target) if change.target else None
        old = self._current(source) if source else None
        if source and change.copy:  # Git copies a file as it was before the patch.
            old = self._before[source]
        if old is None:
            # `diff -N` and difflib show a new file as additions to an empty one.
            only_adds = change.hunks and all(hunk.start == 0 and not hunk.old for hunk in change.hunks)
            if source and not (only_adds and source == target):
                raise PatchError(f"{name}: no such file in {self.root}")
            old = _Content(b"", None)
        if target and target != source and self._current(target) is not None:
            raise PatchError(f"{change.target} already exists. Update it, or delete it first.")

        text = apply_hunks(name, old.data.decode(errors="surrogateescape"), change.hunks)
        if target is None and change.hunks and text.strip("\ufeff"):
            raise PatchError(f"{name}: the patch deletes it, but it has lines that the patch does not show")
        if source and source != target and not change.copy:
            self._after[source] = None
        if target:
            executable = old.executable if change.executable is None else change.executable
            self._after[target] = _Content(text.encode(errors="surrogateescape"), old.mode, executable)

    def commit(self) -> list[str]:
        changed = {path: new for path, new in self._after.items() if new != self._before[path]}
        set_aside = []
        with contextlib.ExitStack() as undo:
            # Deletions go first, since a new folder can take a deleted file's name.
            for path in (path for path, new in changed.items() if new is None):
                set_aside.append(path.rename(_spare_name(path)))
                undo.callback(set_aside[-1].rename, path)
            for path, new in changed.items():
                if new is None:
                    continue
                for folder in reversed(path.parents):
                    if not folder.exists():
                        folder.mkdir()
                        undo.callback(folder.rmdir)
                _replace(path, new)
                old = self._before[path]
                if old is None:
                    undo.callback(path.unlink)
                else:
                    undo.callback(_replace, path, old)
            undo.pop_all()
        for path in set_aside:
            path.unlink()
        return [path.relative_to(self.root).as_posix() for path in changed]

    def _path(self, name: str) -> Path:
        path = Path(os.path.normpath(self.root / name))
        if self.root not in path.parents:
            raise PatchError(f"{name} is outside {self.root}. To patch another folder, pass it as cwd.")
        return path

    def _current(self, path: Path) -> _Content | None:
        if path not in self._before:
            exists = path.exists()
            self._before[path] = _Content(path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) if exists else None
        return self._after.get(path, self._before[path])


def _spare_name(path: Path) -> Path:
    return path.with_name(f".patch-{os.urandom(6).hex()}")


def _replace(path: Path, content: _Content) -> None:
    """Swap the file in one step, so that a script killed here leaves no half-written source."""
    real = path.resolve()
    staged = _spare_name(real)
    try:
        staged.touch(0o666 if content.mode is None else 0o600)
        staged.write_bytes(content.data)
        mode = stat.S_IMODE(staged.stat().st_mode) if content.mode is None else content.mode
        if content.executable is not None:
            mode = mode | (mode & 0o444) >> 2 if content.executable else mode & ~0o111
        staged.chmod(mode)
        staged.replace(real)
    finally:
        staged.unlink(missing_ok=True)
