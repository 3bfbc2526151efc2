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

from uv_agent.undo.git import UndoOff, git, names

_MOST = 50_000
_UNLISTED = {".git", ".venv", ".uv-agent", "__pycache__", "node_modules"}


def list_paths(workspace: Path) -> list[str]:
    """In a repository, what git does not ignore. It blocks."""
    with contextlib.suppress(UndoOff, subprocess.TimeoutExpired):
        listed = git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=workspace, timeout=5)
        if paths := [path for path in names(listed.stdout)[:_MOST] if os.path.lexists(workspace / path)]:
            return paths
    return list(islice(_walk(workspace), _MOST))


def best_matches(paths: Sequence[str], typed: str, limit: int) -> list[str]:
    """Names that begin with it, then paths that hold it, then paths that hold its letters in order."""
    typed = typed.lower().removeprefix("./")
    in_order = re.compile("".join(f"[^{re.escape(letter)}]*+{re.escape(letter)}" for letter in typed))

    def rank(path: str) -> tuple[bool, bool, bool, int, str]:
        lower = path.lower()
        begins = lower.startswith(typed) or lower.rpartition("/")[2].startswith(typed)
        return not begins, typed not in lower, path.startswith("."), path.count("/"), path

    return heapq.nsmallest(limit, (path for path in paths if in_order.match(path.lower())), key=rank)


def _walk(workspace: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(workspace):
        folders[:] = [name for name in folders if name not in _UNLISTED]
        yield from ((Path(folder) / name).relative_to(workspace).as_posix() for name in files)
