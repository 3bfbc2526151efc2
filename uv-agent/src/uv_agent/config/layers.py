"""The config files: where they are, how they merge, and which of them need trust."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gentui_core.errors import UsageError
from gentui_core.jsonl import private_folder
from gentui_core.redact import REDACTED, is_secret, redact, redact_url
from gentui_core.text import one_line, visible_name
from gentui_core.trust import TrustStore
from uv_agent.paths import ignore_in_git, state_home, write_private

# A list of what is harmless, so that a new setting needs trust until someone decides otherwise.
_HARMLESS = re.compile(
    r"\$schema|ui/.*|runtime/(?!max_cost$).*|runner/(default_timeout_s|max_output_bytes|max_saved_scripts)"
    r"|levels/[^/]+/model|models/[^/]+/(provider|model|api|context_window_tokens|supports_images)"
)
_LISTED_KEYS = 20
_LONGEST_VALUE = 300
_SANDBOX = ("runner", "sandbox")


class UntrustedFolder(UsageError):
    """The project's config could run code or send a key somewhere, and the user has not allowed it."""


@dataclass(frozen=True)
class Layer:
    source: str
    """A file's path, or the name of what supplied a default model."""
    values: dict[str, Any]


def trust_store() -> TrustStore:
    return TrustStore(state_home() / "trust.jsonl")


def user_config_path() -> Path:
    """Return the user's config file: the one in the state folder, unless only ~/.uv-agent has one."""
    in_state_home = state_home() / "config.json"
    usual = Path.home() / ".uv-agent" / "config.json"
    if usual.exists() and not in_state_home.exists():
        return usual
    return in_state_home


def project_config_path(workspace: Path) -> Path:
    return workspace / ".uv-agent" / "config.json"


def config_paths(workspace: Path) -> list[Path]:
    """List the config files, whether they exist or not."""
    paths = [user_config_path(), project_config_path(workspace)]
    if named := _named_config_path():
        paths.append(named.absolute())
    return paths


def read_layers(workspace: Path, *, trust: bool | None = None) -> list[Layer]:
    """Read the files that exist, weakest first.

    With `trust` None, a project file that needs trust raises `UntrustedFolder` unless the user has given it.
    True uses that file, and False leaves out all of it but what makes scripts safer.
    """
    user = user_config_path()
    project = project_config_path(workspace)
    named = _named_config_path()
    ignore_in_git(project.parent)
    layers = []
    if user.exists():
        layers.append(_read(user))
    if project.exists() and not _is_same_file(project, user) and not _is_same_file(project, named):
        allowed = _allowed_part(_read(project), layers, workspace, trust)
        if allowed is not None:
            layers.append(allowed)
    if named is not None:
        layers.append(_read(named))
    return layers


def merge(*tables: Mapping[str, Any]) -> dict[str, Any]:
    """Merge tables, the last one strongest. Objects merge key by key; any other value replaces the earlier one."""
    merged: dict[str, Any] = {}
    for table in tables:
        for key, value in table.items():
            earlier = merged.get(key)
            if not isinstance(value, dict):
                merged[key] = value
            elif isinstance(earlier, dict):
                merged[key] = merge(earlier, value)
            else:
                merged[key] = merge(value)  # A copy, so that the result shares no object with a layer.
    return merged


def leaves(table: Mapping[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield each value that is not an object, after the keys that lead to it."""
    for key, value in table.items():
        if isinstance(value, dict):
            for inner_keys, leaf in leaves(value):
                yield (key, *inner_keys), leaf
        else:
            yield (key,), value


def source_of(layers: Sequence[Layer], key: Sequence[str | int]) -> str:
    """Name the strongest layer that sets `key`, or else the one that comes closest to it."""
    source = "defaults"
    deepest = 0
    for layer in reversed(layers):
        depth = _matching_depth(layer, key)
        if depth > deepest:
            source = layer.source
            deepest = depth
    return source


def file_to_edit(layers: Sequence[Layer], *keys: Sequence[str]) -> Path:
    """Return the strongest file that sets anything under one of `keys`, or else the user's own."""
    for layer in reversed(layers):
        if any(_sets_under(layer, key) for key in keys) and os.path.isfile(layer.source):
            return Path(layer.source)
    return user_config_path()


def save_setting(path: Path, key: Sequence[str], value: Any) -> None:
    """Set one key in one file, and keep the rest of it."""
    for part in reversed(key):
        value = {part: value}
    earlier = _read(path).values if path.exists() else {}
    text = json.dumps(merge(earlier, value), indent=2, ensure_ascii=False) + "\n"
    try:
        private_folder(path.parent)
        write_private(path.resolve(), text.encode())
    except OSError as error:
        raise UsageError(f"Cannot write {path}", error.strerror or "") from None
    if path.parent.name == ".uv-agent":
        ignore_in_git(path.parent)


def is_variable_name(text: str) -> bool:
    """Say whether the text looks like a variable's name. Anything else may be the key itself, and is not shown."""
    return text.isidentifier() and text.isupper()


def _named_config_path() -> Path | None:
    name = os.environ.get("UV_AGENT_CONFIG")
    return Path(name).expanduser() if name else None


def _is_same_file(path: Path, other: Path | None) -> bool:
    return other is not None and path.resolve() == other.resolve()


def _read(path: Path) -> Layer:
    try:
        data = path.read_bytes()
        values = json.loads(data) if data.strip() else {}
    except OSError as error:
        raise UsageError(f"Cannot read {path}", error.strerror or "", "Check the path and its permissions.") from None
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8", fix="Save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        fix = "JSON needs straight double quotes, and allows no comments or trailing commas."
        raise UsageError(f"{path} is not valid JSON", str(error), fix) from None
    if not isinstance(values, dict):
        raise UsageError(f"{path} must hold one JSON object", fix='Start it like {"providers": {...}}.')
    return Layer(str(path), values)


def _allowed_part(layer: Layer, weaker: list[Layer], workspace: Path, trust: bool | None) -> Layer | None:
    """Return as much of a project's layer as `trust` allows. Raises UntrustedFolder."""
    settings = dict(leaves(layer.values))
    safer = {key: value for key, value in settings.items() if _makes_scripts_safer(key, value, weaker)}
    risky = {key: settings[key] for key in settings if key not in safer and not _HARMLESS.fullmatch("/".join(key))}
    if not risky or trust:
        return layer
    if trust is None:
        if trust_store().decision(workspace):
            return layer
        raise UntrustedFolder(
            "This folder is not trusted",
            _describe_risks(layer.source, risky),
            "Read that file. Then run `uv-agent trust` here, or pass --trust for one command.",
        )
    if safer:
        return Layer(layer.source, {"runner": {key[1]: value for key, value in safer.items()}})
    return None


def _describe_risks(source: str, risky: Mapping[tuple[str, ...], Any]) -> str:
    """List the settings that need trust, each with its value, since the value is what the user has to judge."""
    lines = [f"These settings in {source} can run code or send your key somewhere:"]
    for key, value in list(risky.items())[:_LISTED_KEYS]:
        shown = one_line(json.dumps(_without_secrets(key, value)), _LONGEST_VALUE)
        lines.append(f"  {visible_name('.'.join(key))} = {shown}")
    if len(risky) > _LISTED_KEYS:
        lines.append(f"  and {len(risky) - _LISTED_KEYS} more")
    return "\n".join(lines)


def _without_secrets(key: tuple[str, ...], value: Any) -> Any:
    """Hide what may be a credential. Any header may be one, and so may a key that was pasted into `api_key_env`."""
    is_pasted_key = key[-1] == "api_key_env" and not is_variable_name(str(value))
    if is_secret(key[-1]) or "headers" in key[2:] or is_pasted_key:
        return REDACTED
    if isinstance(value, list):
        return [_without_secrets(key, item) for item in value]
    return redact_url(value) if isinstance(value, str) else redact(value)


def _makes_scripts_safer(key: tuple[str, ...], value: Any, weaker: list[Layer]) -> bool:
    """Say whether a setting turns approval on, the network off, or the sandbox no lower than the user has it."""
    word = str(value).strip().lower()
    if key == ("runner", "approval"):
        return word == "ask"
    if key == ("runner", "network"):
        return value is False
    if key != _SANDBOX:
        return False
    users_own = dict(leaves(merge(*(layer.values for layer in weaker)))).get(_SANDBOX)
    if str(users_own).strip().lower() == "read-only":
        return word == "read-only"
    return word in ("workspace", "read-only")


def _matching_depth(layer: Layer, key: Sequence[str | int]) -> int:
    """Count how many leading parts of `key` the layer has."""
    value: Any = layer.values
    for depth, part in enumerate(key):
        if not isinstance(value, dict) or part not in value:
            return depth
        value = value[part]
    return len(key)


def _sets_under(layer: Layer, key: Sequence[str]) -> bool:
    return any(leaf_key[: len(key)] == tuple(key) for leaf_key, _ in leaves(layer.values))
