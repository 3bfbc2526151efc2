"""Explain a build that failed because the Python that a script asks for is not there."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable

from gentui_core.process import ProcessResult

RunUv = Callable[[list[str]], Awaitable[ProcessResult]]


async def explain_missing_python(run_uv: RunUv, request: str, setting: str) -> str | None:
    """Say that no Python fits `request`, which ones there are, and what to do. Returns None if one does fit.

    `setting` is how the script asked, such as `--python 3.14`. uv's own error names neither it nor a version.
    """
    found = await run_uv(["python", "find", "--offline", "--no-project", "--", request])
    if found.returncode == 0 or found.timed_out:
        return None
    sentences = [f"No installed Python fits {setting}, and uv could not download one."]
    if versions := await _installed_versions(run_uv):
        sentences.append(f"Installed: {', '.join(versions)}.")
    sentences.append("Ask for a version that is installed, or leave the request out.")
    sentences.append("If the script needs that version, the user can add it with `uv python install`.")
    return " ".join(sentences)


async def _installed_versions(run_uv: RunUv) -> list[str]:
    """List the versions that uv can find, each once and the newest first."""
    listing = await run_uv(["python", "list", "--offline", "--only-installed", "--output-format", "json"])
    if listing.returncode != 0 or listing.truncated:
        return []
    return list(dict.fromkeys(python["version"] for python in json.loads(listing.stdout)))
