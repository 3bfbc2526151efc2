"""The user's repository. Undo never writes to it, so it has to say when a script has moved something there."""

from __future__ import annotations

import contextlib
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from uv_agent.paths import digest
from uv_agent.threads.change_records import Gap
from uv_agent.undo.git import UndoOff, git

_GIT_SECONDS = 15
_SHORT_ID = 10
_WATCHED_REFS = ("refs/heads", "refs/tags", "refs/stash")


@dataclass(frozen=True)
class RepositoryState:
    head: str | None = None
    """The branch and its commit, for people to read."""
    branch: str | None = None
    refs: dict[str, str] = field(default_factory=dict)
    staged: str | None = None
    """A digest of what the index holds."""


@dataclass
class Repository:
    workspace: Path
    root: Path
    exclude_file: Path
    index_file: Path
    _staged: str | None = None
    _index_stamp: tuple[int, ...] | None = None

    def state(self) -> RepositoryState:
        """Read HEAD, the branches, the tags, the stash and the index. It blocks."""
        listed = ask_git(self.workspace, "for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", *_WATCHED_REFS)
        refs = {}
        branch = None
        for line in listed.split("\n")[:-1]:
            commit, _, ref = line[1:].partition(" ")
            refs[ref] = commit[:_SHORT_ID]
            if line.startswith("*"):
                branch = ref
        if branch:
            head = f"{branch.removeprefix('refs/heads/')} {refs[branch]}"
        else:
            head = ask_git(self.workspace, "rev-parse", "--quiet", "--verify", "HEAD")[:_SHORT_ID]
        return RepositoryState(head or None, branch, refs, self._read_staged())

    def _read_staged(self) -> str | None:
        """Digest the index's entries. The file itself will not do, since `git status` rewrites it."""
        stamp = None
        with contextlib.suppress(OSError):
            info = self.index_file.stat()
            stamp = (info.st_ino, info.st_size, info.st_ctime_ns)
        if self._staged is None or stamp != self._index_stamp:
            self._staged = digest(ask_git(self.workspace, "ls-files", "--stage", "-z"))
            self._index_stamp = stamp
        return self._staged


def ask_git(workspace: Path, *args: str) -> str:
    """Return what the user's git prints, or nothing if it fails. Raises UndoOff."""
    try:
        result = git(*args, cwd=workspace, timeout=_GIT_SECONDS)
    except subprocess.TimeoutExpired:
        raise UndoOff(f"git {args[0]} takes over {_GIT_SECONDS} s in this folder.") from None
    return "" if result.returncode else os.fsdecode(result.stdout)


def find_repository(workspace: Path) -> Repository | None:
    """Find the repository that holds the workspace. One that ignores the whole workspace does not count."""
    top_level = ask_git(workspace, "rev-parse", "--show-toplevel").removesuffix("\n")
    if not top_level:
        return None
    root = Path(top_level).resolve()
    if root != workspace and (root not in workspace.parents or ask_git(workspace, "check-ignore", ".")):
        return None
    return Repository(workspace, root, _git_path(workspace, "info/exclude"), _git_path(workspace, "index"))


def _git_path(workspace: Path, name: str) -> Path:
    return workspace / ask_git(workspace, "rev-parse", "--git-path", name).removesuffix("\n")


def repository_gaps(before: RepositoryState, after: RepositoryState) -> list[Gap]:
    """List what has moved. A commit moves HEAD, its branch and the index, and is named once."""
    gaps = []
    if before.head != after.head:
        gaps.append(Gap(kind="head", path="HEAD", old=before.head, new=after.head))
    elif before.staged != after.staged:
        gaps.append(Gap(kind="index", path="index", old=before.staged, new=after.staged))
    for ref in sorted(before.refs.keys() | after.refs.keys()):
        old = before.refs.get(ref)
        new = after.refs.get(ref)
        if old != new and not before.branch == after.branch == ref:
            gaps.append(Gap(kind="ref", path=ref, old=old, new=new))
    return gaps
