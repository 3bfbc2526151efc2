"""Gets a child with the agent loaded: in the right environment, or else in Gentui's own."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from gentui_core.errors import UsageError
from gentui_core.hosting.child import Child
from gentui_core.hosting.environment import OWN_ENVIRONMENT, Environment, choose_environment, script_block
from gentui_core.hosting.listener import HostListener
from gentui_core.hosting.load import Loaded, LoadError, load_agent
from gentui_core.hosting.project import Project
from gentui_host.channel import Message


@dataclass(frozen=True)
class Running:
    """A child whose agent has loaded."""

    child: Child
    loaded: Loaded
    script_block: str


class Launcher:
    """Its `start` and `reload` wait, and raise UsageError. Only one of them may be going on."""

    def __init__(self, python: str | None, listener: HostListener, on_files: Callable[[Message], None] | None) -> None:
        self._python = python
        self._listener = listener
        self._on_files = on_files
        self._lock = threading.Lock()
        self._loading_child: Child | None = None
        self._is_closed = False
        self._has_explained_fallback = False

    def start(self, project: Project) -> Running:
        """Load the agent in a new child."""
        try:
            environment = choose_environment(project, self._python, self._listener)
        except UsageError as error:
            return self._start_in_ours(project, error, f"{error.title}.")
        try:
            return self._start_in(environment, project)
        except LoadError as error:
            if not error.may_load_in_ours or environment is OWN_ENVIRONMENT:
                raise
            return self._start_in_ours(project, error, _why_not(environment, error))

    def reload(self, running: Running, project: Project) -> Running:
        """Load the agent again. That is quick in the same child, which has imported the framework."""
        child = running.child
        needs_another_child = _without_env(project) != _without_env(child.project)
        if needs_another_child or script_block(project) != running.script_block:
            return self.start(project)
        try:
            return replace(running, loaded=self._load(child, project))
        except LoadError as error:
            if not error.may_load_in_ours or child.environment is OWN_ENVIRONMENT:
                raise
            return self._start_in_ours(project, error, _why_not(child.environment, error))

    def interrupt(self, reason: str) -> None:
        """Make the load that is going on fail, by ending its child."""
        with self._lock:
            if self._loading_child is not None:
                self._loading_child.kill(reason)

    def close(self) -> None:
        self._is_closed = True
        self.interrupt("Gentui is closing.")

    def _start_in_ours(self, project: Project, error: UsageError, why: str) -> Running:
        """Try Gentui's own environment after the project's has failed with `error`, which stands if this fails too."""
        if self._python:
            raise error
        try:
            running = self._start_in(OWN_ENVIRONMENT, project)
        except LoadError as own_error:
            if own_error.is_about_environment:
                raise error from None
            raise
        if not self._has_explained_fallback:
            self._has_explained_fallback = True
            self._listener.notify(f"{why} The agent runs in Gentui's own environment instead.")
        return running

    def _start_in(self, environment: Environment, project: Project) -> Running:
        block = script_block(project)
        child = Child(project, environment, self._listener, on_files=self._on_files)
        try:
            return Running(child, self._load(child, project), block)
        except BaseException:
            child.kill()
            # What it has printed then comes before the error.
            child.close()
            raise

    def _load(self, child: Child, project: Project) -> Loaded:
        with self._lock:
            self._loading_child = child
            if self._is_closed:
                child.kill("Gentui is closing.")
        try:
            return load_agent(child, project, self._listener)
        finally:
            with self._lock:
                self._loading_child = None


def _why_not(environment: Environment, error: LoadError) -> str:
    if error.missing_module:
        return f"{error.missing_module} is missing from {environment.name}, or does not work there."
    return f"The Python of {environment.name} cannot run the agent."


def _without_env(project: Project) -> Project:
    return replace(project, configured_env=None)
