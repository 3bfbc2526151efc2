"""Tells the user's own code from libraries and from ours."""

from __future__ import annotations

import os
import site
import sys
from functools import cache
from types import ModuleType

OUR_PACKAGES = ("gentui", "gentui_core", "gentui_host", "gentui_strands", "gentui_agentcore")

_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_LIBRARY_FOLDERS = (_STANDARD_LIBRARY, site.getusersitepackages(), *site.getsitepackages())
_LIBRARY_PREFIXES = tuple(os.path.join(folder, "") for folder in _LIBRARY_FOLDERS)
# The parent also gives this name to the folders that it installs adapters in.
_SITE_PACKAGES = f"{os.sep}site-packages{os.sep}"


def is_user_file(path: str) -> bool:
    """Return whether a file is outside the standard library, every installed package and our own."""
    if not path or path.startswith("<"):
        return False
    if path.startswith(_LIBRARY_PREFIXES) or _SITE_PACKAGES in path:
        return False
    return not is_our_file(path)


def is_our_file(path: str) -> bool:
    return path.startswith(_our_folders(tuple(file_of(sys.modules.get(name)) for name in OUR_PACKAGES)))


def file_of(module: object) -> str:
    """Return the file of an entry in `sys.modules`, or "" if it has none."""
    if not issubclass(type(module), ModuleType):
        return ""
    # A lazy module would take a plain getattr as its cue to load.
    file = object.__getattribute__(module, "__dict__").get("__file__")
    return file if isinstance(file, str) else ""


@cache
def _our_folders(package_files: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(os.path.join(os.path.dirname(file), "") for file in package_files if file)
