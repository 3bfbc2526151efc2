"""Tells the code that the SDK calls which run of ours it is in, if any."""

from __future__ import annotations

from contextvars import ContextVar
from typing import NamedTuple, Protocol

from gentui_host.runners.openai_agents.frontend_tools import FrontendTools
from gentui_host.runners.openai_agents.mcp_servers import McpServers
from gentui_host.runners.openai_agents.output import Output
from gentui_host.runners.openai_agents.transcript import Transcript


class TurnParts(Protocol):
    """What the runs of a turn share."""

    output: Output
    servers: McpServers
    frontend: FrontendTools
    main: Transcript
    subagents: list[Transcript]


class CurrentRun(NamedTuple):
    turn: TurnParts
    transcript: Transcript


current_run: ContextVar[CurrentRun | None] = ContextVar("gentui_current_run", default=None)
