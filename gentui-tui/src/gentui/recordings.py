"""The files that `--record NAME` writes and `--replay NAME` reads."""

from __future__ import annotations

from pathlib import Path

from gentui.address import RECORDING_SUFFIXES
from gentui.paths import user_path
from gentui_core.errors import UsageError


def new_recording_path(name: str | Path) -> Path:
    path = user_path(name)
    if path.suffix.lower() not in RECORDING_SUFFIXES:
        path = Path(f"{path}.jsonl")
    if path.is_file() and path.stat().st_size:
        raise UsageError(f"{path} already exists", fix="Record under another name, or delete that file.")
    return path


def find_recording(name: str) -> Path:
    paths = [user_path(f"{name}{suffix}") for suffix in ("", *RECORDING_SUFFIXES)]
    found = next((path for path in paths if path.is_file()), None)
    if found is None:
        raise UsageError(
            f"There is no recording {name}", f"Looked for {', '.join(map(str, paths))}.", "Make one with --record NAME."
        )
    return found
