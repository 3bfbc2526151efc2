"""Keeping a workspace's programs and libraries from what starts outside the sandbox, such as git and uv.

An activated .venv puts a folder of the workspace on PATH, and a script could leave a `git` there.
"""

from __future__ import annotations

import os
from pathlib import Path

_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH")
_MAX_LINKS = 40

_writable_by_scripts: set[Path] = set()


def distrust(folder: Path) -> None:
    """Note that scripts can write in a folder, so that this process never takes a program from there."""
    _writable_by_scripts.add(folder.resolve())


def trusted_search_paths(cwd: Path) -> dict[str, str]:
    """Return each search path that is set, without its relative entries and those that scripts can write in."""
    cleaned = {}
    for name in _SEARCH_PATHS:
        if name in os.environ:
            entries = [entry for entry in os.environ[name].split(os.pathsep) if _is_trusted(entry, cwd)]
            # An empty list would stand for the current folder.
            cleaned[name] = os.pathsep.join(entries) or os.devnull
    return cleaned


def find_program(name: str, cwd: Path) -> str | None:
    """Return the full path of a program on PATH, passing over any that scripts could have put there."""
    for folder in os.get_exec_path():
        program = os.path.join(folder, name)
        if os.path.isfile(program) and os.access(program, os.X_OK) and _is_trusted(program, cwd):
            return program
    return None


def _is_trusted(path: str, cwd: Path) -> bool:
    """Follow a path one name at a time, and say whether it stays clear of the workspaces, links included."""
    if not os.path.isabs(path):
        return False
    distrusted = {str(folder) for folder in (cwd, *_writable_by_scripts.copy())}
    names = list(Path(path).parts)
    place = ""
    links = 0
    while names:
        place = os.path.normpath(os.path.join(place, names.pop(0)))
        if place in distrusted or links > _MAX_LINKS:
            return False
        if os.path.islink(place):
            names = [*Path(os.readlink(place)).parts, *names]
            place = os.path.dirname(place)
            links += 1
    return True
