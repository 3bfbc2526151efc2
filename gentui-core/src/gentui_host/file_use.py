"""Notes which of the project's files the agent reads while it loads, such as a prompt, and which it writes."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gentui_host.user_files import is_user_file

_WRITING = os.O_WRONLY | os.O_RDWR
_SQLITE_SUFFIXES = ("", "-journal", "-wal", "-shm")
# What is in these changes all the time. They are in the project if that is at the root of a container.
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/")


class FileUse:
    """Listens to Python's audit events from when it is made."""

    def __init__(self, project_folders: list[str], on_write: Callable[[str], None]) -> None:
        """`on_write` is called just before the first write to each file."""
        self._prefixes = tuple(os.path.join(folder, "") for folder in project_folders)
        self._on_write = on_write
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._loading = False
        sys.addaudithook(self._on_audit_event)

    @property
    def read_while_loading(self) -> set[str]:
        """It has the files that were looked for in vain, which may yet be made."""
        return {file for file in self._read.copy() if not os.path.isdir(file)}

    @contextmanager
    def loading(self) -> Iterator[None]:
        self._loading = True
        try:
            yield
        finally:
            self._loading = False

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            path, _, flags = arguments
            if flags & _WRITING:
                self._note_write(self._project_file(path))
            elif self._loading and (file := self._project_file(path)):
                self._read.add(file)
        elif event == "os.rename":
            self._note_write(self._project_file(arguments[1]))
        elif event == "sqlite3.connect" and (file := self._project_file(arguments[0])):
            for suffix in _SQLITE_SUFFIXES:
                self._note_write(file + suffix)

    def _note_write(self, file: str) -> None:
        if file and file not in self._written:
            self._written.add(file)
            self._on_write(file)

    def _project_file(self, path: Any) -> str:
        """Return the full path of a file of the project's, and "" for anything else."""
        try:
            file = os.path.abspath(os.fsdecode(path))
        except (TypeError, OSError):
            # It is a descriptor, or the working folder has gone. An error in here would be that of the user's call.
            return ""
        if not file.startswith(self._prefixes) or file.startswith(_SYSTEM_FOLDERS) or file.endswith(".pyc"):
            return ""
        return file if is_user_file(file) else ""
