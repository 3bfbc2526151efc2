"""Strands Agents, through our own adapter, which the parent lends to the child."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing
from importlib.util import find_spec
from typing import Any, ClassVar

from gentui_host.errors import HostError
from gentui_host.framework import Framework, Request, Source, trace

_OLDEST_PYTHON = (3, 11)


class Strands(Framework):
    name = "Strands"
    agent_classes = ("strands.agent.agent.Agent",)
    team_classes = ("strands.multiagent.base.MultiAgentBase",)
    adapter: ClassVar[dict[str, str]] = {"ag_ui": "ag-ui-protocol>=1.0,<2"}
    manages_threads = True
    reports_start = True

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        if find_spec("gentui_strands") is None:
            raise HostError("A Strands agent needs the gentui-strands package", missing_module="gentui_strands")
        if sys.version_info < _OLDEST_PYTHON:
            fix = "Make the project's environment with a newer Python."
            raise HostError(
                "Gentui needs Python 3.11 or newer to run a Strands agent", "", fix, missing_module="strands"
            )

        from gentui_strands.hosted import HostedAdapter

        self._adapter = HostedAdapter(source.agent, asyncio.get_running_loop())
        self.reload(source)

    def reload(self, source: Source) -> None:
        self._adapter.use(source.agent, source.make_another, is_factory=source.is_factory)

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        from ag_ui.core import RunAgentInput

        from gentui_core.client import tracing

        with tracing(trace):
            async with aclosing(self._adapter.run(RunAgentInput.model_validate(request))) as frames:
                async for frame in frames:
                    yield frame

    async def aclose(self) -> None:
        await self._adapter.aclose()
