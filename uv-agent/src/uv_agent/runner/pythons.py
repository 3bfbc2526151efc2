"""Explain a build that failed because the Python that a script asks for is not there."""

from __future__ import annotations

import json
from pathlib import Path

from gentui_core.process import run_process

_QUERY_SECONDS = 30
_LISTING_CHARACTERS = 1_000_000


async def explain_missing_python(uv: str, request: str, setting: str, cwd: Path, env: dict[str, str]) -> str | None:
    """Say that no Python fits `request`, which ones there are, and what to do. Returns None if one does fit.

    `setting` is how the script asked, such as `--python 3.14`. uv's own error names neither it nor a version.
    """
    env = {name: value for name, value in env.items() if name != "VIRTUAL_ENV"}
    find = [uv, "python", "find", "--offline", "--no-project", "--", request]
    found = await run_process(find, cwd=cwd, env=env, timeout=_QUERY_SECONDS)
    if found.returncode == 0 or found.timed_out:
        return None
    sentences = [f"No installed Python fits {setting}, and uv could not download one."]
    if versions := await _installed_versions(uv, cwd, env):
        sentences.append(f"Installed: {', '.join(versions)}.")
    sentences.append("Ask for a version that is installed, or leave the request out.")
    sentences.append("If the script needs that version, the user can add it with `uv python install`.")
    return " ".join(sentences)


async def _installed_versions(uv: str, cwd: Path, env: dict[str, str]) -> list[str]:
    """List the versions that uv can find, each once and the newest first."""
    command = [uv, "python", "list", "--offline", "--only-installed", "--output-format", "json"]
    listing = await run_process(command, cwd=cwd, env=env, timeout=_QUERY_SECONDS, max_output=_LISTING_CHARACTERS)
    if listing.returncode != 0 or listing.truncated:
        return []
    return list(dict.fromkeys(python["version"] for python in json.loads(listing.stdout)))
