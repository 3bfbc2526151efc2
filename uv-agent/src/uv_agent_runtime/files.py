"""Text and JSON files."""

from __future__ import annotations

import fnmatch
import json
import os
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    StrPath = str | os.PathLike[str]

SKIPPED_FOLDERS = {
    ".git",
    ".hg",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".uv-agent",
    ".venv",
    "__pycache__",
    "node_modules",
}


def read_text(path: StrPath, *, encoding: str = "utf-8") -> str:
    """Read a file as it is, so that writing it back keeps its line endings."""
    return Path(path).read_bytes().decode(encoding)


def write_text(path: StrPath, text: str, *, encoding: str = "utf-8") -> Path:
    """Write a file, making its folders."""
    data = text.encode(encoding)
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data)
    return target


def read_json(path: StrPath) -> Any:
    return json.loads(Path(path).read_bytes())


def write_json(path: StrPath, value: Any) -> Path:
    return write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def list_files(root: StrPath = ".", *, pattern: str = "*") -> list[str]:
    """List the files whose name or path matches, sorted and relative to `root`. Skip version control and caches."""
    if not os.path.isdir(root):
        raise NotADirectoryError(f"{os.fspath(root)} is not a folder")
    # In a glob `**/` also stands for no folder at all, which fnmatch does not know.
    patterns = {pattern, pattern.replace("**/", "")}
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in SKIPPED_FOLDERS]
        base = Path(folder).relative_to(root)
        for name in names:
            path = (base / name).as_posix()
            if any(fnmatch.fnmatch(name, each) or fnmatch.fnmatch(path, each) for each in patterns):
                found.append(path)
    return sorted(found)
