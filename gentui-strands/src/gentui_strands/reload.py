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
from collections.abc import Callable
from contextvars import copy_context
from pathlib import Path
from types import ModuleType

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from gentui_core import GentuiError, UsageError
from gentui_strands.load import Location
from gentui_strands.members import Root
from gentui_strands.threads import Source

Stamp = tuple[int, int, int] | None

# An editor's save is several events, and the file is only whole after the last.
_SETTLE_SECONDS = 0.05
_WRITES = ("modified", "created", "moved", "deleted")
_LIBRARIES = tuple(
    os.path.join(folder, "")
    for folder in (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
)
_OURS = ("gentui", "gentui_core", "gentui_strands", "gentui_agentcore")


class Reloader(FileSystemEventHandler):
    """Make it before the first load: whatever has been imported by then is not the target's."""

    def __init__(self, location: Location, notify: Callable[[str], None]) -> None:
        self._location = location
        self._notify = notify
        # It tells a file that ends by starting the app that it is being loaded as a target.
        self._context = copy_context()
        self._foreign = {name.partition(".")[0] for name in list(sys.modules)} | set(_OURS)
        self._foreign.discard(location.module.partition(".")[0])
        self._since = time.time_ns()
        self._stamps: dict[Path, Stamp] = {}
        self._broken = False
        self._closed = False
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._observer = Observer()
        self._folders: set[Path] = set()

    def start(self, swap: Callable[[Source, Root], None]) -> None:
        self._swap = swap
        self._observer.start()
        with self._lock:
            self._watch_imports()

    def check(self, new_file: bool = False) -> None:
        """Reload if a file has changed. Any thread may call it, and waits for a reload that has begun."""
        with self._lock:
            if self._closed:
                return
            self._watch_imports()
            now = {file: _stamp(file) for file in self._stamps}
            changed = [file.name for file in now if now[file] != self._stamps[file]]
            # A broken import may be waiting for a module that did not exist.
            if changed or (new_file and self._broken):
                self._stamps = now
                self._reload(", ".join(changed) or self._location.where)

    def close(self) -> None:
        self._closed = True
        self._observer.stop()

    def on_any_event(self, event: FileSystemEvent) -> None:
        paths = (os.fsdecode(event.src_path), os.fsdecode(event.dest_path))
        if event.event_type in _WRITES and any(path.lower().endswith(".py") for path in paths):
            if self._timer is not None:
                self._timer.cancel()
            self._timer = threading.Timer(_SETTLE_SECONDS, self.check, [True])
            self._timer.daemon = True
            self._timer.start()

    def _reload(self, changed: str) -> None:
        old = self._modules()
        for name in old:
            del sys.modules[name]
        for file in self._stamps:
            # Bytecode is trusted if the size and the second match, which a quick one-letter edit leaves true.
            with contextlib.suppress(OSError):
                os.unlink(importlib.util.cache_from_source(str(file)))
        self._since = time.time_ns()
        try:
            source, root = self._context.run(self._location.load)
        except GentuiError as error:
            self._watch_imports(_files_in(error))
            # The old agent's tools may still import them.
            for name in self._modules():
                del sys.modules[name]
            sys.modules.update(old)
            self._broken = True
            self._notify(str(UsageError(f"{error.title}. The old agent stays.", error.detail, error.fix)))
            return
        self._broken = False
        self._watch_imports()
        self._swap(source, root)
        self._notify(f"Reloaded {changed}.")

    def _modules(self) -> dict[str, ModuleType]:
        """The user's own, with the namespace packages that hold on to them."""
        modules = {name: module for name, module in sys.modules.copy().items() if self._is_local(name, module)}
        parents = {name.rsplit(".", depth)[0] for name in modules for depth in range(1, name.count(".") + 1)}
        return {name: sys.modules[name] for name in parents if name in sys.modules} | modules

    def _is_local(self, name: str, module: ModuleType) -> bool:
        if name.partition(".")[0] in self._foreign:
            return False
        return name == self._location.module or _is_source(_file_of(module))

    def _watch_imports(self, more: list[str] | None = None) -> None:
        files = [*map(_file_of, self._modules().values()), *(more or ())]
        for file in {Path(file).resolve() for file in files if file} - self._stamps.keys():
            stamp = _stamp(file)
            # It may have been saved after it was read.
            self._stamps[file] = None if stamp and self._since < stamp[0] <= time.time_ns() else stamp
            if file.parent not in self._folders:
                self._folders.add(file.parent)
                try:
                    self._observer.schedule(self, str(file.parent))
                except OSError as error:
                    self._notify(f"Cannot watch {file.parent} ({error}). Edits there are read at your next message.")


def _file_of(module: ModuleType) -> str:
    # Not getattr: a lazy module would take that as its cue to load.
    file = object.__getattribute__(module, "__dict__").get("__file__") if isinstance(module, ModuleType) else None
    return file if isinstance(file, str) else ""


def _is_source(file: str) -> bool:
    return file.endswith(".py") and not file.startswith(_LIBRARIES) and f"{os.sep}site-packages{os.sep}" not in file


def _files_in(error: BaseException) -> list[str]:
    """A module that failed to import is not in sys.modules, and it is the one that the user will edit next."""
    cause = error.__cause__
    files = [frame.filename for frame in traceback.extract_tb(cause.__traceback__)] if cause else []
    if isinstance(cause, SyntaxError) and cause.filename:
        files.append(cause.filename)
    return [file for file in files if _is_source(file) and Path(file).parent != Path(__file__).parent]


def _stamp(file: Path) -> Stamp:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
