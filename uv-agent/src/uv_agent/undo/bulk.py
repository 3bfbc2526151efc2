"""The ignored things that snapshots do not hold: caches, and folders of dependencies and builds."""

from __future__ import annotations

import contextlib
import os
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from uv_agent.paths import digest

# fmt: off
_CACHES = frozenset({
    "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".import_linter_cache", ".cache",
    ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".vite", ".angular", ".gradle", ".sass-cache",
    ".coverage", ".eslintcache", ".DS_Store",
})
_DEPENDENCIES_AND_BUILDS = frozenset({
    ".venv", "venv", ".tox", ".nox", ".eggs", "site-packages", "__pypackages__", ".pixi", ".direnv", "node_modules",
    "bower_components", ".pnpm-store", "vendor", "Pods", ".terraform", ".dart_tool", "build", "_build", ".build",
    "dist", "target", "obj", "htmlcov",
})
# fmt: on
_CACHE_ENDINGS = (".pyc", ".pyo", ".o", ".class", ".tsbuildinfo", ".swp")
_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG", "conda-meta")
_NAMES_READ = 5_000
EMPTY_OUTLINE = digest(repr([[], []]))
"""The digest that `outline_folder` gives for a folder with nothing in it."""


@dataclass(frozen=True)
class Outline:
    digest: str
    entries: int
    """How many were met. There may be more, if this is past the limit."""


def is_cache(name: str) -> bool:
    """Say whether something, if it is ignored, is made again when needed. Undo neither holds nor names it."""
    return name in _CACHES or name.endswith(_CACHE_ENDINGS)


def holds_dependencies_or_a_build(path: str) -> bool:
    name = os.path.basename(path)
    if name in _DEPENDENCIES_AND_BUILDS or name.endswith(".egg-info"):
        return True
    return any(os.path.lexists(os.path.join(path, marker)) for marker in _MARKERS)


def outline_folder(path: str, limit: int, is_listed: Callable[[str], bool], *, folder_times: bool = False) -> Outline:
    """Digest the entries of a folder, the nearest `limit` at least, so that a change to them can be noticed.

    `is_listed` is given each file's path from the folder, and picks out those that the snapshot holds. With
    `folder_times`, the time of each folder that was not read to its end stands in for its entries. That does not suit
    a .venv, where a mere import adds a `__pycache__`.
    """
    facts: list[object] = []
    waiting = deque([""])
    cut_short = []
    while waiting and len(facts) <= limit:
        prefix = waiting.popleft()
        entries = _entries(os.path.join(path, prefix))
        if len(entries) == _NAMES_READ:
            cut_short.append(prefix)
        for entry in entries:
            name = prefix + entry.name
            if is_cache(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                waiting.append(f"{name}/")
                facts.append((name, _mode(entry) if len(facts) <= limit else None))
            elif not is_listed(name):
                facts.append((name, _size_and_time(entry.path) if len(facts) <= limit else None))
    times = []
    if folder_times:
        times = [_size_and_time(os.path.join(path, prefix)) for prefix in islice([*cut_short, *waiting], limit)]
    return Outline(digest(repr([facts, times])), len(facts))


def outline_repository(path: str) -> str:
    """Digest what shows that a repository's HEAD has moved."""
    facts = []
    for name in ("HEAD", "logs/HEAD"):
        with contextlib.suppress(OSError):
            facts.append(os.lstat(os.path.join(path, name)).st_mtime_ns)
    return digest(repr(facts))


def _entries(path: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(path) as entries:
            return sorted(islice(entries, _NAMES_READ), key=lambda entry: entry.name)
    except OSError:
        return []


def _mode(entry: os.DirEntry[str]) -> int | None:
    try:
        return entry.stat(follow_symlinks=False).st_mode
    except OSError:
        return None


def _size_and_time(path: str) -> tuple[int, int, int] | None:
    try:
        info = os.lstat(path)
    except OSError:
        return None
    return (info.st_mode, info.st_size, info.st_mtime_ns)
