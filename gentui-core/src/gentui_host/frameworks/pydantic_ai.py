"""Pydantic AI. Its AG-UI adapter is built in, and lacks only the protocol's types."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from typing import Any, ClassVar

from gentui_host.framework import Framework, Request, Source


class PydanticAI(Framework):
    name = "Pydantic AI"
    agent_classes = ("pydantic_ai.agent.abstract.AbstractAgent",)
    adapter: ClassVar[dict[str, str]] = {"ag_ui": "ag-ui-protocol>=1.0,<2"}

    def __init__(self, source: Source) -> None:
        from gentui_host.runners.pydantic_ai.runner import PydanticAIRunner

        super().__init__(source)
        self._runner = PydanticAIRunner(source)

    def run(self, request: Request) -> AsyncGenerator[Any, None]:
        return self._runner.run(request)

    async def aclose(self) -> None:
        await self._runner.aclose()
