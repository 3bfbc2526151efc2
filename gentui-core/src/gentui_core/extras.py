"""Says how to add one of Gentui's extras to the way that it is installed."""

from __future__ import annotations

import json
import os
import shlex
import sys
import tomllib
from pathlib import Path
from typing import Any

from gentui_core.redact import redact_url

_EXTRAS_BY_PACKAGE = {"gentui_strands": "strands", "gentui_agentcore": "agentcore", "PIL": "images", "a2ui": "a2ui"}
_UNKNOWN_WHEELS = "FOLDER_OF_GENTUI_WHEELS"


def how_to_add(extra: str) -> str:
    """Return a sentence with the command. It names our own source, since PyPI's `gentui` is another project."""
    from importlib.util import find_spec

    # uv replaces a tool's whole install, so the command keeps the extras that are there.
    extras = {extra, *(name for package, name in _EXTRAS_BY_PACKAGE.items() if find_spec(package))}
    source = _source_arguments(f"gentui[{','.join(sorted(extras))}]")
    if _tool_receipt() is not None:
        command = ["uv", "tool", "install", *source]
    elif _is_in_uv_cache():
        command = ["uvx", *source[:-1], "--from", source[-1], "gentui", *sys.argv[1:]]
    else:
        command = ["uv", "pip", "install", "--python", sys.executable, *source]
    return f"This adds it, and docs/guides/install.md has other ways:\n{shlex.join(command)}"


def _source_arguments(name: str) -> list[str]:
    """Return the arguments that install `name` from where this Gentui came from. The requirement is the last."""
    from importlib.metadata import distribution

    installed = distribution("gentui")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    url = redact_url(origin.get("url", ""))
    if "vcs_info" in origin:
        revision = origin["vcs_info"].get("requested_revision")
        if revision:
            url += f"@{revision}"
        return [f"{name} @ git+{url}#subdirectory=gentui-tui"]
    if "dir_info" in origin:
        return [f"{name} @ {url}"]
    return ["--find-links", _wheels_folder(url), f"{name}=={installed.version}"]


def _wheels_folder(wheel_url: str) -> str:
    if wheel_url:
        return wheel_url.rpartition("/")[0]
    receipt = _tool_receipt() or {}
    folders = receipt.get("tool", {}).get("options", {}).get("find-links", [])
    if folders:
        return redact_url(folders[0])
    return os.environ.get("UV_FIND_LINKS") or _UNKNOWN_WHEELS


def _tool_receipt() -> dict[str, Any] | None:
    """Return what `uv tool install` has noted about this environment, if it made it."""
    file = Path(sys.prefix, "uv-receipt.toml")
    return tomllib.loads(file.read_text(encoding="utf-8")) if file.is_file() else None


def _is_in_uv_cache() -> bool:
    """Return whether `uvx` has made this environment. uv's cache has a tag file, as the environment itself does."""
    return any((folder / "CACHEDIR.TAG").is_file() for folder in Path(sys.prefix).resolve().parents)
