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
from gentui_core.trust import TrustStore
from uv_agent.paths import ignore_in_git, state_home, write_private

# A list of what is harmless, so that a new setting needs trust until someone decides otherwise.
_HARMLESS = re.compile(
    r"\$schema|ui/.*|runtime/.*|runner/(default_timeout_s|max_output_bytes|max_saved_scripts)"
    r"|levels/[^/]+/model|models/[^/]+/(provider|model|api|context_window_tokens|supports_images)"
)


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
    moved, usual = state_home() / "config.json", Path.home() / ".uv-agent" / "config.json"
    return usual if usual.exists() and not moved.exists() else moved


def project_config_path(workspace: Path) -> Path:
    return workspace / ".uv-agent" / "config.json"


def read_layers(workspace: Path, *, trust: bool | None = None) -> list[Layer]:
    """The files that exist, weakest first.

    With `trust` None, a project file that needs trust raises `UntrustedFolder` unless the user has given it.
    True uses that file, and False leaves out all of it but a wish for approval.
    """
    user, project = user_config_path(), project_config_path(workspace)
    named = [Path(name).expanduser() for name in [os.environ.get("UV_AGENT_CONFIG")] if name]
    ignore_in_git(project.parent)
    layers = [_read(user)] if user.exists() else []
    if project.exists() and project.resolve() not in [path.resolve() for path in (user, *named)]:
        layer = _read(project)
        risky = [".".join(key) for key, value in leaves(layer.values) if not _is_harmless(key, value)]
        if not risky or trust or (trust is None and trust_store().decision(workspace)):
            layers.append(layer)
        elif trust is None:
            raise UntrustedFolder(
                "This folder is not trusted",
                f"{project} sets {', '.join(risky[:8])}, which can run code or send your key somewhere.",
                "Read that file. Then run `uv-agent trust` here, or pass --trust for one command.",
            )
        elif any(_asks(key, value) for key, value in leaves(layer.values)):
            layers.append(Layer(layer.source, {"runner": {"approval": "ask"}}))
    return layers + [_read(path) for path in named]


def merge(*tables: Mapping[str, Any]) -> dict[str, Any]:
    """Objects merge key by key; any other value replaces the earlier one."""
    merged: dict[str, Any] = {}
    for table in tables:
        for key, value in table.items():
            earlier = merged.get(key)
            merged[key] = (
                merge(earlier if isinstance(earlier, dict) else {}, value) if isinstance(value, dict) else value
            )
    return merged


def source_of(layers: Sequence[Layer], key: Sequence[str | int]) -> str:
    """The strongest layer that sets `key`, or else the one that comes closest to it."""

    def reach(layer: Layer) -> int:
        value: Any = layer.values
        for depth, part in enumerate(key):
            if not isinstance(value, dict) or part not in value:
                return depth
            value = value[part]
        return len(key)

    closest = max(reversed(layers), key=reach, default=None)
    return closest.source if closest and reach(closest) else "defaults"


def file_to_edit(layers: Sequence[Layer], *keys: Sequence[str]) -> Path:
    """The strongest file that sets anything under one of `keys`, or else the user's own."""
    for layer in reversed(layers):
        sets = any(leaf[: len(key)] == tuple(key) for leaf, _ in leaves(layer.values) for key in keys)
        if sets and os.path.isfile(layer.source):
            return Path(layer.source)
    return user_config_path()


def save_setting(path: Path, key: Sequence[str], value: Any) -> None:
    """Set one key in one file, and keep the rest of it."""
    for part in reversed(key):
        value = {part: value}
    values = merge(_read(path).values if path.exists() else {}, value)
    try:
        private_folder(path.parent)
        write_private(path.resolve(), (json.dumps(values, indent=2, ensure_ascii=False) + "\n").encode())
    except OSError as error:
        raise UsageError(f"Cannot write {path}", error.strerror or "") from None
    if path.parent.name == ".uv-agent":
        ignore_in_git(path.parent)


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


def _is_harmless(key: tuple[str, ...], value: Any) -> bool:
    """A folder may turn approval on, but not off."""
    return _asks(key, value) or _HARMLESS.fullmatch("/".join(key)) is not None


def _asks(key: tuple[str, ...], value: Any) -> bool:
    return key == ("runner", "approval") and str(value).strip().lower() == "ask"


def leaves(table: Mapping[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from (((key, *rest), leaf) for rest, leaf in leaves(value))
        else:
            yield (key,), value
