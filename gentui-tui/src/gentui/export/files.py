"""Chooses the file of an export, and writes it."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from gentui.paths import user_path
from gentui_core.errors import UsageError

Format: TypeAlias = Literal["html", "md"]
Say: TypeAlias = Callable[..., str]
"""Translates English words, and puts any values in the places that {} marks."""

_FORMATS: dict[str, Format] = {".html": "html", ".htm": "html", ".md": "md", ".markdown": "md"}


class Destination(NamedTuple):
    path: Path
    format: Format


def destination_for(name: str, stem: str, say: Say = str.format) -> Destination:
    """Return where the name that the user typed leads. Without an extension, it is a page.

    With no name or that of a folder, the file is named after `stem`. Raises UsageError for an unknown extension.
    """
    path = _file_or_default(name, f"{stem}.html")
    if not path.suffix:
        path = Path(f"{path}.html")
    if path.suffix.lower() not in _FORMATS:
        fix = say("End the name in .html for a web page, or in .md for Markdown.")
        raise UsageError(say("{} is not a format that can be exported", path.suffix), fix=fix)
    return Destination(path, _FORMATS[path.suffix.lower()])


def markdown_destination(name: str, stem: str) -> Destination:
    """Return a Markdown file of any name. Only one that a browser would open as HTML gets the page instead."""
    path = _file_or_default(name, f"{stem}.md")
    return Destination(path, _FORMATS.get(path.suffix.lower(), "md"))


def write_file(path: Path, text: str, *, replace: bool = False, say: Say = str.format) -> None:
    """Write a new file, and its folder if need be. Raises UsageError, and leaves no half of a file, if it cannot."""
    data = text.encode(errors="replace")
    was_opened = False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb" if replace else "xb") as file:
            was_opened = True
            file.write(data)
    except (OSError, ValueError) as error:
        if was_opened:
            path.unlink(missing_ok=True)
        cause = error.strerror if isinstance(error, OSError) else error
        raise UsageError(say("Cannot write {}", path), fix=say("{}. Give another name.", cause)) from None


def _file_or_default(name: str, default_name: str) -> Path:
    # A terminal puts a path in quotes when a file is dropped on it.
    name = name.strip("\"'")
    path = user_path(name)
    if name.endswith(("/", os.sep)) or os.path.isdir(path):
        return path / default_name
    return path
