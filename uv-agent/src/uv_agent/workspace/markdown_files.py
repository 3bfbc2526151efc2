"""Finding and reading the Markdown files that hold rules and skills."""

from __future__ import annotations

import os
from pathlib import Path

_READ_CHARACTERS = 64_000
_DESCRIPTION_CHARACTERS = 1024
_LINK_TARGET_ENDINGS = (".md", ".mdc", ".markdown", "rules")  # The last is for .cursorrules and its like.


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def read_start(path: Path, warnings: list[str]) -> str:
    """Read the start of a file. One that cannot be read adds a warning, and counts as empty."""
    if not os.path.isfile(path):
        if os.path.islink(path):
            warnings.append(f"{path} was not loaded: it is a link that leads to no file.")
        return ""
    # A cloned repository must not be able to send the model a key or a .env file.
    if not os.path.realpath(path).lower().endswith(_LINK_TARGET_ENDINGS):
        warnings.append(f"{path} was not loaded: it is a link to a file that is not Markdown.")
        return ""
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(_READ_CHARACTERS)
    except UnicodeError:
        warnings.append(f"{path} was not loaded: it is not UTF-8. Save it again as UTF-8.")
    except OSError as error:
        warnings.append(f"{path} was not loaded: {error.strerror}")
    return ""


def short_line(text: str) -> str:
    """Fit a name or a description on one line of a list."""
    return " ".join(text.split())[:_DESCRIPTION_CHARACTERS]
