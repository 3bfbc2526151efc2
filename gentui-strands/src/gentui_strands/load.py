"""Finds the agent that `path/to/agent.py[:name]` or `package.module:name` names."""

from __future__ import annotations

import asyncio
import importlib
import importlib.machinery
import importlib.util
import inspect
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from strands import Agent

from gentui_core import GentuiError, UsageError
from gentui_strands.client import wrapped_sources
from gentui_strands.errors import without_secrets
from gentui_strands.members import Root
from gentui_strands.pool import AgentSource, build_agent
from gentui_strands.worker import agent_loop

# A drive letter's colon is followed by a path, never by a name alone.
_ADDRESS_WITH_NAME = re.compile(r"(?P<location>.+):(?P<name>[^:/\\]*)")
_DEFAULT_NAME = "agent"
_LOADER_FILE_PREFIXES = ("<frozen importlib", str(Path(importlib.__file__).parent), str(Path(__file__).parent))
_MISSING = object()


class LoadedAgent(NamedTuple):
    source: AgentSource
    """What the target's name stands for."""
    root: Root
    """An agent made from it."""


class AgentLoader:
    """Loads one target, as often as it is asked to. Making it puts the target's folder on the import path."""

    def __init__(self, address: str) -> None:
        self.location = address
        """The file or module, as the user wrote it."""
        self._name = ""
        if match := _ADDRESS_WITH_NAME.fullmatch(address):
            self.location = match["location"]
            self._name = match["name"]
        self.module_name = self.location
        self._file: Path | None = None
        self._import_by_path = False
        if self.location.lower().endswith(".py"):
            self._find_file()
        else:
            _add_to_import_path(Path.cwd())

    def load(self) -> LoadedAgent:
        """Import the target and make its agent. Raises UsageError, with what the user's code raised as its cause."""
        wrapped: list[AgentSource] = []
        token = wrapped_sources.set(wrapped)
        try:
            source = self._pick_source(self._import(), wrapped)
            root = asyncio.run_coroutine_threadsafe(build_agent(source), agent_loop()).result()
            return LoadedAgent(source, root)
        except GentuiError:
            raise
        except (Exception, SystemExit) as error:
            raise self._load_error(error) from error
        finally:
            wrapped_sources.reset(token)

    def _find_file(self) -> None:
        """Check that the file exists, and work out how to import it."""
        file = Path(self.location).expanduser().resolve()
        if not file.is_file():
            raise UsageError(f"There is no file {self.location}", f"Looked for {file}.", "Check the path.")
        self._file = file
        _add_to_import_path(file.parent)
        import_root = _folder_above_packages(file)
        in_package = import_root != file.parent
        if in_package and file.suffix == ".py" and file.stem.isidentifier():
            # It is imported as a part of its package, so that relative imports work.
            _add_to_import_path(import_root)
            self.module_name = _dotted_name(file.relative_to(import_root))
        else:
            self.module_name = _standalone_module_name(file)
            self._import_by_path = True

    def _import(self) -> ModuleType:
        importlib.invalidate_caches()
        if not self._import_by_path:
            return importlib.import_module(self.module_name)
        loader = importlib.machinery.SourceFileLoader(self.module_name, str(self._file))
        spec = importlib.util.spec_from_file_location(self.module_name, self._file, loader=loader)
        assert spec is not None
        module = importlib.util.module_from_spec(spec)
        sys.modules[self.module_name] = module
        try:
            loader.exec_module(module)
        except BaseException:
            sys.modules.pop(self.module_name, None)
            raise
        return module

    def _pick_source(self, module: ModuleType, wrapped: list[AgentSource]) -> AgentSource:
        """Return what the target's name stands for or, if it has no name, the module's obvious agent."""
        if not self._name:
            obvious = _obvious_source(module, wrapped)
            if obvious is not None:
                return obvious
        name = self._name or _DEFAULT_NAME
        value: Any = module
        for part in name.split("."):
            value = getattr(value, part, _MISSING)
        if value is _MISSING:
            raise UsageError(f'{self.location} has no "{name}"', fix=self._suggest_name(module))
        if isinstance(value, Root) or _takes_no_arguments(value):
            return value  # type: ignore[no-any-return]
        detail = "A target is a Strands Agent, Graph or Swarm, or a function without arguments that returns one."
        raise UsageError(f'"{name}" in {self.location} is not an agent', detail, self._suggest_name(module))

    def _suggest_name(self, module: ModuleType) -> str:
        factories = [name for name, value in vars(module).items() if _may_be_factory(value, module)]
        names = [*_roots_in(module), *factories]
        if not names:
            return "Add `agent = Agent(...)` at its top level."
        return f"Name one of {', '.join(names)}, as in {self.location}:{names[0]}."

    def _load_error(self, error: BaseException) -> UsageError:
        """Return the error to show for what the import or the factory raised."""
        fix = ""
        if isinstance(error, ModuleNotFoundError) and error.name:
            is_target_or_parent = f"{self.module_name}.".startswith(f"{error.name}.")
            if self._file is None and is_target_or_parent:
                fix = "Run Gentui from the folder that holds it, or give the path of its file."
                return UsageError(f"There is no module {self.module_name}", fix=fix)
            fix = f"Gentui runs it with {sys.executable}. Install {error.name} there."
        return UsageError(f"{self.location} failed to load", _user_traceback(error), fix)


def _add_to_import_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def _folder_above_packages(file: Path) -> Path:
    """Return the nearest folder around the file that is not a package."""
    folder = file.parent
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder = folder.parent
    return folder


def _dotted_name(relative_file: Path) -> str:
    parts = list(relative_file.parent.parts)
    if relative_file.stem != "__init__":
        parts.append(relative_file.stem)
    return ".".join(parts)


def _standalone_module_name(file: Path) -> str:
    """Return the module name for a file outside a package: its own, unless that is invalid or another module's."""
    file_with_that_name = getattr(sys.modules.get(file.stem), "__file__", str(file))
    taken = file_with_that_name != str(file) or file.stem in sys.stdlib_module_names
    if taken or not file.stem.isidentifier():
        return "_agent_" + re.sub(r"\W", "_", file.stem)
    return file.stem


def _roots_in(module: ModuleType) -> dict[str, Root]:
    return {name: value for name, value in vars(module).items() if isinstance(value, Root)}


def _obvious_source(module: ModuleType, wrapped: list[AgentSource]) -> AgentSource | None:
    """Return the first of: what the module hands to an adapter, its only team, `agent`, and its only agent."""
    if len(wrapped) == 1:
        return wrapped[0]
    roots = _roots_in(module)
    teams = [root for root in roots.values() if not isinstance(root, Agent)]
    if len(teams) == 1:
        return teams[0]
    if _DEFAULT_NAME in roots:
        return roots[_DEFAULT_NAME]
    if len(roots) == 1:
        (only,) = roots.values()
        return only
    return None


def _takes_no_arguments(value: Any) -> bool:
    try:
        inspect.signature(value).bind()
    except (TypeError, ValueError):
        return False
    return True


def _may_be_factory(value: Any, module: ModuleType) -> bool:
    """Return whether it is a function of the module's own that needs no arguments."""
    return inspect.isfunction(value) and value.__module__ == module.__name__ and _takes_no_arguments(value)


def _user_traceback(error: BaseException) -> str:
    """Return the traceback without the frames of importlib, asyncio and this package."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not _is_loader_file(frame.filename)]
    return without_secrets("".join(report.format()).rstrip())


def _is_loader_file(filename: str) -> bool:
    return filename.startswith(_LOADER_FILE_PREFIXES) or Path(filename).parent.name in ("asyncio", "futures")
