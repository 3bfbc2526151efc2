"""Loads the target: imports it, picks its agent and calls its factory."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, contextmanager
from typing import Any, NamedTuple

from gentui_host.adapters import Adapters
from gentui_host.context import setting
from gentui_host.errors import HostError, missing_module_of, unset_variable_fix, user_files_in, user_traceback
from gentui_host.file_use import FileUse
from gentui_host.find import AgentFinder, Found, cannot_run, is_factory, takes_config
from gentui_host.framework import Framework, Source
from gentui_host.frameworks import framework_of
from gentui_host.handover import handed_over
from gentui_host.main_thread import MainThread
from gentui_host.modules import UserModules


class Loaded(NamedTuple):
    name: str
    framework: type[Framework]
    source: Source


class Loader:
    """Loads one target, as often as it is asked to."""

    def __init__(
        self, target: dict[str, Any], main_thread: MainThread, adapters: Adapters, on_write: Callable[[str], None]
    ) -> None:
        self._location: str = target["location"]
        self._name: str = target["name"]
        self._is_file = target["file"] is not None
        self._main_thread = main_thread
        self._adapters = adapters
        self._modules = UserModules(target["file"], target["location"], target["import_paths"])
        self._file_use = FileUse(target["folders"], on_write)
        self._files_of_failure: set[str] = set()
        self._opened_by_factories = AsyncExitStack()

    def files(self) -> set[str]:
        """Return the user's files on which the agent, or the last failure to load it, depends."""
        return self._modules.files() | self._file_use.read_while_loading | self._files_of_failure

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Surround a load. If it fails, the old agent gets its modules back, and HostError is raised."""
        old_modules = self._modules.unload()
        self._files_of_failure = set()
        try:
            with self._file_use.loading():
                yield
        except BaseException as error:
            self._files_of_failure = self._modules.files() | user_files_in(error)
            self._modules.restore(old_modules)
            if isinstance(error, HostError):
                raise
            raise self._load_error(error) from error

    async def load(self) -> Loaded:
        """Import the target, and make its agent and its adapter ready. Call it inside `attempt`."""
        found = await self._main_thread.outside_loop(self._import)
        from_factory = is_factory(found.value)
        agent = await self._call_factory(found) if from_factory else found.value
        framework = framework_of(agent)
        assert framework is not None
        self._adapters.provide(framework.adapter)

        async def make_another() -> Any:
            if from_factory:
                return await self._call_factory(found)
            return await self._main_thread.outside_loop(self._import_a_copy)

        module = sys.modules.get(self._modules.module_name)
        return Loaded(found.name, framework, Source(agent, from_factory, make_another, module))

    async def aclose(self) -> None:
        await self._opened_by_factories.aclose()

    def _import(self) -> Found:
        handed: list[object] = []
        with setting(handed_over, handed):
            finder = AgentFinder(self._modules.import_target(), self._location)
            return finder.named(self._name) if self._name else finder.obvious(handed)

    def _import_a_copy(self) -> Any:
        modules = self._modules.unload()
        try:
            return self._import().value
        finally:
            self._modules.restore(modules)

    async def _call_factory(self, factory: Found) -> Any:
        """Return what a factory makes. One that is a context manager stays open until the child ends."""
        arguments: list[Any] = [{"configurable": {}}] if takes_config(factory.value) else []

        def call() -> Any:
            made = factory.value(*arguments)
            if framework_of(made) is None and isinstance(made, AbstractContextManager):
                return self._opened_by_factories.enter_context(made)
            return made

        agent = await self._main_thread.outside_loop(call)
        if inspect.isawaitable(agent):
            agent = await agent
        if framework_of(agent) is None and isinstance(agent, AbstractAsyncContextManager):
            agent = await self._opened_by_factories.enter_async_context(agent)
        if framework_of(agent) is None:
            name = factory.name or "factory"
            fix = (
                f"Gentui called {name}() to get an agent, because it needs no message. "
                f"Return an agent from it, or make it take the user's message: `def {name}(text): ...`"
            )
            raise cannot_run(f"The result of {name}()", agent, fix)
        return agent

    def _load_error(self, error: BaseException) -> HostError:
        """Return the error to show for what the import or the factory raised."""
        missing = missing_module_of(error)
        module_name = self._modules.module_name
        is_not_found = isinstance(error, ModuleNotFoundError) and missing != ""
        if is_not_found and not self._is_file and f"{module_name}.".startswith(f"{missing}."):
            fix = "Run Gentui from the folder that holds it, or give the path of its file."
            return HostError(f"There is no module {module_name}", fix=fix, missing_module=missing)
        if is_not_found:
            fix = (
                f"The agent runs with {sys.executable}. "
                f"Install {missing} there, or choose another environment with --python."
            )
        elif isinstance(error, EOFError):
            fix = 'The agent has no standard input. Move any call of input() under `if __name__ == "__main__":`.'
        else:
            fix = unset_variable_fix(error)
        return HostError(f"{self._location} failed to load", user_traceback(error), fix, missing_module=missing)
