"""Converts settings to their types with pydantic. It is slow to import, so `plain_values.py` is asked first."""

from __future__ import annotations

from dataclasses import fields
from functools import cache
from typing import Any

from pydantic import ValidationError, create_model
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from gentui.config.model import ENVIRONMENT_PREFIX, Config, WrongValue
from gentui_core.errors import UsageError


class _SingleSourceSettings(BaseSettings):
    model_config = SettingsConfigDict(validate_default=False)

    @classmethod
    def settings_customise_sources(cls, settings_cls: Any, init_settings: Any, *_: Any, **__: Any) -> tuple[Any, ...]:
        """Turn off pydantic's own sources. Each of ours is checked alone, so that an error can name it."""
        return ()


def read_variables() -> dict[str, Any]:
    """Return the GENTUI_ variables by their settings, with lists and tables parsed. Raises UsageError."""
    source = EnvSettingsSource(_pydantic_model(Config), env_prefix=ENVIRONMENT_PREFIX, env_ignore_empty=True)
    try:
        return source()
    except SettingsError as error:
        raise UsageError("A GENTUI_ variable is wrong", str(error), "Write a list or a table as JSON.") from None


def converted(values: dict[str, Any], shape: type, *, strict: bool) -> dict[str, Any]:
    """Return `values` as pydantic converts them. Raises WrongValue for the first that does not fit."""
    model = _pydantic_model(shape).model_construct()
    try:
        model.__pydantic_validator__.validate_python(values, strict=strict, self_instance=model)
    except ValidationError as error:
        location = error.errors()[0]["loc"]
        raise WrongValue(str(location[0])) from None
    return {key: getattr(model, key) for key in values}


@cache
def _pydantic_model(shape: type) -> type[_SingleSourceSettings]:
    """Return a pydantic model with the fields of the dataclass `shape`, all optional."""
    definitions: dict[str, Any] = {field.name: (field.type, None) for field in fields(shape)}
    return create_model(shape.__name__, __base__=_SingleSourceSettings, **definitions)
