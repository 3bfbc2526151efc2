"""Asks whether the user trusts the current folder. A headless command cannot ask, and refuses instead."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gentui.config.load import Settings, load_settings, trust_store
from gentui_core.errors import UsageError
from gentui_core.text import one_line

TRUST_FIX = "If you trust this folder, pass --trust, or run `gentui trust` here once."

_LONGEST_LINE = 300


def settings_after_asking(flags: Mapping[str, Any], path: Path | None = None, *, trust: bool = False) -> Settings:
    """Load the settings for the app, before it starts.

    If the folder needs trust and the user has not yet decided, this asks on the terminal and remembers the answer.
    """
    settings = load_settings(flags, path, trust=trust)
    held = [*settings.held_code, *settings.held_connection]
    if not held or not sys.stdin.isatty():
        return settings
    folder = Path.cwd()
    if trust_store().decision(folder) is not None:
        return settings
    try:
        trusted = _ask(folder, held)
    except EOFError:
        return settings
    trust_store().remember(folder, trusted)
    return load_settings(flags, path, trust=trusted)


def settings_without_asking(flags: Mapping[str, Any], path: Path | None = None, *, trust: bool = False) -> Settings:
    """Load the settings for a headless command, or raise UsageError if they need a trust that was not given.

    Headless commands load no plugins, so only connection settings can stop them.
    """
    settings = load_settings(flags, path, trust=trust)
    if settings.held_connection:
        raise UsageError(
            "This folder is not trusted, and its settings could run code or send your credentials elsewhere",
            "\n".join(settings.held_connection),
            TRUST_FIX,
        )
    return settings


def _ask(folder: Path, held: list[str]) -> bool:
    print(f"Files in {one_line(str(folder), _LONGEST_LINE)} could run code or send your credentials elsewhere:\n")
    for line in held:
        print(f"  {one_line(line, _LONGEST_LINE)}")
    answer = input("\nTrust this folder? [y/N] ")
    return answer.strip().lower() in ("y", "yes")
