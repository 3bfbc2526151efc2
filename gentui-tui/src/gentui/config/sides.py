"""The settings of the two sides of a comparison. A credential goes only to the target that it was given for."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gentui.address import PYTHON, parse_address
from gentui.config.consent import settings_after_asking
from gentui.config.layers import Layer, merge
from gentui.config.load import Settings
from gentui.config.model import ADDRESS_KEYS, DEFAULT_URL, ENVIRONMENT_PREFIX, Config
from gentui.config.untrusted import harmless_part, has_credential
from gentui.paths import PROJECT_CONFIG, config_folder, user_path
from gentui_core.errors import UsageError
from gentui_core.redact import is_secret

OWN_KEYS = ("token", "headers", "aws_profile", "region", "qualifier", "otel", "send_history")
"""The settings that are about one target, and that the other side therefore does not share."""

_INPUT_KEYS = ("forwarded_props", "context")
"""These are shared, except for their entries with secret-looking names."""

_NAMED_IF_WITHHELD = {"token": "token", "aws_profile": "AWS profile", "qualifier": "qualifier"}
_SERVER_KINDS = ("http", "agentcore")
_KINDS_WITHOUT_A_CONNECTION = (PYTHON, "demo")


@dataclass
class SideSettings:
    settings: Settings
    withheld: list[str]
    """The names of the settings that this target would have alone, and does not get here."""


def settings_of_sides(
    flags: Mapping[str, Any], vs_flags: Mapping[str, Any], path: Path | None = None, *, trust: bool = False
) -> tuple[SideSettings, SideSettings]:
    """Load the settings of A and of B. `vs_flags` has B's address and whatever else was given for B alone."""
    shared_flags = {key: value for key, value in _shared_part(flags).items() if key not in ADDRESS_KEYS}
    second_flags = {**shared_flags, **vs_flags}
    first = settings_after_asking(flags, path, trust=trust)
    second = settings_after_asking(second_flags, path, trust=trust)

    environment = _read_environment()
    files = _ConfigFiles(path, environment, (first.config.address, second.config.address))
    first_config = _with_own(first.config, files.layers_for(first, flags, is_first=True), [environment, flags])
    second_config = _with_own(
        second.config, files.layers_for(second, second_flags, is_first=False), [_shared_part(environment), second_flags]
    )
    _settle_otel(first_config, second_config)

    withheld_from_first = _withheld([vars(first.config)], first_config)
    withheld_from_second = _withheld([vars(second.config), flags], second_config)
    return (
        SideSettings(replace(first, config=first_config), withheld_from_first),
        SideSettings(replace(second, config=second_config, held_code=[]), withheld_from_second),
    )


def drop_credential_variables() -> None:
    """Take the GENTUI_ variables that may hold a credential out of the environment, which a Python agent inherits."""
    keys = ("url", "token", "headers", "targets", *_INPUT_KEYS)
    names = {f"{ENVIRONMENT_PREFIX}{key.upper()}" for key in keys}
    for name in list(os.environ):
        if name.upper() in names:
            del os.environ[name]


def secret_names(value: Any) -> list[str]:
    """Return the secret-looking names in JSON-like data, at any depth."""
    if isinstance(value, list):
        return [name for item in value for name in secret_names(item)]
    if not isinstance(value, Mapping):
        return []
    names: list[str] = []
    for key, item in value.items():
        names += [key] if is_secret(key) else secret_names(item)
    return names


def without_secrets(value: Any, own: Any = None) -> Any:
    """Return JSON-like data without its entries that have secret-looking names, and with those of `own` instead."""
    if isinstance(value, list):
        return [without_secrets(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    own = own if isinstance(own, Mapping) else {}
    shared = {key: without_secrets(item, own.get(key)) for key, item in value.items() if not is_secret(key)}
    return shared | {key: item for key, item in own.items() if is_secret(key)}


class _ConfigFiles:
    """The user's config file and the project's, and the target that the top level of each is about."""

    def __init__(self, path: Path | None, environment: dict[str, Any], addresses: tuple[str, str]) -> None:
        self._user = _read(config_folder() / "config.toml")
        self._project = _read(user_path(path) if path else Path(PROJECT_CONFIG))
        self._is_named = path is not None
        self._environment = environment
        self._addresses = addresses

    def layers_for(self, side: Settings, flags: Mapping[str, Any], *, is_first: bool) -> list[Layer]:
        """Return what each file gives one side.

        A file's top level is about its own address, or else about that of the other file. With neither, it is about
        the default URL if a side has that, and otherwise about A.
        """
        allowed = self._project
        if not side.trusted and not self._is_named:
            user_has_credential = any(map(has_credential, [self._user, self._environment, dict(flags)]))
            allowed = harmless_part(self._project, user_has_credential)
        # An address that is not trusted still says whom its own file's token is for, but not whom the user's is for.
        user_owner = _address_in(self._user) or _address_in(allowed)
        project_owner = _address_in(self._project) or _address_in(self._user)
        layers = []
        for values, owner in ((self._user, user_owner), (allowed, project_owner)):
            is_own = self._is_about(side.config, owner, is_first=is_first)
            layers.append(Layer("a config file", values if is_own else _shared_part(values)))
        return layers

    def _is_about(self, config: Config, owner: str | None, *, is_first: bool) -> bool:
        if owner is None:
            if DEFAULT_URL not in map(_normal, self._addresses):
                return is_first
            owner = DEFAULT_URL
        address = _address_in(config.targets.get(owner, {})) or owner
        return _normal(address) == _normal(config.address)


def _read(file: Path) -> dict[str, Any]:
    if not file.is_file():
        return {}
    # This imports pydantic, for which a start with nothing to validate should not wait.
    from gentui.config.validate import from_file

    return from_file(file)


def _read_environment() -> dict[str, Any]:
    if not any(name.upper().startswith(ENVIRONMENT_PREFIX) for name in os.environ):
        return {}
    from gentui.config.validate import from_environment

    return from_environment()


def _address_in(values: Mapping[str, Any]) -> str | None:
    address: str | None = values.get("agentcore_arn") or values.get("url")
    return address


def _normal(address: str) -> str:
    return parse_address(address).anchored_to(Path.cwd()).rstrip("/")


def _shared_part(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings of one source without those that are about one target."""
    shared = {key: value for key, value in values.items() if key not in OWN_KEYS}
    for key in _INPUT_KEYS:
        if key in shared:
            shared[key] = without_secrets(shared[key])
    return shared


def _with_own(config: Config, files: list[Layer], overrides: list[Mapping[str, Any]]) -> Config:
    """Return `config` with its credentials, and its other own settings, taken from these sources alone."""
    own = merge(files, [Layer("an override", dict(values)) for values in overrides]).config
    return replace(config, **{key: getattr(own, key) for key in (*OWN_KEYS, *_INPUT_KEYS)})


def _settle_otel(first: Config, second: Config) -> None:
    """Pass the port on to B if only B is a server. Raises UsageError if both would listen on one."""
    first_is_server = parse_address(first.address).kind in _SERVER_KINDS
    second_is_server = parse_address(second.address).kind in _SERVER_KINDS
    if second_is_server and not first_is_server and second.otel_port is None:
        second.otel = first.otel
        first.otel = False
    if first_is_server and second_is_server and first.otel_port and first.otel_port == second.otel_port:
        fix = "Give B a port of its own, with `otel = PORT` in its [targets.NAME] table."
        raise UsageError(f"Both sides would receive spans on port {first.otel_port}", fix=fix)


def _withheld(sources: list[Mapping[str, Any]], config: Config) -> list[str]:
    """Name the credentials and AWS settings that these sources give, and that `config` has no value for."""
    if parse_address(config.address).kind in _KINDS_WITHOUT_A_CONNECTION:
        sources = [{key: values.get(key) for key in _INPUT_KEYS} for values in sources]
    has = {name.lower() for name in _own_names(vars(config))}
    given = dict.fromkeys(name for values in sources for name in _own_names(values))
    return [name for name in given if name.lower() not in has]


def _own_names(values: Mapping[str, Any]) -> list[str]:
    names = [f"the {name}" for key, name in _NAMED_IF_WITHHELD.items() if values.get(key)]
    names += [f"the header {name}" for name in values.get("headers", {})]
    names += [f"{name} in the props" for name in secret_names(values.get("forwarded_props"))]
    return names + [f"{name} in the context" for name in secret_names(values.get("context"))]
