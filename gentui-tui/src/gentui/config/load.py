"""Merges the sources of settings, and holds back what an untrusted folder may not decide."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gentui.address import parse_address
from gentui.config.model import Config
from gentui.paths import PROJECT_CONFIG, PROJECT_PLUGINS, config_folder, state_folder, user_path
from gentui_core.redact import redact, redact_url
from gentui_core.trust import TrustStore

FLAGS = "the command line"
_CODE_KEYS = ("plugins", "widgets", "default_widget")
_AWS_KEYS = ("agentcore_arn", "aws_profile", "region")

Layer = tuple[str, dict[str, Any]]


@dataclass
class Settings:
    config: Config
    sources: dict[str, list[str]] = field(default_factory=dict)
    """For each key that is not at its default, where it came from."""
    held: list[str] = field(default_factory=list)
    """The connection settings that the folder would change if it were trusted."""
    held_code: list[str] = field(default_factory=list)
    """The code that the app would load if the folder were trusted."""
    trusted: bool = False
    import_paths: list[Path] = field(default_factory=list)
    """The folders in which plugin and widget modules are looked for."""


def trust_store() -> TrustStore:
    return TrustStore(state_folder() / "trust.jsonl")


def load_config(path: str | Path | None = None, **options: Any) -> Config:
    """The settings in effect here. `path` stands in for ./gentui.toml, and `options` override everything."""
    from gentui.config.validate import checked

    return load_settings(checked(options, "options") if options else {}, Path(path) if path else None).config


def load_settings(flags: Mapping[str, Any], path: Path | None = None, *, trust: bool = False) -> Settings:
    user_file, project_file = config_folder() / "config.toml", user_path(path) if path else Path(PROJECT_CONFIG)
    user: Layer = (str(user_file), {})
    project: Layer = (str(project_file), {})
    environment: Layer = ("the environment", {})
    has_variables = any(name.upper().startswith("GENTUI_") for name in os.environ)
    if path or user_file.is_file() or project_file.is_file() or has_variables:
        from gentui.config import validate

        user[1].update(validate.from_file(user_file) if user_file.is_file() else {})
        project[1].update(validate.from_file(project_file) if path or project_file.is_file() else {})
        environment[1].update(validate.from_environment())
    above = [environment, (FLAGS, dict(flags))]
    settings = full = _merge([user, project], above)
    trusted = trust or trust_store().decision(Path.cwd()) is True
    if not trusted and not path:
        guarded = _has_credential([user, *above])
        settings = _merge([user, (project[0], _harmless(project[1], guarded))], above)
        changed = [key for key, value in vars(full.config).items() if value != getattr(settings.config, key)]
        settings.held = [_describe(key, full.config) for key in changed if key not in (*_CODE_KEYS, "targets")]
        settings.held_code = [_describe(key, full.config) for key in changed if key in _CODE_KEYS]
    if not trusted:
        settings.held_code += [f"{PROJECT_PLUGINS}/{file.name}" for file in plugin_files(Path(PROJECT_PLUGINS))]
    settings.trusted = trusted
    naming = {source for key in _CODE_KEYS for source in settings.sources.get(key, ())}
    folders = [(FLAGS, Path.cwd()), (project[0], project_file.resolve().parent), (user[0], user_file.parent)]
    settings.import_paths = [folder for source, folder in folders if source in naming or (trusted and source == FLAGS)]
    return settings


def plugin_files(folder: Path) -> list[Path]:
    files = [*folder.glob("*.py"), *(package.parent for package in folder.glob("*/__init__.py"))]
    return sorted(file for file in files if not file.name.startswith(("_", ".")))


def _merge(files: list[Layer], above: list[Layer]) -> Settings:
    settings = _overlay([*files, *above])
    name = settings.config.address
    if table := settings.config.targets.get(name):
        # The table stands just above the files, and its address in place of its name.
        address: dict[str, Any] = {key: table[key] for key in ("url", "agentcore_arn") if key in table}
        source = f"[targets.{name}]"
        settings = _overlay([*files, (source, table), *above, (source, address)])
    return settings


def _overlay(layers: list[Layer]) -> Settings:
    settings = Settings(Config())
    config = settings.config
    for source, values in layers:
        if "url" in values:
            config.agentcore_arn = None
            settings.sources.pop("agentcore_arn", None)
        for key, value in values.items():
            old = getattr(config, key)
            if key == "headers":
                old = {name: text for name, text in old.items() if name.lower() not in map(str.lower, value)}
            merged = (
                {**old, **value}
                if isinstance(old, dict)
                else list(dict.fromkeys([*old, *value]))
                if isinstance(old, list)
                else value
            )
            setattr(config, key, merged)
            settings.sources[key] = [*(settings.sources.get(key, []) if isinstance(old, dict | list) else []), source]
    return settings


def _has_credential(layers: list[Layer]) -> bool:
    """Any header counts: we cannot know which ones are secret."""
    return any(
        redact_url(url := values.get("url", "")) != url
        or values.get("token")
        or values.get("headers")
        or redact(props := values.get("forwarded_props", {})) != props
        for _, values in layers
    ) or any(_has_credential([("", table) for table in values.get("targets", {}).values()]) for _, values in layers)


def _harmless(values: dict[str, Any], guarded: bool) -> dict[str, Any]:
    """What is left of a project's settings without those that run code or could send a credential of the user's."""
    kept = {key: value for key, value in values.items() if key not in (*_CODE_KEYS, *_AWS_KEYS)}
    if guarded:
        # A Host header can steer a request past a shared proxy as surely as a URL can.
        kept.pop("headers", None)
    if "url" in kept and (guarded or parse_address(kept["url"]).kind not in ("http", "demo")):
        del kept["url"]
    if "targets" in kept:
        kept["targets"] = {name: table for name, table in kept["targets"].items() if _harmless(table, guarded) == table}
    return kept


def _describe(key: str, config: Config) -> str:
    value = getattr(config, key)
    if key in ("token", "headers", "forwarded_props"):
        return f"{PROJECT_CONFIG}: {key}"
    return f"{PROJECT_CONFIG}: {key} = {redact_url(value) if isinstance(value, str) else value}"
