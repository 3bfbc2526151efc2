"""Finds plugins and imports them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from gentui.config.load import Settings, plugin_files
from gentui.paths import PROJECT_PLUGINS, config_folder, user_path
from gentui.tui.widgets.registry import register_widget, set_default_widget
from gentui_core.errors import UsageError


@dataclass
class Loaded:
    setups: dict[Callable[..., Any], str] = field(default_factory=dict)
    failures: list[tuple[str, BaseException]] = field(default_factory=list)


def load_plugins(settings: Settings) -> Loaded:
    """Later ones win: installed packages, the user's folder, the project's, those named, and then `[widgets]`."""
    loaded = Loaded()
    sys.path += [str(folder) for folder in settings.import_paths if str(folder) not in sys.path]
    for name, load in _sources(settings):
        try:
            plugin = load()
        except (Exception, SystemExit) as error:
            loaded.failures.append((f"{name} did not load", error))
            continue
        # An entry point may name the setup function itself.
        setup = getattr(plugin, "setup", None) if isinstance(plugin, ModuleType | type) else plugin
        if callable(setup):
            loaded.setups[setup] = name
    return loaded


def _sources(settings: Settings) -> Iterator[tuple[str, Callable[[], Any]]]:
    config = settings.config
    for point in entry_points(group="gentui.plugins"):
        yield f"The plugin {point.name}", point.load
    folders = [config_folder() / "plugins", *[Path(PROJECT_PLUGINS)] * settings.trusted]
    for name in [*(str(file.absolute()) for folder in folders for file in plugin_files(folder)), *config.plugins]:
        yield f"The plugin {Path(name).name}", partial(_import, name)
    for tool, reference in config.widgets.items():
        yield f"The widget {reference}", partial(_add_widget, register_widget(tool), reference)
    if config.default_widget:
        yield f"The widget {config.default_widget}", partial(_add_widget, set_default_widget, config.default_widget)


def _add_widget(register: Callable[[Any], Any], reference: str) -> None:
    module, _, name = reference.rpartition(":")
    if not module:
        raise UsageError("A widget is named as module:Class")
    register(getattr(import_module(module.removesuffix(".py")), name))


def _import(name: str) -> ModuleType:
    if not (name.endswith(".py") or "/" in name or "\\" in name):
        return import_module(name)
    path = user_path(name).resolve()
    file = path / "__init__.py" if path.is_dir() else path
    # Its own name could shadow a library, or another folder's plugin.
    module_name = f"gentui_plugin_{sha256(bytes(path)).hexdigest()[:12]}"
    if module_name in sys.modules:
        return sys.modules[module_name]
    spec = spec_from_file_location(module_name, file)
    if spec is None or spec.loader is None or not file.is_file():
        raise UsageError(f"There is no Python file at {file}")
    module = sys.modules[module_name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[module_name]
        raise
    return module
