"""The checked config, and what a level resolves to."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gentui_core.errors import UsageError
from gentui_core.redact import REDACTED, redact, redact_url, secrets_in
from uv_agent.config.detect import detect_model
from uv_agent.config.layers import Layer, leaves, merge, read_layers, source_of, user_config_path
from uv_agent.config.schema import Endpoint, Level, Model, Provider, Section, Settings, check_header_value

_USUAL_KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "UV_AGENT_API_KEY")
# Local servers take a placeholder such as "ollama" for a key, and hiding that word would mangle honest output.
_SHORTEST_KEY = 8

_MISPLACED = 'is not a setting, so scripts would run without asking. Write "runner": {"approval": "ask"}.'

_EXAMPLE = """{
  "providers": {"main": {"base_url": "https://api.example.com/v1", "api_key_env": "UV_AGENT_API_KEY"}},
  "models": {"main": {"provider": "main", "model": "MODEL-NAME", "api": "chat_completions"}},
  "levels": {"medium": {"model": "main"}}
}"""


@dataclass(frozen=True)
class Route:
    """Everything that a request at one level needs."""

    level: str
    model: Model
    provider: Provider
    endpoint: Endpoint
    params: dict[str, Any]

    @property
    def origin(self) -> str:
        """Who can read the reasoning that this route returns."""
        return f"{self.model.api}:{self.model.provider}:{self.model.model}"

    def api_key(self) -> str | None:
        name = self.provider.api_key_env
        if self.provider.api_key or not name:
            return self.provider.api_key
        key = f"providers.{self.model.provider}.api_key_env"
        try:
            value = check_header_value(os.environ.get(name, ""))
        except ValueError as error:
            raise UsageError(f"{name} {error}", fix="Copy the key again, on one line.") from None
        if value:
            return value
        if _is_variable_name(name):
            raise UsageError(f"{name} is not set", f"{key} names it.", f"Run `export {name}=...` with your key.")
        raise UsageError(f"{key} names no variable that is set", fix="A key itself goes in api_key.")


@dataclass
class Config:
    settings: Settings
    layers: list[Layer] = field(repr=False)
    warnings: list[str]

    @property
    def default_level(self) -> str | None:
        levels = self.settings.levels
        return self.settings.runtime.default_level or ("medium" if "medium" in levels else next(iter(levels), None))

    def route(self, level: str | None = None) -> Route:
        levels = self.settings.levels
        if not levels:
            raise UsageError(
                "No model is configured",
                "OPENAI_API_KEY and ANTHROPIC_API_KEY are not set, and no local Ollama has a model that calls tools.",
                f"Set one of those keys, or write this in {user_config_path()}:\n{_EXAMPLE}",
            )
        name = level or self.default_level
        if name not in levels:
            raise UsageError(f"No level is named {name!r}", fix=f"Choose one of: {', '.join(levels)}.")
        model = self.settings.models[levels[name].model]
        provider = self.settings.providers[model.provider]
        endpoint: Endpoint = getattr(provider, model.api)
        params = merge(provider.params, endpoint.params, model.params, levels[name].params)
        return Route(name, model, provider, endpoint, params)

    def key_variables(self) -> set[str]:
        named = {provider.api_key_env for provider in self.settings.providers.values() if provider.api_key_env}
        return {*_USUAL_KEY_VARIABLES, *named}

    def secrets(self) -> list[str]:
        """Every provider credential, the longest first."""
        found = {os.environ.get(name, "").strip() for name in self.key_variables()}
        for provider in self.settings.providers.values():
            found.update(secrets_in(provider.base_url, provider.api_key, provider.headers))
        return sorted((secret for secret in found if len(secret) >= _SHORTEST_KEY), key=len, reverse=True)

    def redacted(self) -> dict[str, Any]:
        """The merged settings, safe to show."""
        values: dict[str, Any] = redact(self.settings.model_dump())
        for provider in values["providers"].values():
            provider["base_url"] = redact_url(provider["base_url"])
            if provider["api_key_env"] and not _is_variable_name(provider["api_key_env"]):
                provider["api_key_env"] = REDACTED
        return values


def load_config(workspace: Path, *, trust: bool | None = None) -> Config:
    """Read, merge and check. With no model configured this may ask Ollama, so keep it off an event loop."""
    layers = read_layers(workspace, trust=trust)
    written = merge(*(layer.values for layer in layers))
    if not any(written.get(key) for key in ("providers", "models", "levels")) and (detected := detect_model()):
        layers.insert(0, detected)
    try:
        settings = Settings.model_validate(merge(*(layer.values for layer in layers)))
    except ValidationError as error:
        problems = [_problem(layers, each["loc"], _explain(each["type"], each["msg"])) for each in error.errors()]
    else:
        settings.levels = settings.levels or {name: Level(model=name) for name in settings.models}
        warnings = [_problem(layers, key, text) for key, text in _unknown_keys(settings, ())]
        problems = [_problem(layers, key, text) for key, text in _broken_references(settings)]
        problems += [_problem(layers, key, _MISPLACED) for key in _misplaced_approvals(settings)]
        if not problems:
            return Config(settings, layers, warnings)
        problems += warnings
    raise UsageError("The config is not valid", "\n".join(problems[:10]), "Correct it, and run the command again.")


def _is_variable_name(text: str) -> bool:
    """Anything else may be the key itself, put in the wrong field, and is not shown."""
    return text.isidentifier() and text.isupper()


def _problem(layers: list[Layer], key: Sequence[str | int], text: str) -> str:
    return f"{source_of(layers, key)}: {'.'.join(map(str, key))} {text}"


def _explain(kind: str, message: str) -> str:
    if kind == "missing":
        return "is missing (keys are lower case)"
    if kind in ("model_type", "dict_type"):
        return "should be an object"
    return message.removeprefix("Value error, ").removeprefix("Input ")


def _unknown_keys(section: Section, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    known = type(section).model_fields
    for key in section.model_extra or {}:
        close = difflib.get_close_matches(key.lower(), known, n=1)
        if key != "$schema":
            yield (*path, key), "is not a setting, and is ignored." + (f" Did you mean {close[0]}?" if close else "")
    for name in known:
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from _unknown_keys(value, (*path, name))
        elif isinstance(value, dict):
            for entry, child in value.items():
                if isinstance(child, Section):
                    yield from _unknown_keys(child, (*path, name, entry))


def _misplaced_approvals(settings: Settings) -> Iterator[tuple[str, ...]]:
    """Other unknown keys are warnings, but this one would be read only after a script had run."""
    if settings.runner.approval == "ask":
        return
    for key, _ in leaves(settings.model_dump(exclude={"providers", "models", "levels"})):
        if key != ("runner", "approval") and re.search("app?rov", key[-1], re.IGNORECASE):
            yield key


def _broken_references(settings: Settings) -> Iterator[tuple[tuple[str, ...], str]]:
    references: list[tuple[tuple[str, ...], str | None, str]] = [
        *((("models", name, "provider"), model.provider, "providers") for name, model in settings.models.items()),
        *((("levels", name, "model"), level.model, "models") for name, level in settings.levels.items()),
    ]
    if settings.levels:
        references.append((("runtime", "default_level"), settings.runtime.default_level, "levels"))
        references.append(
            (("runtime", "compression", "model_level"), settings.runtime.compression.model_level, "levels")
        )
    for key, value, table in references:
        names = getattr(settings, table)
        if value is not None and value not in names:
            yield key, f"is {value!r}, which is not among the {table} ({', '.join(names) or 'there are none'})"
    if settings.providers and not settings.models:
        yield ("providers",), 'has no model. Add "models": {"main": {"provider": "NAME", "model": "MODEL-NAME"}}'
