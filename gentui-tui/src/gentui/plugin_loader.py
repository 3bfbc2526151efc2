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
from typing import Any, NamedTuple

from gentui.config.load import Settings, plugin_files
from gentui.paths import PROJECT_PLUGINS, config_folder, is_plugin_path, user_path
from gentui.tui.widgets.registry import register_widget, set_default_widget
from gentui_core.errors import UsageError

_DIGEST_LENGTH = 12


class LoadFailure(NamedTuple):
    title: str
    error: BaseException


@dataclass
class LoadedPlugins:
    """What is left for the app to do once the plugins are imported: call their `setup`, and show the failures."""

    setups: dict[Callable[..., Any], str] = field(default_factory=dict)
    """Each `setup` function, with what a message calls its plugin."""
    failures: list[LoadFailure] = field(default_factory=list)


class _Source(NamedTuple):
    """A plugin or a widget that is yet to be imported."""

    label: str
    load: Callable[[], Any]


def load_plugins(settings: Settings) -> LoadedPlugins:
    """Import every plugin and widget. One that fails does not stop the others.

    Later ones win: installed packages, the user's folder, the project's, those named, and then `[widgets]`.
    """
    sys.path += [str(folder) for folder in settings.import_paths if str(folder) not in sys.path]
    setups = {}
    failures = []
    for source in _sources(settings):
        try:
            plugin = source.load()
        except (Exception, SystemExit) as error:
            failures.append(LoadFailure(f"{source.label} did not load", error))
            continue
        # An entry point may name the setup function itself.
        setup = getattr(plugin, "setup", None) if isinstance(plugin, ModuleType | type) else plugin
        if callable(setup):
            setups[setup] = source.label
    return LoadedPlugins(setups, failures)


def _sources(settings: Settings) -> Iterator[_Source]:
    config = settings.config
    for point in entry_points(group="gentui.plugins"):
        yield _Source(f"The plugin {point.name}", point.load)
    for name in [*_plugins_in_folders(settings.trusted), *config.plugins]:
        yield _Source(f"The plugin {Path(name).name}", partial(_import_plugin, name))
    for tool, reference in config.widgets.items():
        yield _Source(f"The widget {reference}", partial(_add_widget, register_widget(tool), reference))
    if config.default_widget:
        reference = config.default_widget
        yield _Source(f"The widget {reference}", partial(_add_widget, set_default_widget, reference))


def _plugins_in_folders(project_is_trusted: bool) -> list[str]:
    files = plugin_files(config_folder() / "plugins")
    if project_is_trusted:
        files += plugin_files(Path(PROJECT_PLUGINS))
    return [str(file.absolute()) for file in files]


def _add_widget(register: Callable[[Any], Any], reference: str) -> None:
    """Import the class that `reference` names as module:Class, and pass it to `register`."""
    module_name, _, class_name = reference.rpartition(":")
    if not module_name:
        raise UsageError("A widget is named as module:Class")
    module = import_module(module_name.removesuffix(".py"))
    register(getattr(module, class_name))


def _import_plugin(name: str) -> ModuleType:
    if is_plugin_path(name):
        return _import_path(user_path(name).resolve())
    return import_module(name)


def _import_path(path: Path) -> ModuleType:
    """Import a Python file or a package's folder, once."""
    # Its own name could shadow a library, or another folder's plugin.
    digest = sha256(bytes(path)).hexdigest()[:_DIGEST_LENGTH]
    module_name = f"gentui_plugin_{digest}"
    if module_name in sys.modules:
        return sys.modules[module_name]
    file = path / "__init__.py" if path.is_dir() else path
    spec = spec_from_file_location(module_name, file)
    if spec is None or spec.loader is None or not file.is_file():
        raise UsageError(f"There is no Python file at {file}")
    module = module_from_spec(spec)
    sys.modules[module_name] = module
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[module_name]
        raise
    return module
