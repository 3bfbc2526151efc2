"""Microsoft Agent Framework's agents and workflows."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from typing import Any, ClassVar

from gentui_host import imports
from gentui_host.framework import Framework, Request, Source


class AgentFramework(Framework):
    name = "Agent Framework"
    agent_classes = ("agent_framework._agents.BaseAgent",)
    team_classes = (
        "agent_framework._workflows._workflow.Workflow",
        "agent_framework._workflows._functional.FunctionalWorkflow",
    )
    builder_classes = ("agent_framework._workflows._functional.FunctionalWorkflowDefinition",)
    adapter: ClassVar[dict[str, str]] = {"agent_framework_ag_ui": "agent-framework-ag-ui>=1.5,<1.9"}

    def __init__(self, source: Source) -> None:
        imports.defer_package_init("agent_framework_ag_ui")
        from gentui_host.runners.agent_framework.runner import AgentFrameworkRunner

        super().__init__(source)
        self._runner = AgentFrameworkRunner(source)

    def run(self, request: Request) -> AsyncGenerator[Any, None]:
        return self._runner.run(request)

    async def aclose(self) -> None:
        await self._runner.aclose()
