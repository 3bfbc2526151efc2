"""Finds the files that `--record NAME` writes and `--replay NAME` reads."""

from __future__ import annotations

from pathlib import Path

from gentui.address import RECORDING_SUFFIXES
from gentui.paths import user_path
from gentui_core.errors import UsageError


def new_recording_path(name: str | Path) -> Path:
    """Return the file to record to, with .jsonl added if need be. Raises UsageError if it already holds something."""
    path = user_path(name)
    if path.suffix.lower() not in RECORDING_SUFFIXES:
        path = Path(f"{path}.jsonl")
    if path.is_file() and path.stat().st_size > 0:
        raise UsageError(f"{path} already exists", fix="Record under another name, or delete that file.")
    return path


def find_recording(name: str) -> Path:
    """Return the recording that `name` names, with or without its suffix."""
    candidates = [user_path(f"{name}{suffix}") for suffix in ("", *RECORDING_SUFFIXES)]
    for path in candidates:
        if path.is_file():
            return path
    looked_for = ", ".join(str(path) for path in candidates)
    raise UsageError(f"There is no recording {name}", f"Looked for {looked_for}.", "Make one with --record NAME.")
