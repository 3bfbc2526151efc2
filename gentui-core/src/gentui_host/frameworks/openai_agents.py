"""The OpenAI Agents SDK. It has no AG-UI adapter, so we translate its events ourselves."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from importlib import import_module
from typing import Any

from gentui_host.framework import Framework, Request, Source


class OpenAIAgents(Framework):
    name = "OpenAI Agents SDK"
    agent_classes = ("agents.agent.Agent",)

    def __init__(self, source: Source) -> None:
        from gentui_host.runners.openai_agents.runner import OpenAIAgentsRunner

        super().__init__(source)
        self._runner = OpenAIAgentsRunner(source.agent)

    @classmethod
    def members_of(cls, agent: Any) -> list[Any]:
        from gentui_host.runners.openai_agents.team import members_of

        return members_of(agent)

    @classmethod
    def warm_up(cls) -> None:
        # This makes the HTTP client of the SDK's own tracing, and sends nothing.
        import_module("agents.tracing").get_trace_provider()

    def run(self, request: Request) -> AsyncGenerator[Any, None]:
        return self._runner.run(request)

    async def aclose(self) -> None:
        await self._runner.aclose()
