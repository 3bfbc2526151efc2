"""Keeps a child ready: it starts one, reloads it when files change, and replaces one that has ended."""

from __future__ import annotations

import itertools
import os
import threading
import time
from concurrent.futures import Future, wait
from pathlib import Path
from typing import TYPE_CHECKING

from gentui_core.errors import GentuiError, UsageError
from gentui_core.hosting.child import Child
from gentui_core.hosting.launcher import Launcher, Running
from gentui_core.hosting.listener import HostListener
from gentui_core.hosting.load import LoadError
from gentui_core.hosting.project import Project, find_project
from gentui_core.target import Target
from gentui_host.channel import Message

if TYPE_CHECKING:
    from gentui_core.hosting.watch import Watcher

# A load that is still going on this long after a newer one was asked for is taken to hang.
_PATIENCE_SECONDS = 3.0
# A program that the agent starts as it loads may write a watched file.
_MOST_LOADS_IN_A_ROW = 5


class Supervisor:
    """Any thread may call it. Loads happen one at a time, in a thread of their own.

    With `waits_for_a_save`, the files are watched while there is no agent, even if the target is not to reload.
    """

    def __init__(self, target: Target, listener: HostListener, *, waits_for_a_save: bool) -> None:
        self.label = target.address
        self._target = target
        self._listener = listener
        self._reloads = target.reload or bool(target.watch)
        self._waits_for_a_save = waits_for_a_save
        self._launcher = Launcher(target.python, listener, self._on_files if self._reloads else None)
        self._lock = threading.RLock()
        self._running: Running | None = None
        self._loading: Future[Child] | None = None
        self._load_again = False
        self._project: Project | None = None
        self._watcher: Watcher | None = None
        self._is_closed = False

    @property
    def is_closed(self) -> bool:
        return self._is_closed

    @property
    def secrets(self) -> list[str]:
        running = self._running
        return [] if running is None else running.child.secrets

    def ready(self) -> Future[Child]:
        """Return a child that has the agent as it is saved now. A message that follows a save must not overtake it."""
        with self._lock:
            if self._loading is not None:
                return self._loading
            running = self._running
            if running is None or not running.child.is_alive or self._changes():
                return self._begin_load()
        done: Future[Child] = Future()
        done.set_result(running.child)
        return done

    def reload(self) -> None:
        """Load the agent again, whether or not a file has changed. This does not wait."""
        with self._lock:
            if self._loading is None:
                self._begin_load()
                return
            self._load_again = True
            loading = self._loading
        threading.Thread(target=self._interrupt_if_it_hangs, args=(loading,), daemon=True).start()

    def close(self) -> None:
        """End the child, and wait for that."""
        with self._lock:
            self._is_closed = True
            running = self._running
        self._launcher.close()
        self._stop_watching()
        if running is not None:
            running.child.close()

    def _begin_load(self) -> Future[Child]:
        loading: Future[Child] = Future()
        # Many may wait for it, and none of them may cancel it.
        loading.set_running_or_notify_cancel()
        if self._is_closed:
            loading.set_exception(UsageError("The agent has been closed"))
            return loading
        self._loading = loading
        threading.Thread(target=self._load_until_current, args=(loading,), daemon=True).start()
        return loading

    def _interrupt_if_it_hangs(self, loading: Future[Child]) -> None:
        wait([loading], _PATIENCE_SECONDS)
        with self._lock:
            if self._loading is loading and self._load_again:
                self._launcher.interrupt("It was still loading, or was stuck, when Gentui had to reload it.")

    def _load_until_current(self, loading: Future[Child]) -> None:
        for loads in itertools.count(1):
            error = self._load_once()
            with self._lock:
                if loads >= _MOST_LOADS_IN_A_ROW and self._watcher is not None and (changes := self._changes()):
                    names = ", ".join(changes)
                    self._listener.notify(f"{names} changes at every load, so Gentui stopped reloading. Try /reload.")
                    self._watcher.begin_load()
                    self._load_again = False
                is_outdated = self._load_again or bool(self._changes())
                self._load_again = False
                if is_outdated and not self._is_closed:
                    continue
                self._loading = None
                self._listener.working("")
                self._finish(loading, error)
                return

    def _finish(self, loading: Future[Child], error: GentuiError | None) -> None:
        running = self._running
        if error is None:
            assert running is not None
            loading.set_result(running.child)
        elif running is not None and running.child.is_alive:
            self._listener.notify(
                str(UsageError(f"{error.title}. The old agent stays in use.", error.detail, error.fix))
            )
            loading.set_result(running.child)
        else:
            self._listener.load_failed(error)
            loading.set_exception(error)

    def _load_once(self) -> GentuiError | None:
        """Load the agent, and return the error if that fails."""
        began_ns = time.time_ns()
        changes = self._changes()
        if self._watcher is not None:
            self._watcher.begin_load()
        try:
            self._load(changes, began_ns)
        except GentuiError as error:
            self._watch_for_a_fix(error, began_ns)
            return error
        except Exception as error:
            return UsageError(f"Cannot open {self._target.address}", f"{type(error).__name__}: {error}")
        return None

    def _load(self, changes: list[str], began_ns: int) -> None:
        old = self._running
        is_first = self._project is None
        project = find_project(self._target.address)
        self._project = project
        self._check_watched_paths()
        if self._reloads:
            self._start_watching(began_ns)
        is_reload = old is not None and old.child.is_alive
        running = self._launcher.reload(old, project) if old and is_reload else self._launcher.start(project)
        with self._lock:
            self._running = running
            if self._is_closed:
                running.child.kill()
        if old is not None and old.child is not running.child:
            old.child.kill("The agent was reloaded in another environment.")

        if self._reloads:
            self._start_watching(began_ns).expect_any_python_file(False)
            self._watch_agent_files(running.loaded.files)
        else:
            self._stop_watching()
        self.label = running.loaded.label
        self._listener.loaded(self.label)
        if is_reload:
            self._listener.notify(f"Reloaded {', '.join(changes) or project.location}.")
        elif old is None and not is_first:
            self._listener.notify(f"Loaded {project.location}.")

    def _check_watched_paths(self) -> None:
        if self._running is not None:
            return
        for path in self._target.watch:
            if not os.path.exists(os.path.expanduser(path)):
                raise UsageError(f"There is no {path} to watch", fix="Check the path after --watch.")

    def _changes(self) -> list[str]:
        watcher = self._watcher
        return [] if watcher is None else watcher.changes()

    def _start_watching(self, began_ns: int) -> Watcher:
        """Return the watcher. It is made on first use, with the files that are known before any load."""
        from gentui_core.hosting.watch import Watcher

        if self._watcher is not None:
            return self._watcher
        watcher = Watcher(self.reload, self._listener.notify)
        watcher.begin_load(began_ns)
        watcher.watch_files(self._project_files())
        for path in self._watched_paths():
            if path.is_dir():
                watcher.watch_tree(path)
        self._watcher = watcher
        if self._is_closed:
            self._stop_watching()
        return watcher

    def _stop_watching(self) -> None:
        watcher = self._watcher
        self._watcher = None
        if watcher is not None:
            watcher.close()

    def _on_files(self, message: Message) -> None:
        watcher = self._watcher
        if message["type"] == "files":
            self._watch_agent_files(message["files"])
        elif watcher is not None and Path(message["file"]).resolve() not in self._watched_paths():
            watcher.ignore(message["file"])

    def _watch_agent_files(self, files: list[str]) -> None:
        watcher = self._watcher
        if watcher is not None:
            watcher.watch_files([*self._project_files(), *files], only=True)

    def _watch_for_a_fix(self, error: GentuiError, began_ns: int) -> None:
        has_agent = self._running is not None and self._running.child.is_alive
        if self._is_closed or not (self._reloads or (self._waits_for_a_save and not has_agent)):
            return
        watcher = self._start_watching(began_ns)
        watcher.expect_any_python_file(True)
        watcher.watch_files(error.files if isinstance(error, LoadError) else [])

    def _watched_paths(self) -> list[Path]:
        return [Path(os.path.expanduser(path)).resolve() for path in self._target.watch]

    def _project_files(self) -> list[Path]:
        files = [path for path in self._watched_paths() if not path.is_dir()]
        project = self._project
        if project is not None:
            files += [file for file in (project.file, project.config_file) if file is not None]
            files += project.env_files()
        return files
