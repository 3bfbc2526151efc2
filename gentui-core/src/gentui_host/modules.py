"""Imports the target's module, and takes the user's modules out again so that they can be imported anew."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import re
import sys
from pathlib import Path
from types import ModuleType

from gentui_host.user_files import file_of, is_user_file


class UserModules:
    """The target's module and those of the user's that it imports.

    Making it puts the target's folder on the import path. Whatever has been imported by then is not the user's.
    """

    def __init__(self, file: str | None, module_name: str, import_paths: list[str]) -> None:
        self.module_name = module_name
        self._standalone_file: Path | None = None
        for folder in reversed(import_paths):
            _add_to_import_path(Path(folder))
        if file is not None:
            self._locate(Path(file))
        self._other_packages = {_top_package(name) for name in list(sys.modules)}
        self._other_packages.discard(_top_package(self.module_name))

    def import_target(self) -> ModuleType:
        importlib.invalidate_caches()
        if self._standalone_file is None:
            return importlib.import_module(self.module_name)
        file = str(self._standalone_file)
        loader = _UncachedLoader(self.module_name, file)
        spec = importlib.util.spec_from_file_location(self.module_name, file, loader=loader)
        assert spec is not None
        module = importlib.util.module_from_spec(spec)
        sys.modules[self.module_name] = module
        try:
            loader.exec_module(module)
        except BaseException:
            sys.modules.pop(self.module_name, None)
            raise
        return module

    def files(self) -> set[str]:
        files = {file_of(module) for module in self._imported().values()}
        return files - {""}

    def unload(self) -> dict[str, ModuleType]:
        """Take the user's modules out of `sys.modules`, and return them."""
        modules = self._imported()
        for name in modules:
            sys.modules.pop(name, None)
        return modules

    def restore(self, modules: dict[str, ModuleType]) -> None:
        """Put back what `unload` returned. The tools of the agent from those modules may still import them."""
        self.unload()
        sys.modules.update(modules)

    def _locate(self, file: Path) -> None:
        """Work out how to import a file."""
        _add_to_import_path(file.parent)
        import_root = _folder_above_packages(file)
        in_package = import_root != file.parent
        if in_package and file.suffix == ".py" and file.stem.isidentifier():
            # It is imported as a part of its package, so that relative imports work.
            _add_to_import_path(import_root)
            self.module_name = _dotted_name(file.relative_to(import_root))
        else:
            self.module_name = _standalone_module_name(file)
            self._standalone_file = file

    def _imported(self) -> dict[str, ModuleType]:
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
        file = file_of(module)
        return name == self.module_name or (file.endswith(".py") and is_user_file(file))


class _UncachedLoader(importlib.machinery.SourceFileLoader):
    """Compiles its file each time and keeps no bytecode, as Python does with a script."""

    def path_stats(self, path: str) -> dict[str, float]:
        raise OSError("A script has no bytecode")


def _add_to_import_path(folder: Path) -> None:
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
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
    taken = file.stem in sys.modules or file.stem in sys.stdlib_module_names
    if taken or not file.stem.isidentifier():
        return "_agent_" + re.sub(r"\W", "_", file.stem)
    return file.stem


def _top_package(module_name: str) -> str:
    return module_name.partition(".")[0]


def _parent_packages(module_name: str) -> list[str]:
    """Return `a` and `a.b` for `a.b.c`."""
    parts = module_name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]
