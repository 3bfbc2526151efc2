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
    from importlib.metadata import distribution

    installed = distribution("gentui")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    extras = ",".join(sorted({extra, *_installed_extras()}))
    if _is_missing_folder(origin):
        advice = "The clone that Gentui was installed from has moved or is gone. Run this in the root of a clone:"
        source = [f"./gentui-tui[{extras}]"]
    else:
        advice = "To add it, run this command (docs/guides/install.md has other ways):"
        source = _source_arguments(f"gentui[{extras}]", origin, installed.version)

    if _tool_receipt() is not None:
        # If the clone has changed, uv would otherwise pair its new gentui with the old gentui-core.
        flags = ["--reinstall"] if "dir_info" in origin else []
        command = ["uv", "tool", "install", *flags, *source]
    elif _is_in_uv_cache():
        command = ["uvx", *source[:-1], "--from", source[-1], "gentui", *sys.argv[1:]]
    else:
        command = ["uv", "pip", "install", "--python", sys.executable, *source]
    return f"{advice}\n{shlex.join(command)}"


def _installed_extras() -> set[str]:
    """Return the extras that are there. uv replaces a tool's whole install, so the command must name them again."""
    from importlib.util import find_spec

    extras = {name for package, name in _EXTRAS_BY_PACKAGE.items() if find_spec(package)}
    receipt = _tool_receipt() or {}
    for requirement in receipt.get("tool", {}).get("requirements", []):
        if requirement["name"] == "gentui":
            extras.update(requirement.get("extras", []))
    return extras


def _is_missing_folder(origin: dict[str, Any]) -> bool:
    """Return whether Gentui was installed from a folder that is no longer there."""
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    return "dir_info" in origin and not Path(url2pathname(urlsplit(origin["url"]).path)).is_dir()


def _source_arguments(name: str, origin: dict[str, Any], version: str) -> list[str]:
    """Return the arguments that install `name` from where this Gentui came from. The requirement is the last."""
    url = redact_url(origin.get("url", ""))
    if "vcs_info" in origin:
        revision = origin["vcs_info"].get("requested_revision")
        if revision:
            url += f"@{revision}"
        return [f"{name} @ git+{url}#subdirectory=gentui-tui"]
    if "dir_info" in origin:
        return [f"{name} @ {url}"]
    return ["--find-links", _wheels_folder(url), f"{name}=={version}"]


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
