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
from typing import Any

from strands import Agent

from gentui_core import GentuiError, UsageError
from gentui_strands.client import WRAPPED
from gentui_strands.errors import without_secrets
from gentui_strands.members import Root
from gentui_strands.threads import Source, build
from gentui_strands.worker import agent_loop

_OUR_FRAMES = ("<frozen importlib", str(Path(importlib.__file__).parent), str(Path(__file__).parent))


class Location:
    def __init__(self, address: str) -> None:
        # A drive letter's colon is followed by a path, never by a name alone.
        match = re.fullmatch(r"(.+):([^:/\\]*)", address)
        self.where, self.name = (match[1], match[2]) if match else (address, "")
        self.file: Path | None = None
        self.module = self.where
        self._by_path = False
        if self.where.lower().endswith(".py"):
            self._find_file()
        else:
            _search_first(Path.cwd())

    def load(self) -> tuple[Source, Root]:
        """What the name stands for, and an agent made from it. Raises UsageError, caused by what the code raised."""
        wrapped: list[Source] = []
        token = WRAPPED.set(wrapped)
        try:
            source = self._pick(self._import(), wrapped)
            return source, asyncio.run_coroutine_threadsafe(build(source), agent_loop()).result()
        except GentuiError:
            raise
        except (Exception, SystemExit) as error:
            raise self._failure(error) from error
        finally:
            WRAPPED.reset(token)

    def _find_file(self) -> None:
        file = self.file = Path(self.where).expanduser().resolve()
        if not file.is_file():
            raise UsageError(f"There is no file {self.where}", f"Looked for {file}.", "Check the path.")
        _search_first(file.parent)
        # Inside a package it is imported as a part of it, so that relative imports work.
        parts, folder = [] if file.stem == "__init__" else [file.stem], file.parent
        while (folder / "__init__.py").is_file() and folder.name.isidentifier():
            parts, folder = [folder.name, *parts], folder.parent
        if folder != file.parent and file.suffix == ".py" and file.stem.isidentifier():
            _search_first(folder)
            self.module = ".".join(parts)
            return
        taken = getattr(sys.modules.get(file.stem), "__file__", str(file)) != str(file)
        clash = taken or file.stem in sys.stdlib_module_names or not file.stem.isidentifier()
        self.module, self._by_path = "_agent_" + re.sub(r"\W", "_", file.stem) if clash else file.stem, True

    def _import(self) -> ModuleType:
        importlib.invalidate_caches()
        if not self._by_path:
            return importlib.import_module(self.module)
        loader = importlib.machinery.SourceFileLoader(self.module, str(self.file))
        spec = importlib.util.spec_from_file_location(self.module, self.file, loader=loader)
        assert spec is not None
        module = sys.modules[self.module] = importlib.util.module_from_spec(spec)
        try:
            loader.exec_module(module)
        except BaseException:
            sys.modules.pop(self.module, None)
            raise
        return module

    def _pick(self, module: ModuleType, wrapped: list[Source]) -> Source:
        found = {name: value for name, value in vars(module).items() if isinstance(value, Root)}
        teams = [value for value in found.values() if not isinstance(value, Agent)]
        if not self.name:
            for candidates in (wrapped, teams, [found["agent"]] if "agent" in found else [], list(found.values())):
                if len(candidates) == 1:
                    return candidates[0]
        name = self.name or "agent"
        value: Any = module
        for part in name.split("."):
            value = getattr(value, part, _MISSING)
        if isinstance(value, Root) or _takes_no_arguments(value):
            return value  # type: ignore[no-any-return]
        names = [*found, *(key for key, item in vars(module).items() if _is_own_function(item, module))]
        fix = (
            f"Name one of {', '.join(names)}, as in {self.where}:{names[0]}."
            if names
            else "Add `agent = Agent(...)` at its top level."
        )
        if value is _MISSING:
            raise UsageError(f'{self.where} has no "{name}"', fix=fix)
        detail = "A target is a Strands Agent, Graph or Swarm, or a function without arguments that returns one."
        raise UsageError(f'"{name}" in {self.where} is not an agent', detail, fix)

    def _failure(self, error: BaseException) -> UsageError:
        missing = error.name or "" if isinstance(error, ModuleNotFoundError) else ""
        if missing and self.file is None and f"{self.module}.".startswith(f"{missing}."):
            fix = "Run Gentui from the folder that holds it, or give the path of its file."
            return UsageError(f"There is no module {self.module}", fix=fix)
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if not _is_plumbing(frame.filename)]
        fix = f"Gentui runs it with {sys.executable}. Install {missing} there." if missing else ""
        return UsageError(f"{self.where} failed to load", without_secrets("".join(report.format()).rstrip()), fix)


_MISSING = object()


def _is_plumbing(filename: str) -> bool:
    return filename.startswith(_OUR_FRAMES) or Path(filename).parent.name in ("asyncio", "futures")


def _search_first(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def _takes_no_arguments(value: Any) -> bool:
    try:
        inspect.signature(value).bind()
    except (TypeError, ValueError):
        return False
    return True


def _is_own_function(value: Any, module: ModuleType) -> bool:
    return inspect.isfunction(value) and value.__module__ == module.__name__ and _takes_no_arguments(value)
