"""Find the project's files that a glob names."""

from __future__ import annotations

import fnmatch
import os
import re
from pathlib import Path

from .project_files import project_files

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def files_matching(glob: str) -> list[str]:
    """List the files for a glob, a folder or one file's path.

    As in `.gitignore`, a glob that does not start with a folder that exists matches at any depth, and one that matches
    a folder takes all of its files.
    """
    path = Path(os.path.expanduser(glob))
    if os.path.isfile(path):
        return [path.as_posix()]
    if braces := _BRACES.search(glob):
        choices = [glob[: braces.start()] + choice.strip() + glob[braces.end() :] for choice in braces[1].split(",")]
        return [file for choice in choices for file in files_matching(choice)]
    folder = next((each for each in (path, *path.parents) if os.path.isdir(each)), Path())
    parts = path.relative_to(folder).parts
    if folder == Path() and not glob.startswith("./"):
        parts = ("**", *parts)
    names = [name for name in project_files(str(folder)) if _matches(parts, name.split("/"))]
    return [(folder / name).as_posix() for name in names]


def _matches(parts: tuple[str, ...], names: list[str]) -> bool:
    """Say whether a glob's parts match a path's names, or those of a folder above it."""
    if not parts:
        return True
    if parts[0] == "**":
        return any(_matches(parts[1:], names[skipped:]) for skipped in range(len(names)))
    if not names:
        return False
    is_same = names[0] == parts[0] or fnmatch.fnmatch(names[0], parts[0])
    return is_same and _matches(parts[1:], names[1:])
