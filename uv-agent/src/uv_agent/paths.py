"""Where uv-agent keeps its state."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from datetime import UTC, datetime
from pathlib import Path


def state_home() -> Path:
    return Path(os.environ.get("UV_AGENT_HOME") or "~/.uv-agent").expanduser().resolve()


def project_state(workspace: Path) -> Path:
    """The folder that holds a workspace's `threads/`, `runs/`, `scripts/` and `attachments/`."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", workspace.name).strip("-")[:40] or "project"
    return state_home() / "projects" / f"{name}-{digest(os.fsencode(workspace.resolve()), 12)}"


def ignore_in_git(folder: Path) -> None:
    """Make an existing folder ignore itself, since it can hold keys. A read-only checkout stays as it is."""
    with contextlib.suppress(OSError), (folder / ".gitignore").open("x") as file:
        file.write("*\n")


def write_private(path: Path, data: bytes) -> None:
    """Replace a file in one step, readable by its owner alone."""
    staged = path.with_name(f".{new_id('tmp')}")
    try:
        with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def digest(data: str | bytes, length: int = 16) -> str:
    return hashlib.sha256(data.encode(errors="backslashreplace") if isinstance(data, str) else data).hexdigest()[
        :length
    ]


def new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(8).hex()}"


def is_id(prefix: str, value: str) -> bool:
    """Ids become file names, so this is also the guard against paths."""
    return re.fullmatch(rf"{prefix}_[A-Za-z0-9_-]{{1,64}}", value) is not None


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="seconds")


def newest_first(folder: Path, pattern: str) -> list[tuple[Path, float]]:
    """Matching entries with the time of their last change. Another process may be deleting some of them."""
    found = []
    for path in folder.glob(pattern):
        with contextlib.suppress(FileNotFoundError):
            found.append((path, path.stat().st_mtime))
    return sorted(found, key=lambda entry: entry[1], reverse=True)
