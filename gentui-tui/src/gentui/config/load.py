"""Works out the settings in effect, from the config files, the environment and the flags."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gentui.address import with_folder_marked
from gentui.config.layers import Layer, merge
from gentui.config.model import ENVIRONMENT_PREFIX, Config
from gentui.config.untrusted import CODE_KEYS, describe_held, harmless_part, has_credential
from gentui.paths import PROJECT_CONFIG, PROJECT_PLUGINS, config_folder, state_folder, user_path
from gentui_core.trust import TrustStore

_COMMAND_LINE = "the command line"


@dataclass
class Settings:
    """A Config, with where its values came from and what an untrusted folder was not allowed to set."""

    config: Config
    sources: dict[str, list[str]] = field(default_factory=dict)
    """For each key that is not at its default, where it came from."""
    held_connection: list[str] = field(default_factory=list)
    """The connection settings that the folder would change if it were trusted."""
    held_code: list[str] = field(default_factory=list)
    """The code that the app would load if the folder were trusted."""
    trusted: bool = False
    import_paths: list[Path] = field(default_factory=list)
    """The folders in which plugin and widget modules are looked for."""


class Sources(NamedTuple):
    """What the config files and the environment say, before it is merged."""

    user: Layer
    project: Layer
    environment: Layer

    def untrusted_project(self, flags: Mapping[str, Any]) -> Layer:
        """Return as much of the project's file as a folder may decide without trust."""
        user_has_credential = any(map(has_credential, [self.user.values, self.environment.values, dict(flags)]))
        return Layer(self.project.source, harmless_part(self.project.values, user_has_credential))


def read_sources(path: Path | None = None) -> Sources:
    """Read the two config files and the environment. `path` stands in for ./gentui.toml, and must exist."""
    project_file = user_path(path) if path else Path(PROJECT_CONFIG)
    return Sources(
        user=_file_layer(config_folder() / "config.toml", required=False),
        project=_file_layer(project_file, required=path is not None),
        environment=_environment_layer(),
    )


def trust_store() -> TrustStore:
    return TrustStore(state_folder() / "trust.jsonl")


def load_config(path: str | Path | None = None, **options: Any) -> Config:
    """Return the settings in effect here. `path` stands in for ./gentui.toml, and `options` override everything."""
    from gentui.config.validate import checked

    flags = checked(options, "options") if options else {}
    return load_settings(flags, Path(path) if path else None).config


def load_settings(flags: Mapping[str, Any], path: Path | None = None, *, trust: bool = False) -> Settings:
    """Read and merge every source of settings, and hold back what an untrusted folder may not decide.

    `path` stands in for ./gentui.toml. The user has named it, so nothing in it is held back.
    """
    sources = read_sources(path)
    user, project, environment = sources
    overrides = [environment, Layer(_COMMAND_LINE, dict(flags))]
    merged = merge([user, project], overrides)
    if "url" in flags and flags["url"] not in merged.config.targets:
        overrides[-1].values["url"] = with_folder_marked(flags["url"])
        merged = merge([user, project], overrides)

    trusted = trust or trust_store().decision(Path.cwd()) is True
    held_connection: list[str] = []
    held_code: list[str] = []
    if not trusted and path is None:
        wanted = merged.config
        merged = merge([user, sources.untrusted_project(overrides[-1].values)], overrides)
        held_connection, held_code = describe_held(wanted, merged.config)
    if not trusted:
        held_code += [f"{PROJECT_PLUGINS}/{file.name}" for file in plugin_files(Path(PROJECT_PLUGINS))]

    read_inputs(merged.config)
    import_paths = _import_paths(merged.sources, Path(project.source), Path(user.source), trusted)
    return Settings(merged.config, merged.sources, held_connection, held_code, trusted, import_paths)


def plugin_files(folder: Path) -> list[Path]:
    """Return the modules and packages in a folder of plugins, by name. A name that starts with _ or . is left out."""
    modules = folder.glob("*.py")
    packages = [init.parent for init in folder.glob("*/__init__.py")]
    return sorted(file for file in [*modules, *packages] if not file.name.startswith(("_", ".")))


def read_inputs(config: Config) -> None:
    """Replace the state and the system prompt, as they were written, by their values. A file is read only now.

    By now it is clear that the user, or a folder that they trust, has named it.
    """
    if config.state is None and config.system is None:
        return
    from gentui.inputs import json_or_file, text_or_file
    from gentui_core.protocol.wire import to_json

    if config.state is not None:
        # A table goes through JSON too, since TOML has dates and `nan`.
        written = config.state if isinstance(config.state, str) else to_json(config.state)
        config.state = json_or_file(written, "The state")
    if config.system is not None:
        config.system = text_or_file(config.system, "The system prompt")


def _file_layer(file: Path, *, required: bool) -> Layer:
    if not required and not file.is_file():
        return Layer(str(file), {})
    from gentui.config.validate import from_file

    return Layer(str(file), from_file(file))


def _environment_layer() -> Layer:
    source = "the environment"
    if not any(name.upper().startswith(ENVIRONMENT_PREFIX) for name in os.environ):
        return Layer(source, {})
    from gentui.config.validate import from_environment

    return Layer(source, from_environment())


def _import_paths(sources: dict[str, list[str]], project_file: Path, user_file: Path, trusted: bool) -> list[Path]:
    """Return the folder of each source that names a plugin or a widget, and the current folder if it is trusted."""
    sources_of_code: set[str] = set()
    for key in CODE_KEYS:
        sources_of_code.update(sources.get(key, ()))
    folders = []
    if trusted or _COMMAND_LINE in sources_of_code:
        folders.append(Path.cwd())
    if str(project_file) in sources_of_code:
        folders.append(project_file.resolve().parent)
    if str(user_file) in sources_of_code:
        folders.append(user_file.parent)
    return folders
