"""Where Gentui keeps things."""

from __future__ import annotations

import os
from pathlib import Path

PROJECT_CONFIG = "gentui.toml"
PROJECT_PLUGINS = "gentui_plugins"


def user_path(name: str | Path) -> Path:
    """Return a path that the user typed, with its `~` expanded.

    Unlike `Path.expanduser`, this leaves the `~` of an unknown user alone, and does not raise.
    """
    if "\0" in str(name):
        # Whatever opens it will report that.
        return Path(name)
    return Path(os.path.expanduser(name))


def is_plugin_path(name: str) -> bool:
    """Say whether a plugin is named by the path of its file or folder, and not as a module."""
    return name.endswith(".py") or "/" in name or "\\" in name


def config_folder() -> Path:
    base = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(base) / "gentui"


def state_folder() -> Path:
    base = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(base) / "gentui"
