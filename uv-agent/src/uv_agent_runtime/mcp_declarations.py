"""The MCP servers that `.agents/mcp.json` declares. The host reads them through this module too."""

from __future__ import annotations

import json
import os
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SERVER_KEYS = ("mcpServers", "servers")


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


def read_declarations(path: Path) -> dict[str, dict[str, Any]]:
    """Read the servers of one file, by name. A missing file has none. Raises ValueError for a malformed one."""
    try:
        data = path.read_bytes()
        document = json.loads(data) if data.strip() else {}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    if not _is_well_formed(document):
        raise ValueError(f'{path} must look like {{"servers": {{"NAME": {{"command": "...", "args": []}}}}}}')
    servers = {}
    for key in _SERVER_KEYS:
        for name, entry in document.get(key, {}).items():
            servers[name] = {**entry, "path": str(path)}
    return servers


def _is_well_formed(document: object) -> bool:
    if not isinstance(document, dict):
        return False
    tables = [document.get(key, {}) for key in _SERVER_KEYS]
    if all(table == {} for table in tables):
        # Servers under any other key would be passed over without a word.
        return not any(value and isinstance(value, dict) for value in document.values())
    return all(_is_table_of_servers(table) for table in tables)


def _is_table_of_servers(table: object) -> bool:
    return isinstance(table, dict) and all(isinstance(entry, dict) for entry in table.values())


def declared_servers() -> dict[str, dict[str, Any]]:
    workspace = Path(os.environ.get("UV_AGENT_WORKSPACE") or os.getcwd())
    servers = {}
    for folder in agents_folders(workspace):
        servers.update(read_declarations(folder / "mcp.json"))
    return servers


def list_declared_servers() -> list[dict[str, Any]]:
    """List each server's `name`, `description`, `command` and `path`.

    Its `args` and `env` are left out, since they can hold secrets.
    """
    return [
        {
            "name": name,
            "description": entry.get("description", ""),
            "command": entry.get("command", ""),
            "path": entry["path"],
        }
        for name, entry in sorted(declared_servers().items())
    ]
