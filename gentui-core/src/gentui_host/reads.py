"""Notes which of the project's files the agent reads while it loads, such as a prompt. A reload depends on them."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gentui_host.user_files import is_user_file

_WRITING = os.O_WRONLY | os.O_RDWR


class FileReads:
    """Listens to Python's audit events from when it is made.

    A file that the agent writes is its data, and is left out. Each write would otherwise cause a reload.
    """

    def __init__(self, project_folders: list[str], on_file_dropped: Callable[[], None]) -> None:
        """`on_file_dropped` is called just before the first write to a file that was read."""
        self._on_file_dropped = on_file_dropped
        self._prefixes = tuple(os.path.join(folder, "") for folder in project_folders)
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._loading = False
        sys.addaudithook(self._on_audit_event)

    @property
    def files(self) -> set[str]:
        """What was read and never written. It has the files that were looked for in vain, which may yet be made."""
        return {file for file in self._read - self._written if not os.path.isdir(file)}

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
                self._note_write(path)
            elif self._loading and (file := self._project_file(path)):
                self._read.add(file)
        elif event == "os.rename":
            self._note_write(arguments[1])

    def _note_write(self, path: Any) -> None:
        file = self._project_file(path)
        if not file or file in self._written:
            return
        self._written.add(file)
        if file in self._read and not self._loading:
            self._on_file_dropped()

    def _project_file(self, path: Any) -> str:
        """Return the full path of a file of the project's, and "" for anything else."""
        if isinstance(path, int):
            return ""
        try:
            file = os.path.abspath(os.fsdecode(path))
        except OSError:
            # The working folder has been deleted. An error in here would become that of the user's call.
            return ""
        is_ours_to_watch = file.startswith(self._prefixes) and is_user_file(file) and not file.endswith(".pyc")
        return file if is_ours_to_watch else ""
