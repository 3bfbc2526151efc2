"""The settings of targets that run beside each other. A credential goes only to the one that it was given for."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gentui.address import PYTHON, parse_address
from gentui.config.consent import settings_after_asking, settings_without_asking
from gentui.config.layers import Layer, merge
from gentui.config.load import Settings, Sources, read_inputs, read_sources
from gentui.config.model import ADDRESS_KEYS, DEFAULT_URL, ENVIRONMENT_PREFIX, Config
from gentui_core.errors import UsageError
from gentui_core.redact import is_secret
from gentui_core.text import one_line

OWN_KEYS = ("token", "headers", "aws_profile", "region", "qualifier", "otel", "send_history")
"""The settings that are about one target, and that the other side therefore does not share."""

_INPUT_KEYS = ("forwarded_props", "context")
"""These are shared, except for their entries with secret-looking names."""

_NAMED_IF_WITHHELD = {"token": "token", "aws_profile": "AWS profile", "qualifier": "qualifier"}
_SERVER_KINDS = ("http", "agentcore")
_KINDS_WITHOUT_A_CONNECTION = (PYTHON, "demo")
_LONGEST_SYSTEM_IN_A_NAME = 60


@dataclass
class SideSettings:
    settings: Settings
    withheld: list[str]
    """The names of the settings that this target would have alone, and does not get here."""


def settings_of_sides(
    flags: Mapping[str, Any],
    vs_flags: Mapping[str, Any],
    path: Path | None = None,
    *,
    trust: bool = False,
    load: Callable[..., Settings] = settings_after_asking,
) -> tuple[SideSettings, SideSettings]:
    """Load the settings of A and of B. `vs_flags` has B's address and whatever else was given for B alone."""
    shared_flags = {key: value for key, value in _shared_part(flags).items() if key not in ADDRESS_KEYS}
    second_flags = {**shared_flags, **vs_flags}
    first = load(flags, path, trust=trust)
    second = load(second_flags, path, trust=trust)

    owners = _Owners(read_sources(path), first.config, second.config, project_is_named=path is not None)
    first_config = owners.config_of(first, flags, is_first=True)
    second_config = owners.config_of(second, second_flags, is_first=False)
    _settle_otel(first_config, second_config)

    withheld_from_first = _withheld([vars(first.config)], first_config)
    withheld_from_second = _withheld([vars(second.config), flags], second_config)
    return (
        SideSettings(replace(first, config=first_config), withheld_from_first),
        SideSettings(replace(second, config=second_config, held_code=[]), withheld_from_second),
    )


def config_apart(flags: Mapping[str, Any], path: Path | None = None, *, trust: bool = False) -> Config:
    """Load the settings of a judge or a simulated user: its own flags, and its table in `[targets]` if it has one.

    Whatever else the files and the environment say is about the agent.
    """
    shared = settings_without_asking(flags, path, trust=trust).config
    address = flags["url"] if flags["url"] in shared.targets else shared.url
    tables = Layer("the config", {"targets": shared.targets, "prices": shared.prices})
    config = merge([tables], [Layer("the flags", {**flags, "url": address})]).config
    read_inputs(config)
    return config


def side_name(typed: str | None, config: Config, other: Config) -> str:
    """Return what to call a target, so that it can be told from the `other`."""
    if typed is not None and typed in config.targets:
        return typed
    name = config.shown_address
    if parse_address(config.address).kind == "replay":
        return f"{Path(name).name} (recording)"
    is_twin = _normal(config.address) == _normal(other.address)
    if is_twin and config.system and config.system != other.system:
        name += f" · {one_line(config.system, _LONGEST_SYSTEM_IN_A_NAME)}"
    return name


def withheld_notice(letter: str, side: SideSettings) -> str:
    ways = "--token or -H" if letter == "A" else "--vs-token or --vs-header"
    withheld = ", ".join(side.withheld)
    return (
        f"Meant for another target, and so not sent here: {withheld}. "
        f"Give {letter} its own with {ways}, or in a [targets.NAME] table."
    )


def drop_credential_variables() -> None:
    """Take the GENTUI_ variables that may hold a credential out of the environment, which a Python agent inherits."""
    keys = ("url", "token", "headers", "targets", *_INPUT_KEYS)
    names = {f"{ENVIRONMENT_PREFIX}{key.upper()}" for key in keys}
    for name in list(os.environ):
        if name.upper() in names:
            del os.environ[name]


def is_server(config: Config) -> bool:
    """Return whether the target's spans can come only over OTLP."""
    return parse_address(config.address).kind in _SERVER_KINDS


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


class _Owners:
    """Decides which side the credentials in each config file, and those in the environment, were given for."""

    def __init__(self, sources: Sources, first: Config, second: Config, *, project_is_named: bool) -> None:
        self._sources = sources
        self._first = first
        self._second = second
        self._project_is_named = project_is_named

    def config_of(self, side: Settings, flags: Mapping[str, Any], *, is_first: bool) -> Config:
        """Return a side's Config with only those credentials, and other own settings, that were given for it."""
        files = self._file_layers(side, flags, is_first=is_first)
        own = merge(files, [self._environment_layer(is_first=is_first), Layer("the flags", dict(flags))]).config
        return replace(side.config, **{key: getattr(own, key) for key in (*OWN_KEYS, *_INPUT_KEYS)})

    def _environment_layer(self, *, is_first: bool) -> Layer:
        """Return what the variables give one side. They are about A, unless they name B's address."""
        environment = self._sources.environment
        address = _address_in(environment.values)
        is_about_second = address is not None and _names(address, self._second) and not _names(address, self._first)
        return _part_of(environment, is_own=is_first != is_about_second)

    def _file_layers(self, side: Settings, flags: Mapping[str, Any], *, is_first: bool) -> list[Layer]:
        """Return what each file gives one side.

        A file's top level is about its own address, or else about that of the other file. With neither, it is about
        the default URL if a side has that, and otherwise about A.
        """
        user, project, _ = self._sources
        allowed = project if side.trusted or self._project_is_named else self._sources.untrusted_project(flags)
        # An address that is not trusted still says whom its own file's token is for, but not whom the user's is for.
        user_owner = _address_in(user.values) or _address_in(allowed.values)
        project_owner = _address_in(project.values) or _address_in(user.values)
        return [
            _part_of(user, is_own=self._is_about(side.config, user_owner, is_first=is_first)),
            _part_of(allowed, is_own=self._is_about(side.config, project_owner, is_first=is_first)),
        ]

    def _is_about(self, config: Config, owner: str | None, *, is_first: bool) -> bool:
        if owner is not None:
            return _names(owner, config)
        if _names(DEFAULT_URL, self._first) or _names(DEFAULT_URL, self._second):
            return _names(DEFAULT_URL, config)
        return is_first


def _names(address: str, config: Config) -> bool:
    """Return whether an address, or a name from `[targets]`, is that of this Config's target."""
    address = _address_in(config.targets.get(address, {})) or address
    return _normal(address) == _normal(config.address)


def _address_in(values: Mapping[str, Any]) -> str | None:
    address: str | None = values.get("agentcore_arn") or values.get("url")
    return address


def _normal(address: str) -> str:
    return parse_address(address).anchored_to(Path.cwd()).rstrip("/")


def _part_of(layer: Layer, *, is_own: bool) -> Layer:
    return layer if is_own else Layer(layer.source, _shared_part(layer.values))


def _shared_part(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings of one source without those that are about one target."""
    shared = {key: value for key, value in values.items() if key not in OWN_KEYS}
    for key in _INPUT_KEYS:
        if key in shared:
            shared[key] = without_secrets(shared[key])
    return shared


def _settle_otel(first: Config, second: Config) -> None:
    """Pass the port on to B if only B is a server. Raises UsageError if both would listen on one."""
    first_is_server = is_server(first)
    second_is_server = is_server(second)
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
