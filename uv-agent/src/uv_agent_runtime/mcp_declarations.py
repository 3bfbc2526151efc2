"""The MCP servers that `.agents/mcp.json` declares. The host reads them through this module too."""

from __future__ import annotations

import contextlib
import json
import os
import re
from pathlib import Path

from .commands import user_environment
from .mcp_settings import Declaration, UnusableServer, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SERVER_KEYS = ("mcpServers", "servers")
_SHAPE = '{"servers": {"NAME": {"command": "...", "args": []}}}'
# Strings are matched first, so that what is inside them is passed over.
_STRING = r'("(?:[^"\\\n]|\\.)*"?)'
_COMMENT = re.compile(_STRING + r"|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")


def project_folders(workspace: Path) -> list[Path]:
    """List the folders from the git root down to `workspace`. Outside a repository, that is `workspace` alone."""
    folders: list[Path] = []
    for folder in [workspace, *workspace.parents]:
        folders.insert(0, folder)
        if (folder / ".git").exists():
            return folders
    return [workspace]


def agents_folders(workspace: Path) -> list[Path]:
    """List each `.agents` folder that applies, once. A later one overrides an earlier one."""
    folders = [folder / ".agents" for folder in [Path.home(), *project_folders(workspace)]]
    return list(dict.fromkeys(folders))


def script_workspace() -> Path:
    return Path(os.environ.get("UV_AGENT_WORKSPACE") or os.getcwd())


def read_declarations(workspace: Path, warnings: list[str]) -> dict[str, Declaration]:
    """Read the servers that apply in a workspace, by name. What cannot be read adds a warning, and the rest loads."""
    declarations = {}
    for folder in agents_folders(workspace):
        path = folder / "mcp.json"
        # A project's paths start at the folder that holds `.agents`; the home folder's servers serve the workspace.
        base = workspace if folder.parent == Path.home() else folder.parent
        for name, entry in _read_entries(path, warnings).items():
            declarations[name] = Declaration(name, entry, path, base)
    return declarations


def _read_entries(path: Path, warnings: list[str]) -> dict[str, object]:
    if not os.path.lexists(path):
        return {}
    if not os.path.isfile(path):
        warnings.append(f"MCP servers were not loaded: {path} is not a file, or a link to one.")
        return {}
    try:
        document = _parse(path.read_bytes())
    except OSError as error:
        warnings.append(f"MCP servers were not loaded from {path}: {error.strerror}")
        return {}
    except UnicodeError:
        warnings.append(f"MCP servers were not loaded: {path} is not UTF-8. Save it again as UTF-8.")
        return {}
    except (ValueError, RecursionError) as error:
        warnings.append(f"MCP servers were not loaded: {path} is not valid JSON: {error}")
        return {}
    if not isinstance(document, dict):
        warnings.append(f"MCP servers were not loaded: {path} must look like {_SHAPE}")
        return {}
    entries = {}
    for key in _SERVER_KEYS:
        if isinstance(document.get(key), dict):
            entries.update(document.pop(key))
    for key, value in document.items():
        if _may_hold_servers(key, value):
            warnings.append(f'"{key}" in {path} was not read. The file must look like {_SHAPE}')
    return entries


def _may_hold_servers(key: str, value: object) -> bool:
    if not value or key == "inputs":  # VS Code keeps its questions under "inputs".
        return False
    return key in (*_SERVER_KEYS, "command", "url") or isinstance(value, (dict, list))


def _parse(data: bytes) -> object:
    """Parse JSON that may have comments and trailing commas."""
    text = data.decode(json.detect_encoding(data))
    text = _COMMENT.sub(_blank_unless_string, text)
    text = _TRAILING_COMMA.sub(_blank_unless_string, text)
    return json.loads(text) if text.strip() else {}


def _blank_unless_string(match: re.Match[str]) -> str:
    """Put spaces in the place of a match, so that an error's line and column stay true."""
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def list_declared_servers() -> list[dict[str, Any]]:
    """List the `name`, `description`, `command` and `path` of each server that can be used.

    Its other fields are left out, since they can hold secrets.
    """
    servers = []
    for name, declaration in sorted(read_declarations(script_workspace(), []).items()):
        with contextlib.suppress(UnusableServer):
            resolve(declaration, user_environment())
            servers.append(
                {
                    "name": name,
                    "description": declaration.text("description"),
                    "command": declaration.text("command"),
                    "path": str(declaration.path),
                }
            )
    return servers
