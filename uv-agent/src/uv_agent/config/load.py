"""The checked config, and what a level resolves to."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gentui_core.errors import UsageError
from gentui_core.redact import REDACTED, redact, redact_url, secrets_in
from uv_agent.config.detect import detect_model
from uv_agent.config.layers import Layer, is_variable_name, merge, read_layers, user_config_path
from uv_agent.config.problems import describe, find_errors, find_warnings, validation_problems
from uv_agent.config.schema import Endpoint, Model, Provider, Settings, check_header_value

_USUAL_KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "UV_AGENT_API_KEY")
# Local servers take a placeholder such as "ollama" for a key, and hiding that word would mangle honest output.
_SHORTEST_KEY = 8
_LISTED_PROBLEMS = 10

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
        """Return the key from the config or the environment, or None if none is needed. Raises UsageError."""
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
        if is_variable_name(name):
            raise UsageError(f"{name} is not set", f"{key} names it.", f"Run `export {name}=...` with your key.")
        raise UsageError(f"{key} names no variable that is set", fix="A key itself goes in api_key.")


@dataclass
class Config:
    """The checked settings, with the layers that they were merged from."""

    settings: Settings
    layers: list[Layer] = field(repr=False)
    warnings: list[str]

    @property
    def default_level(self) -> str | None:
        levels = self.settings.levels
        if self.settings.runtime.default_level:
            return self.settings.runtime.default_level
        if "medium" in levels:
            return "medium"
        return next(iter(levels), None)

    def route(self, level: str | None = None) -> Route:
        """Resolve a level, or the default one. Raises UsageError."""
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
        """Return the names of the environment variables that may hold a provider's key."""
        named = {provider.api_key_env for provider in self.settings.providers.values() if provider.api_key_env}
        return {*_USUAL_KEY_VARIABLES, *named}

    def secrets(self) -> list[str]:
        """List every provider credential, the longest first."""
        found = {os.environ.get(name, "").strip() for name in self.key_variables()}
        for provider in self.settings.providers.values():
            found.update(secrets_in(provider.base_url, provider.api_key, provider.headers))
        long_enough = [secret for secret in found if len(secret) >= _SHORTEST_KEY]
        return sorted(long_enough, key=len, reverse=True)

    def script_variables(self) -> dict[str, str]:
        """Return the environment variables that scripts get: ours, without any that holds a provider's key."""
        hidden = self.key_variables()
        secrets = self.secrets()
        variables = {}
        for name, value in os.environ.items():
            holds_secret = any(secret in value for secret in secrets)
            # A placeholder key such as "lm-studio" can be part of a folder's name, and a script needs these two.
            if name in ("PATH", "HOME") or not (name in hidden or holds_secret):
                variables[name] = value
        return variables

    def redacted(self) -> dict[str, Any]:
        """Return the merged settings, safe to show."""
        values: dict[str, Any] = redact(self.settings.model_dump())
        for provider in values["providers"].values():
            provider["base_url"] = redact_url(provider["base_url"])
            if provider["api_key_env"] and not is_variable_name(provider["api_key_env"]):
                provider["api_key_env"] = REDACTED
        return values


def load_config(workspace: Path, *, trust: bool | None = None) -> Config:
    """Read, merge and check the config. With no model in it this may ask Ollama, so keep it off an event loop."""
    layers = read_layers(workspace, trust=trust)
    written = _merged(layers)
    configures_a_model = any(written.get(key) for key in ("providers", "models", "levels"))
    if not configures_a_model and (detected := detect_model()):
        layers.insert(0, detected)
    try:
        settings = Settings.model_validate(_merged(layers))
    except ValidationError as error:
        raise _invalid(describe(validation_problems(error), layers)) from None
    settings.add_default_levels()
    warnings = describe(find_warnings(settings), layers)
    errors = describe(find_errors(settings), layers)
    if errors:
        raise _invalid(errors + warnings)
    return Config(settings, layers, warnings)


def _merged(layers: list[Layer]) -> dict[str, Any]:
    return merge(*(layer.values for layer in layers))


def _invalid(problems: list[str]) -> UsageError:
    detail = "\n".join(problems[:_LISTED_PROBLEMS])
    return UsageError("The config is not valid", detail, "Correct it, and run the command again.")
