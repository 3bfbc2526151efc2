"""Parses the address of a target. The command line, config files and suites all go by this one reading."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from gentui.paths import user_path
from gentui_core.redact import MODEL_SCHEMES

RESERVED_NAMES = ("run", "test", "check", "serve", "config", "trust")
"""These subcommands are typed where a target is, so no target can have one of their names."""
COMMANDS = (*RESERVED_NAMES, "export")
"""A target may be called `export`. The command differs from it by the recording that follows."""

RECORDING_SUFFIXES = (".jsonl", ".json")
PYTHON = "python"
"""The kind of an agent in a Python file, module or folder."""

# A scheme has at least two characters, so that a drive letter is not one.
_URL = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]+)://")
_ARN_PREFIX = "arn:"
_FILE_AND_ATTRIBUTE = re.compile(r".+\.py(:[\w.]+)?", re.IGNORECASE)
_MODULE_AND_ATTRIBUTE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
# A bare name is one from `[targets]`, so a folder must look like a path. A langgraph.json stands for its folder.
_FOLDER = re.compile(r"(\.\.?|~)([/\\].*)?|([A-Za-z]:)?[/\\].*|(.*[/\\])?langgraph\.json")
# What follows the last colon is an attribute, unless it holds a path separator, as it does after a drive letter.
_LAST_COLON = re.compile(r"(?P<location>.+):(?P<attribute>[^:/\\]*)")


@dataclass(frozen=True)
class Address:
    """The address of a target, as `parse_address` reads it."""

    text: str
    kind: str | None
    """The name of the `gentui.targets` entry point that serves it. None for any other text, such as a target's name."""
    file: str | None = None
    """The recording, Python file or folder that it names, as it was typed."""
    attribute: str = ""
    """The agent's name in its file or module, which follows the colon."""

    @property
    def is_module(self) -> bool:
        return self.kind == PYTHON and self.file is None

    @property
    def is_model(self) -> bool:
        """Whether it names a bare model, as `openai://MODEL` does."""
        return self.kind in MODEL_SCHEMES

    def anchored_to(self, folder: Path) -> str:
        """Return the address with its file, if it has one, taken as relative to `folder`."""
        if self.file is None:
            return self.text
        return self._with_file(str(folder / user_path(self.file)))

    def relative_to(self, folder: Path) -> str:
        """Return the address as a file in `folder` should spell it. `anchored_to` reads it back."""
        if self.file is None:
            return self.text
        return self._with_file(_path_from(folder, user_path(self.file)).as_posix())

    def _with_file(self, file: str) -> str:
        if file.startswith(_ARN_PREFIX) or parse_address(file).file is None:
            # pathlib has dropped the "./" that tells this file from an ARN, or this folder from a name.
            file = f"./{file}"
        return f"{file}:{self.attribute}" if self.attribute else file


def parse_address(text: str) -> Address:
    """Work out what kind of target `text` names. This goes by the text alone, and never looks at the disk."""
    if url := _URL.match(text):
        scheme = url["scheme"].lower()
        return Address(text, "http" if scheme == "https" else scheme)
    if text == "demo":
        return Address(text, "demo")
    if text.startswith(_ARN_PREFIX):
        return Address(text, "agentcore")
    if text.lower().endswith(RECORDING_SUFFIXES) and Path(text).name != "langgraph.json":
        return Address(text, "replay", file=text)
    return _python_address(text)


def with_folder_marked(text: str) -> str:
    """Return `./name` for a `name` that is no target as it stands, but is a folder here."""
    location, _ = _split_attribute(text)
    if parse_address(location).kind is None and os.path.isdir(location) and not _is_module_here(text):
        return f"./{text}"
    return text


def _is_module_here(text: str) -> bool:
    """Return whether `package:name` is meant as a module, as it is unless that folder has a langgraph.json."""
    location, _ = _split_attribute(text)
    return parse_address(text).is_module and not os.path.isfile(os.path.join(location, "langgraph.json"))


def _path_from(folder: Path, file: Path) -> Path:
    """Return a path that leads from `folder` to `file`, and that is relative if it can be."""
    try:
        relative = os.path.relpath(file, folder)
        if os.path.realpath(folder / relative) != os.path.realpath(file):
            # The folder is reached through a symbolic link, so ".." leads to the parent of the real one.
            relative = os.path.relpath(os.path.realpath(file), os.path.realpath(folder))
    except ValueError:
        # On Windows, no relative path leads to another drive.
        return file.absolute()
    return Path(relative)


def _python_address(text: str) -> Address:
    """Tell a Python file from a folder and a module, as `gentui_core.hosting.project` does when it loads them."""
    location, attribute = _split_attribute(text)
    if _FOLDER.fullmatch(location):
        return Address(text, PYTHON, location, attribute)
    if _FILE_AND_ATTRIBUTE.fullmatch(text) or _MODULE_AND_ATTRIBUTE.fullmatch(text):
        file = location if location.lower().endswith(".py") else None
        return Address(text, PYTHON, file, attribute)
    return Address(text, None)


def _split_attribute(text: str) -> tuple[str, str]:
    if parts := _LAST_COLON.fullmatch(text):
        return parts["location"], parts["attribute"]
    return text, ""
