"""Keeps the bytecode that the child compiles in a folder of ours, so that the user's environment is never written.

PYTHONPYCACHEPREFIX would do that too, but it ignores the bytecode that the environment already has.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from importlib import machinery
from typing import Any

from gentui_host.user_files import is_user_file


def keep_bytecode_in(folder: str) -> None:
    """From now on, write bytecode under `folder`, and look there first."""

    def copy_of(path: str) -> str:
        _, without_drive = os.path.splitdrive(os.path.abspath(path))
        return folder + without_drive

    class Loader(machinery.SourceFileLoader):
        def get_data(self, path: str) -> bytes:
            if path.endswith(".pyc") and os.path.exists(copy_of(path)):
                return super().get_data(copy_of(path))
            return super().get_data(path)

        def set_data(self, path: str, data: Any, **options: Any) -> None:
            super().set_data(copy_of(path), data, **options)

        def path_stats(self, path: str) -> Mapping[str, Any]:
            """Date the user's files in nanoseconds. In seconds, a quick one-letter edit would get the old bytecode."""
            if not is_user_file(path):
                return super().path_stats(path)
            status = os.stat(path)
            return {"mtime": status.st_mtime_ns ^ (status.st_mtime_ns >> 32), "size": status.st_size}

    hook = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (Loader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )
    sys.path_hooks.insert(0, hook)
    sys.path_importer_cache.clear()
    # The parent starts Python with -B, for what is imported before this.
    sys.dont_write_bytecode = False
