"""The declared MCP servers, and whether a script could reach each."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from uv_agent.workspace.markdown_files import short_line
from uv_agent_runtime.mcp_declarations import read_declarations
from uv_agent_runtime.mcp_settings import Declaration, HttpSettings, UnsetVariable, UnusableServer, resolve


@dataclass(frozen=True)
class Server:
    """What may be shown of a server. Its arguments, environment, headers and URL's path can hold secrets."""

    name: str
    description: str
    path: Path
    command: str = ""
    host: str = ""
    disabled: bool = False
    problem: str = ""
    unset: tuple[str, ...] = ()

    @property
    def is_offered(self) -> bool:
        return not self.disabled and not self.problem

    @property
    def warnings(self) -> list[str]:
        subject = f"The MCP server {self.name} in {self.path}"
        if self.problem:
            return [f"{subject} is left out: {self.problem}"]
        return [f"{subject} gets a variable as written: {_why_unset(name)}" for name in dict.fromkeys(self.unset)]


def read_servers(workspace: Path, environ: Mapping[str, str], warnings: list[str]) -> dict[str, Server]:
    """Read the servers that are declared for a workspace, by name. `environ` holds the variables that scripts get."""
    declarations = read_declarations(workspace, warnings)
    return {name: _server(declaration, environ) for name, declaration in declarations.items()}


def _server(declaration: Declaration, environ: Mapping[str, str]) -> Server:
    name = declaration.name
    description = short_line(declaration.text("description"))
    if declaration.disabled:
        return Server(name, description, declaration.path, disabled=True)
    try:
        settings = resolve(declaration, environ)
    except UnusableServer as error:
        return Server(name, description, declaration.path, problem=_problem(error))
    if isinstance(settings, HttpSettings):
        host = settings.secrets.hide(urlsplit(settings.url).netloc)
        return Server(name, description, declaration.path, host=host)
    return Server(name, description, declaration.path, command=declaration.text("command"), unset=settings.unset)


def _problem(error: UnusableServer) -> str:
    return _why_unset(error.name) if isinstance(error, UnsetVariable) else str(error)


def _why_unset(name: str) -> str:
    if name in os.environ:
        return f"{name} holds a provider's key, which scripts never get. Give the server a key of its own."
    return str(UnsetVariable(name))
