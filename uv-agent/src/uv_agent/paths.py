"""Where uv-agent keeps its state, and the helpers that name and write its files."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from datetime import UTC, datetime
from pathlib import Path

SHORT_RUN_ID_CHARACTERS = len("run_") + 8
"""How much of a run's id the model is given."""
PROTECTED_NAMES = (".git", ".uv-agent", ".agents")
"""What is written in these would later run outside the sandbox, which makes a stand-in for each that is missing."""
_PROJECT_NAME_CHARACTERS = 40


def state_home() -> Path:
    return Path(os.environ.get("UV_AGENT_HOME") or "~/.uv-agent").expanduser().resolve()


def project_state(workspace: Path) -> Path:
    """Return the folder that holds a workspace's `threads/`, `runs/`, `scripts/` and `attachments/`."""
    safe_name = re.sub(r"[^A-Za-z0-9_-]+", "-", workspace.name).strip("-")
    name = safe_name[:_PROJECT_NAME_CHARACTERS] or "project"
    path_digest = digest(os.fsencode(workspace.resolve()), length=12)
    return state_home() / "projects" / f"{name}-{path_digest}"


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
    """Return the first `length` hex digits of the data's SHA-256."""
    if isinstance(data, str):
        data = data.encode(errors="backslashreplace")
    return hashlib.sha256(data).hexdigest()[:length]


def new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(8).hex()}"


def is_id(prefix: str, value: str) -> bool:
    """Say whether `value` is an id of this kind. Ids become file names, so this is also the guard against paths."""
    return re.fullmatch(rf"{prefix}_[A-Za-z0-9_-]{{1,64}}", value) is not None


def timestamp(seconds: float | None = None) -> str:
    """Format a Unix time, or the present, in ISO 8601."""
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="seconds")


def newest_first(folder: Path, pattern: str) -> list[tuple[Path, float]]:
    """List matching entries with the time of their last change. Another process may be deleting some of them."""
    found = []
    for path in folder.glob(pattern):
        with contextlib.suppress(FileNotFoundError):
            found.append((path, path.stat().st_mtime))
    return sorted(found, key=lambda entry: entry[1], reverse=True)
