"""The rule files below the workspace. The model is told where they are, and reads one when it needs it."""

from __future__ import annotations

import contextlib
import os
import posixpath
import subprocess
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path

from uv_agent.undo.git import UndoOff, git, split_nul
from uv_agent.workspace.files import SKIPPED_FOLDERS
from uv_agent.workspace.rules import rule_names
from uv_agent_runtime.mcp_declarations import project_folders

_MAX_LISTED = 40
_MAX_FOLDERS = 2000
_SEARCH_SECONDS = 1
_SLOW_SEARCH_SECONDS = 0.1
_REUSE_SECONDS = 300
_PATHSPECS = (":(glob,icase)*/**/agents*.md", ":(glob,icase)*/**/claude*.md")
_DOCUMENTATION_FOLDERS = {"doc", "docs"}


@dataclass(frozen=True)
class DeeperRules:
    """Paths relative to the workspace, the shallowest first. `complete` is false if there may be others."""

    paths: list[str]
    complete: bool

    @property
    def may_exist(self) -> bool:
        return bool(self.paths) or not self.complete


# By workspace: when a slow search ended, and what it found.
_slow_searches: dict[Path, tuple[float, DeeperRules]] = {}


def find_deeper_rules(workspace: Path) -> DeeperRules:
    """Search below a workspace. It blocks. This is asked at each step, so a slow search's result is used again."""
    started = time.monotonic()
    if workspace in _slow_searches:
        ended, found = _slow_searches[workspace]
        if started - ended < _REUSE_SECONDS:
            return found
    found = _search(workspace)
    ended = time.monotonic()
    if ended - started > _SLOW_SEARCH_SECONDS:
        _slow_searches[workspace] = (ended, found)
    return found


def _search(workspace: Path) -> DeeperRules:
    candidates, complete = _ask_git(workspace) or _walk(workspace)
    names_by_folder = defaultdict(set)
    for path in candidates:
        if path.isprintable() and not _is_documentation(path) and os.path.isfile(workspace / path):
            folder, name = posixpath.split(path)
            names_by_folder[folder].add(name)
    paths = []
    for folder, names in names_by_folder.items():
        paths += [f"{folder}/{name}" for name in rule_names(names)]
    paths.sort(key=lambda path: (path.count("/"), path))
    return DeeperRules(paths[:_MAX_LISTED], complete and len(paths) <= _MAX_LISTED)


def _is_documentation(path: str) -> bool:
    """Say whether a file is a page such as docs/agents.md, which is about agents and not for them."""
    *folders, name = path.split("/")
    in_capitals = name.partition(".")[0].isupper()
    return not in_capitals and not _DOCUMENTATION_FOLDERS.isdisjoint(folders)


def _ask_git(workspace: Path) -> tuple[list[str], bool] | None:
    """List the likely files that git does not ignore, and say if that is all of them. None if git cannot tell."""
    root = project_folders(workspace)[0]
    if not (root / ".git").exists():
        return None
    found = _list_files(workspace, "--cached", "--others", "--exclude-standard")
    if found is not None and not (root / ".gitmodules").exists():
        return found, True
    # git cannot enter submodules in the same call. This one walks no tree, so it may finish where the first did not.
    tracked = _list_files(workspace, "--cached", "--recurse-submodules")
    if tracked is None:
        return None
    if found is None:
        return tracked, False
    return found + tracked, True


def _list_files(workspace: Path, *options: str) -> list[str] | None:
    with contextlib.suppress(UndoOff, subprocess.TimeoutExpired):
        listed = git("ls-files", "-z", *options, "--", *_PATHSPECS, cwd=workspace, timeout=_SEARCH_SECONDS)
        if listed.returncode == 0:
            return split_nul(listed.stdout)
    return None


def _walk(workspace: Path) -> tuple[list[str], bool]:
    """List the rule files of the nearest folders, and say if those were all of the folders."""
    deadline = time.monotonic() + _SEARCH_SECONDS
    paths = []
    pending = deque([""])
    for _ in range(_MAX_FOLDERS):
        if not pending or time.monotonic() > deadline:
            break
        prefix = pending.popleft()
        _, folders, files = next(os.walk(workspace / prefix), ("", [], []))
        if "pyvenv.cfg" in files and prefix:
            continue
        if prefix:
            paths += [prefix + name for name in rule_names(files)]
        for name in sorted(folders):
            if len(pending) < _MAX_FOLDERS and _is_searched(workspace / prefix / name):
                pending.append(f"{prefix}{name}/")
    return paths, not pending


def _is_searched(folder: Path) -> bool:
    return not (folder.name.startswith(".") or folder.name in SKIPPED_FOLDERS or os.path.islink(folder))
