"""Merges the sources of settings into one Config, and keeps track of where each value came from."""

from __future__ import annotations

from typing import Any, NamedTuple

from gentui.address import parse_address
from gentui.config.model import ADDRESS_KEYS, Config

_CREDENTIAL_KEYS = ("token", "headers")


class Layer(NamedTuple):
    """The settings that one source gives."""

    source: str
    values: dict[str, Any]


class Merged(NamedTuple):
    config: Config
    sources: dict[str, list[str]]
    """For each key that is not at its default, where it came from."""


def merge(files: list[Layer], overrides: list[Layer]) -> Merged:
    """Merge the layers, lowest first.

    A model's provider is a third party, so it gets a file's own credentials only if that file's `url` names it.
    """
    merged = _with_named_target(files, overrides)
    address = merged.config.address
    if not parse_address(address).is_model:
        return merged
    names = (address, _overlay([*files, *overrides]).config.address)
    files = [file if file.values.get("url") in names else _without_credentials(file) for file in files]
    return _with_named_target(files, overrides)


def _without_credentials(layer: Layer) -> Layer:
    return Layer(layer.source, {key: value for key, value in layer.values.items() if key not in _CREDENTIAL_KEYS})


def _with_named_target(files: list[Layer], overrides: list[Layer]) -> Merged:
    """Merge the layers. If the address is a name from `[targets]`, that table is merged in too."""
    merged = _overlay([*files, *overrides])
    name = merged.config.address
    table = merged.config.targets.get(name)
    if not table:
        return merged
    # The table ranks just above the files. Its address ranks highest, since it must replace the name.
    source = f"[targets.{name}]"
    address = {key: table[key] for key in ADDRESS_KEYS if key in table}
    return _overlay([*files, Layer(source, table), *overrides, Layer(source, address)])


def _overlay(layers: list[Layer]) -> Merged:
    """Apply each layer in turn to the defaults. A table or a list is added to, and any other value is replaced."""
    values = dict(vars(Config()))
    sources: dict[str, list[str]] = {}
    for layer in layers:
        if "url" in layer.values:
            # An ARN wins over a URL, so a lower layer's ARN has to go.
            values["agentcore_arn"] = None
            sources.pop("agentcore_arn", None)
        for key, new in layer.values.items():
            old = values[key]
            values[key] = _combined(key, old, new)
            if _is_added_to(key, old):
                sources.setdefault(key, []).append(layer.source)
            else:
                sources[key] = [layer.source]
    return Merged(Config(**values), sources)


def _is_added_to(key: str, old: Any) -> bool:
    # Half of one state and half of another is a state that no one asked for.
    return isinstance(old, dict | list) and key != "state"


def _combined(key: str, old: Any, new: Any) -> Any:
    if not _is_added_to(key, old):
        return new
    if key == "headers":
        # The names of headers are the same in any letter case.
        replaced = {name.lower() for name in new}
        old = {name: value for name, value in old.items() if name.lower() not in replaced}
    if isinstance(old, dict):
        return {**old, **new}
    return list(dict.fromkeys([*old, *new]))
