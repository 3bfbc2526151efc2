"""The MCP servers that `.agents/mcp.json` declares. The host reads them through this module too."""

from __future__ import annotations

import json
import os
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def project_folders(workspace: Path) -> list[Path]:
    """The folders from the git root down to `workspace`; outside a repository, `workspace` alone."""
    chain = [workspace, *workspace.parents]
    root = next((index for index, folder in enumerate(chain) if (folder / ".git").exists()), 0)
    return chain[root::-1]


def agents_folders(workspace: Path) -> list[Path]:
    """Every `.agents` folder that applies; a later one overrides an earlier one."""
    return list(dict.fromkeys(folder / ".agents" for folder in [Path.home(), *project_folders(workspace)]))


def read_declarations(path: Path) -> dict[str, dict[str, Any]]:
    try:
        data = path.read_bytes()
        document = json.loads(data) if data.strip() else {}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    tables = [document.get(key, {}) for key in ("mcpServers", "servers")] if isinstance(document, dict) else [None]
    if tables == [{}, {}]:
        # Servers under any other key would be passed over without a word.
        tables = [None for value in document.values() if value and isinstance(value, dict)]
    servers = {}
    for table in tables:
        if not isinstance(table, dict) or not all(isinstance(entry, dict) for entry in table.values()):
            raise ValueError(f'{path} must look like {{"servers": {{"NAME": {{"command": "...", "args": []}}}}}}')
        servers.update({name: {**entry, "path": str(path)} for name, entry in table.items()})
    return servers


def declared_servers() -> dict[str, dict[str, Any]]:
    workspace = Path(os.environ.get("UV_AGENT_WORKSPACE") or os.getcwd())
    servers = {}
    for folder in agents_folders(workspace):
        servers.update(read_declarations(folder / "mcp.json"))
    return servers


def list_declared_servers() -> list[dict[str, Any]]:
    """Each server's `name`, `description`, `command` and `path`. Its `args` and `env` can hold secrets."""
    return [
        {"name": name, **{key: entry.get(key, "") for key in ("description", "command", "path")}}
        for name, entry in sorted(declared_servers().items())
    ]
