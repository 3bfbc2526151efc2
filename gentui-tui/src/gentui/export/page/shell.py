"""Puts a page together as one file, under a policy that allows its own style and script and nothing else."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any

from gentui.export.page.packing import pack

_PACKAGE = "gentui.export.page"
_STYLES = ("theme.css", "conversation.css", "parts.css", "chart.css", "surface.css", "trace.css")
# They are joined into one script, so each may use what the others define.
_SCRIPTS = (
    "content.js",
    "elements.js",
    "prose.js",
    "chart.js",
    "parts.js",
    "surface.js",
    "conversation.js",
    "trace.js",
)


def render(command: str, content: dict[str, Any], package: str, assets: Sequence[str], *, images: bool = False) -> str:
    """Return the page of a command, which is to be written as UTF-8.

    `assets` are the page's own styles and scripts, in the `assets` folder of `package`. With `images`, it may show
    the pictures that it holds.
    """
    styles = [_asset(_PACKAGE, name) for name in _STYLES]
    scripts = [_asset(_PACKAGE, name) for name in _SCRIPTS]
    for name in assets:
        (styles if name.endswith(".css") else scripts).append(_asset(package, name))
    style = "\n".join(styles)
    script = "\n".join(scripts)
    return Template(_asset(_PACKAGE, "page.html")).substitute(
        command=command,
        images="img-src data:; " if images else "",
        style=style,
        style_hash=_policy_hash(style),
        script=script,
        script_hash=_policy_hash(script),
        content=pack(content),
    )


def _asset(package: str, name: str) -> str:
    return files(package).joinpath("assets", name).read_text(encoding="utf-8")


def _policy_hash(source: str) -> str:
    """Return the hash by which the Content-Security-Policy allows this style or script, and no other."""
    digest = hashlib.sha256(source.encode()).digest()
    return f"sha256-{base64.b64encode(digest).decode()}"
