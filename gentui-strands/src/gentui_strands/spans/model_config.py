"""Reads a Strands model's name, settings and credentials."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from gentui_core.redact import is_secret, redact, redact_url, secrets_in
from gentui_strands.private_api import provider_of

# Where the names in the table of prices differ from Strands'. LiteLLM may stand for any provider.
_PROVIDERS = {"bedrock": "aws", "litellm": None}


def describe_model(model: Any) -> dict[str, Any]:
    config = _config_of(model)
    fields = {}
    if model_id := config.get("model_id") or config.get("endpoint_name"):
        fields["name"] = str(model_id)
        fields["model"] = str(model_id)
    provider = provider_of(model)
    if provider and (priced_as := _PROVIDERS.get(provider, provider)):
        fields["provider"] = priced_as
    return fields


def settings_of(model: Any) -> dict[str, Any]:
    """Return the model's config, without its credentials."""
    config = {name: value for name, value in _config_of(model).items() if name != "model_id" and value is not None}
    settings: dict[str, Any] = redact(_as_data(config))
    return settings


def secrets_of(model: Any) -> Iterator[str]:
    """Yield the credentials in the model's config and in what it makes its client from."""
    yield from _secrets_in("", _config_of(model))
    attributes = getattr(model, "__dict__", {})
    yield from _secrets_in("", attributes.get("client_args"))
    yield from _secrets_in("api_key", getattr(attributes.get("client"), "api_key", None))


def _config_of(model: Any) -> Mapping[str, Any]:
    """Return the config. A user's own model may have one of any type, or none."""
    try:
        config = model.get_config()
    except Exception:
        return {}
    if isinstance(config, Mapping):
        return config
    return getattr(config, "__dict__", {})


def _as_data(value: Any) -> Any:
    """Return a setting as JSON data. A live object is only named, since its text could hold a key."""
    if isinstance(value, Mapping):
        return {str(key): _as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_data(item) for item in value]
    if isinstance(value, str):
        return redact_url(value) if "://" in value else value
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, type):
        return value.__name__
    if dataclasses.is_dataclass(value) or hasattr(value, "model_dump"):
        return _as_data(getattr(value, "__dict__", {}))
    return f"<{type(value).__name__}>"


def _secrets_in(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _secrets_in(str(key), item)
    elif isinstance(value, str) and is_secret(name):
        yield from secrets_in(headers={name: value})
    elif isinstance(value, str) and "://" in value:
        yield from secrets_in(url=value)
