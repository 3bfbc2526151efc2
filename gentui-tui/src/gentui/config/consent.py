"""The one question about a folder, and what headless commands do in its place."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gentui.config.load import Settings, load_settings, trust_store
from gentui_core.errors import UsageError
from gentui_core.text import one_line

TRUST_FIX = "If you trust this folder, pass --trust, or run `gentui trust` here once."


def settings_after_asking(flags: Mapping[str, Any], path: Path | None = None, *, trust: bool = False) -> Settings:
    """Asks on the terminal, before the app starts, if the folder wants something and the user has not decided."""
    settings = load_settings(flags, path, trust=trust)
    wanted = [*settings.held_code, *settings.held]
    if not wanted or not sys.stdin.isatty() or trust_store().decision(Path.cwd()) is not None:
        return settings
    print(f"{one_line(str(Path.cwd()), 300)} can run code, or decide where your credentials go:\n")
    print(*(f"  {one_line(line, 300)}" for line in wanted), sep="\n")
    try:
        trusted = input("\nTrust this folder? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return settings
    trust_store().remember(Path.cwd(), trusted)
    return load_settings(flags, path, trust=trusted)


def settings_without_asking(flags: Mapping[str, Any], path: Path | None = None, *, trust: bool = False) -> Settings:
    """Headless commands load no plugins, so only connection settings can stop them."""
    settings = load_settings(flags, path, trust=trust)
    if settings.held:
        raise UsageError(
            "This folder is not trusted, and would decide what runs or where your credentials go",
            "\n".join(settings.held),
            TRUST_FIX,
        )
    return settings
