"""Runs the uv that is installed with us."""

from __future__ import annotations

import asyncio
import os
from pathlib import Path

from gentui_core.process import run_process
from gentui_core.redact import redact_url

_LONGEST_OUTPUT = 1_000_000


class UvError(Exception):
    """uv has failed. The message is what it said."""


def run_uv(*arguments: str | Path, folder: Path) -> str:
    """Run uv, which reads the settings of the project in `folder`, and return its output. Call it outside any loop."""
    from uv import find_uv_bin

    command = [find_uv_bin(), "--color", "never", *map(str, arguments)]
    variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    running = run_process(command, cwd=folder, env=variables, max_output=_LONGEST_OUTPUT)
    result = asyncio.run(running)
    if result.returncode != 0:
        raise UvError(_without_logins(result.stderr.strip()))
    return result.stdout


def _without_logins(text: str) -> str:
    """Take the credentials out of the index addresses that uv quotes."""
    return " ".join(redact_url(word) if "://" in word else word for word in text.split(" "))
