"""The files that belong to a project, and their lines."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from .files import SKIPPED_FOLDERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .files import StrPath

_BYTES_CHECKED_FOR_NUL = 8000
_GIT_SECONDS = 60
_SUGGESTED_FILES = 3
# A repository's config can name programs for git to run: a file monitor, and the transport of a partial clone.
_LIST_FILES = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
_NO_TRANSPORT = {"GIT_ALLOW_PROTOCOL": "none"}


class NotText(ValueError):
    """The file holds a NUL byte near its start, which is git's test too."""


def require_text(path: StrPath) -> None:
    """Raise NotText if the file is binary."""
    with open(path, "rb") as file:
        if b"\0" in file.read(_BYTES_CHECKED_FOR_NUL):
            raise NotText(f"{path} is binary, or text in UTF-16. For that, use read_text(path, encoding='utf-16').")


def read_lines(path: StrPath) -> Iterator[str]:
    """Yield a text file's lines without their endings or a BOM. As in git, only a line feed ends a line."""
    require_text(path)
    with open(path, encoding="utf-8-sig", errors="replace", newline="\n") as file:
        for line in file:
            yield line.removesuffix("\n").removesuffix("\r")


def existing_file(path: StrPath) -> Path:
    """Return the path with `~` expanded. If no file is there, raise an error that names files of the same name."""
    file = Path(os.path.expanduser(path))
    if file.is_file():
        return file
    if file.exists():
        raise OSError(f"{path} is not a regular file")
    namesakes = [each for each in project_files(".") if os.path.basename(each).lower() == file.name.lower()]
    message = f"{path}: no such file."
    if namesakes:
        message += f" Did you mean {' or '.join(namesakes[:_SUGGESTED_FILES])}?"
    raise FileNotFoundError(message)


def project_files(folder: str) -> list[str]:
    """List the files in `folder` that git does not ignore, sorted and relative to it. Links are left out.

    Where git lists nothing, the folder is walked: it is in no repository, or is ignored and was asked for by name.
    """
    found = []
    for name in _listed_by_git(folder) or _walk(folder):
        path = os.path.join(folder, name)
        if os.path.islink(path):
            continue
        if os.path.isfile(path):
            found.append(name)
        elif os.path.exists(os.path.join(path, ".git")):  # A submodule, or a repository inside this one.
            found += [f"{name}/{inner}" for inner in project_files(path)]
    return sorted(found)


def _listed_by_git(folder: str) -> set[str]:
    try:
        listing = subprocess.run(
            _LIST_FILES,
            cwd=folder,
            env={**os.environ, **_NO_TRANSPORT},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return set()
    names = {name.rstrip("/") for name in os.fsdecode(listing.stdout).split("\0")}
    return names - {"", "."}


def _walk(root: str) -> Iterator[str]:
    """Yield the files below `root`, and the repositories, which have their own rules. Skip caches and environments."""
    for folder, folders, names in os.walk(root):
        base = Path(folder).relative_to(root)
        for name in list(folders):
            if name in SKIPPED_FOLDERS or os.path.exists(os.path.join(folder, name, "pyvenv.cfg")):
                folders.remove(name)
            elif os.path.exists(os.path.join(folder, name, ".git")):
                folders.remove(name)
                names.append(name)
        for name in names:
            yield (base / name).as_posix()
