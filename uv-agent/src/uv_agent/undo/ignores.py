"""Which files a snapshot leaves out: those that the user's own git would ignore, and a few more."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from uv_agent.paths import state_home
from uv_agent.undo.git import git, split_nul

_ALWAYS_IGNORED = b"\n__pycache__/\nnode_modules/\n"


@dataclass(frozen=True)
class IgnoreRules:
    root: Path
    """The work tree. Inside a repository it is that one's root, so that each .gitignore above the workspace counts."""
    prefix: str = ""
    """The workspace's path from `root`, with a slash at the end. It is empty if the two are one."""
    excludes: bytes = b""
    """The patterns that are in no .gitignore, for the store's `info/exclude`."""
    tracked_anyway: list[str] = field(default_factory=list)
    """The files that the repository tracks though they are ignored. Snapshots hold them too."""


@dataclass(frozen=True)
class _Repository:
    root: Path
    exclude_file: Path


def read_ignore_rules(workspace: Path) -> IgnoreRules:
    """Ask the user's git what applies in a workspace. It blocks."""
    exclude_files = []
    configured = os.fsdecode(git("config", "--path", "core.excludesFile", cwd=workspace).stdout).strip()
    if configured:
        exclude_files.append(workspace / configured)
    root = workspace
    tracked_anyway = []
    if repository := _repository_of(workspace):
        root = repository.root
        exclude_files.append(repository.exclude_file)
        forced = git("ls-files", "-z", "--full-name", "--cached", "--ignored", "--exclude-standard", cwd=workspace)
        tracked_anyway = split_nul(forced.stdout)
    prefix = "" if root == workspace else f"{workspace.relative_to(root).as_posix()}/"
    users_patterns = b"\n".join(path.read_bytes() for path in exclude_files if path.is_file())
    excludes = users_patterns + _ALWAYS_IGNORED + _own_state_pattern(workspace, root)
    return IgnoreRules(root, prefix, excludes, tracked_anyway)


def _repository_of(workspace: Path) -> _Repository | None:
    """Find the repository that holds the workspace. One that ignores the whole workspace does not count."""
    found = git("rev-parse", "--show-toplevel", "--git-path", "info/exclude", cwd=workspace)
    if found.returncode != 0:
        return None
    top_level, _, exclude_file = os.fsdecode(found.stdout).rstrip("\n").rpartition("\n")
    repository = _Repository(Path(top_level).resolve(), workspace / exclude_file)
    if repository.root == workspace:
        return repository
    if repository.root in workspace.parents and not _is_ignored(workspace):
        return repository
    return None


def _is_ignored(folder: Path) -> bool:
    return git("check-ignore", "-q", ".", cwd=folder).returncode == 0


def _own_state_pattern(workspace: Path, root: Path) -> bytes:
    """Return the pattern that leaves out uv-agent's own state, if that is kept inside the workspace."""
    folder = state_home()
    if not folder.is_relative_to(workspace):
        return b""
    if folder == workspace:
        folder = workspace / "projects"
    escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", folder.relative_to(root).as_posix())
    return os.fsencode(f"/{escaped}/\n")
