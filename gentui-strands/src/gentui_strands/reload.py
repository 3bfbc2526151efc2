"""Loads a target again when one of its files is saved."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import site
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from contextvars import copy_context
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from gentui_core import GentuiError, UsageError
from gentui_strands.load import AgentLoader, LoadedAgent

# An editor's save is several events, and the file is only whole after the last.
_SETTLE_SECONDS = 0.05
_WRITE_EVENTS = ("modified", "created", "moved", "deleted")
_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_LIBRARY_PREFIXES = tuple(os.path.join(folder, "") for folder in _LIBRARY_FOLDERS)
_OUR_PACKAGES = {"gentui", "gentui_core", "gentui_strands", "gentui_agentcore"}


class _FileVersion(NamedTuple):
    """What tells one save of a file from the next."""

    modified_ns: int
    size: int
    inode: int


class Reloader(FileSystemEventHandler):
    """Watches the files that a target has imported, and loads it again when one changes.

    Make it before the first load: whatever has been imported by then is not the target's.
    """

    def __init__(
        self, loader: AgentLoader, *, notify: Callable[[str], None], on_reload: Callable[[LoadedAgent], None]
    ) -> None:
        self._loader = loader
        self._notify = notify
        self._on_reload = on_reload
        # It tells a file that ends by starting the app that it is being loaded as a target.
        self._context = copy_context()
        self._other_packages = {_top_package(name) for name in list(sys.modules)} | _OUR_PACKAGES
        self._other_packages.discard(_top_package(loader.module_name))
        self._load_began_ns = time.time_ns()
        self._versions: dict[Path, _FileVersion | None] = {}
        """Each watched file as it was loaded. None stands for a file that is gone, or for an unknown version."""
        self._last_load_failed = False
        self._closed = False
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._observer = Observer()
        self._watched_folders: set[Path] = set()

    def start(self) -> None:
        """Begin to watch. Call it after the first load."""
        self._observer.start()
        with self._lock:
            self._watch_imported_files()

    def reload_if_changed(self, retry_failed_load: bool = False) -> None:
        """Reload if a file has changed. Any thread may call it, and waits for a reload that has begun."""
        with self._lock:
            if self._closed:
                return
            self._watch_imported_files()
            current = {file: _version_of(file) for file in self._versions}
            changed = [file.name for file in current if current[file] != self._versions[file]]
            if changed or (retry_failed_load and self._last_load_failed):
                self._versions = current
                self._reload(", ".join(changed) or self._loader.location)

    def close(self) -> None:
        self._closed = True
        self._observer.stop()

    def on_any_event(self, event: FileSystemEvent) -> None:
        """Look for changes once the writes to Python files have settled. watchdog calls it."""
        paths = (os.fsdecode(event.src_path), os.fsdecode(event.dest_path))
        is_python_file = any(path.lower().endswith(".py") for path in paths)
        if event.event_type not in _WRITE_EVENTS or not is_python_file:
            return
        if self._timer is not None:
            self._timer.cancel()
        # A broken import may be waiting for a module that did not exist, and so is not watched.
        self._timer = threading.Timer(_SETTLE_SECONDS, lambda: self.reload_if_changed(retry_failed_load=True))
        self._timer.daemon = True
        self._timer.start()

    def _reload(self, changed_files: str) -> None:
        old_modules = self._unload_user_modules()
        self._delete_bytecode()
        self._load_began_ns = time.time_ns()
        try:
            loaded = self._context.run(self._loader.load)
        except GentuiError as error:
            self._keep_old_agent(old_modules, error)
            return
        self._last_load_failed = False
        self._watch_imported_files()
        self._on_reload(loaded)
        self._notify(f"Reloaded {changed_files}.")

    def _keep_old_agent(self, old_modules: dict[str, ModuleType], error: GentuiError) -> None:
        """Undo a load that failed, and tell the user."""
        self._watch_imported_files(also=_user_files_in_traceback(error))
        # The old agent's tools may still import the old modules.
        self._unload_user_modules()
        sys.modules.update(old_modules)
        self._last_load_failed = True
        self._notify(str(UsageError(f"{error.title}. The old agent stays.", error.detail, error.fix)))

    def _unload_user_modules(self) -> dict[str, ModuleType]:
        """Take the user's modules out of `sys.modules`, and return them."""
        modules = self._user_modules()
        for name in modules:
            del sys.modules[name]
        return modules

    def _delete_bytecode(self) -> None:
        """Delete the watched files' bytecode.

        Python trusts it if the size and the second match, which a quick one-letter edit leaves true.
        """
        for file in self._versions:
            with contextlib.suppress(OSError):
                os.unlink(importlib.util.cache_from_source(str(file)))

    def _user_modules(self) -> dict[str, ModuleType]:
        """Return the user's own modules, with the namespace packages that hold on to them."""
        imported = sys.modules.copy()
        modules = {}
        for name, module in imported.items():
            if not self._is_user_module(name, module):
                continue
            for parent in _parent_packages(name):
                if parent in imported:
                    modules[parent] = imported[parent]
            modules[name] = module
        return modules

    def _is_user_module(self, name: str, module: ModuleType) -> bool:
        if _top_package(name) in self._other_packages:
            return False
        return name == self._loader.module_name or _is_user_source(_file_of(module))

    def _watch_imported_files(self, also: Iterable[str] = ()) -> None:
        filenames = [_file_of(module) for module in self._user_modules().values()]
        filenames.extend(also)
        files = {Path(filename).resolve() for filename in filenames if filename}
        for file in files - self._versions.keys():
            self._versions[file] = self._loaded_version(file)
            self._watch_folder(file.parent)

    def _loaded_version(self, file: Path) -> _FileVersion | None:
        """Return the version of a file that was just imported, or None if it may have been saved after it was read."""
        version = _version_of(file)
        if version is not None and self._load_began_ns < version.modified_ns <= time.time_ns():
            return None
        return version

    def _watch_folder(self, folder: Path) -> None:
        if folder in self._watched_folders:
            return
        self._watched_folders.add(folder)
        try:
            self._observer.schedule(self, str(folder))
        except OSError as error:
            self._notify(f"Cannot watch {folder} ({error}). Edits there are read at your next message.")


def _top_package(module_name: str) -> str:
    return module_name.partition(".")[0]


def _parent_packages(module_name: str) -> list[str]:
    """Return `a` and `a.b` for `a.b.c`."""
    parts = module_name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]


def _file_of(module: object) -> str:
    """Return the file of an entry in `sys.modules`, or "" if it has none."""
    if not isinstance(module, ModuleType):
        return ""
    # A lazy module would take a plain getattr as its cue to load.
    file = object.__getattribute__(module, "__dict__").get("__file__")
    return file if isinstance(file, str) else ""


def _is_user_source(file: str) -> bool:
    is_library = file.startswith(_LIBRARY_PREFIXES) or f"{os.sep}site-packages{os.sep}" in file
    return file.endswith(".py") and not is_library


def _user_files_in_traceback(error: BaseException) -> list[str]:
    """Return the user's files that took part in a failed load.

    A module that failed to import is not in `sys.modules`, and it is the one that the user will edit next.
    """
    cause = error.__cause__
    if cause is None:
        return []
    files = [frame.filename for frame in traceback.extract_tb(cause.__traceback__)]
    if isinstance(cause, SyntaxError) and cause.filename:
        files.append(cause.filename)
    our_folder = Path(__file__).parent
    return [file for file in files if _is_user_source(file) and Path(file).parent != our_folder]


def _version_of(file: Path) -> _FileVersion | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return _FileVersion(status.st_mtime_ns, status.st_size, status.st_ino)
