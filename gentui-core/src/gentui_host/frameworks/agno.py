"""Agno's agents and teams."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from typing import Any, ClassVar

from gentui_host import imports
from gentui_host.framework import Framework, Request, Source


class Agno(Framework):
    name = "Agno"
    agent_classes = ("agno.agent.agent.Agent",)
    # A workflow is listed so that it gets its own error, and one of its steps is not run in its place.
    team_classes = ("agno.team.team.Team", "agno.workflow.workflow.Workflow")
    builder_classes = ("agno.os.app.AgentOS",)
    adapter: ClassVar[dict[str, str]] = {"ag_ui": "ag-ui-protocol>=1.0,<2"}

    def __init__(self, source: Source) -> None:
        for package in ("agno.os", "agno.os.interfaces", "agno.os.interfaces.agui"):
            imports.defer_package_init(package)
        from gentui_host.runners.agno.runner import AgnoRunner

        super().__init__(source)
        self._runner = AgnoRunner(source.agent)

    @classmethod
    def members_of(cls, agent: Any) -> list[Any]:
        from gentui_host.runners.agno.agents import members_of

        return members_of(agent)

    def run(self, request: Request) -> AsyncGenerator[Any, None]:
        return self._runner.run(request)

    async def aclose(self) -> None:
        await self._runner.aclose()
