"""The workspace's paths, for completing what the user types."""

from __future__ import annotations

import contextlib
import heapq
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from uv_agent.undo.git import UndoOff, git, split_nul

_MAX_PATHS = 50_000
SKIPPED_FOLDERS = {".git", ".venv", ".uv-agent", "__pycache__", "node_modules"}


def list_paths(workspace: Path) -> list[str]:
    """List the workspace's files. In a repository, leave out what git ignores. It blocks."""
    with contextlib.suppress(UndoOff, subprocess.TimeoutExpired):
        listed = git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=workspace, timeout=5)
        known_to_git = split_nul(listed.stdout)[:_MAX_PATHS]
        paths = [path for path in known_to_git if os.path.lexists(workspace / path)]
        if paths:
            return paths
    return list(islice(_walk(workspace), _MAX_PATHS))


def best_matches(paths: Sequence[str], typed: str, limit: int) -> list[str]:
    """Return the paths that best match what was typed.

    First come names that begin with it, then paths that hold it, then paths that hold its letters in order.
    """
    typed = typed.lower().removeprefix("./")
    in_order = re.compile("".join(f"[^{re.escape(letter)}]*+{re.escape(letter)}" for letter in typed))

    def rank(path: str) -> tuple[bool, bool, bool, int, str]:
        lower = path.lower()
        begins = lower.startswith(typed) or lower.rpartition("/")[2].startswith(typed)
        holds = typed in lower
        hidden = path.startswith(".")
        depth = path.count("/")
        return not begins, not holds, hidden, depth, path  # False sorts first.

    matches = (path for path in paths if in_order.match(path.lower()))
    return heapq.nsmallest(limit, matches, key=rank)


def _walk(workspace: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(workspace):
        folders[:] = [name for name in folders if name not in SKIPPED_FOLDERS]
        for name in files:
            yield (Path(folder) / name).relative_to(workspace).as_posix()
