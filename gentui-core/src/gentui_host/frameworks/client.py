"""Any of Gentui's own Clients: an object whose `run` is an async generator of AG-UI events."""

from __future__ import annotations

import inspect
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, ClassVar

from gentui_host.framework import Framework, Request, trace


class Client(Framework):
    name = "Client"
    adapter: ClassVar[dict[str, str]] = {"ag_ui": "ag-ui-protocol>=1.0,<2"}
    reads_actions = True

    @classmethod
    def accepts(cls, value: object) -> bool:
        return inspect.isasyncgenfunction(inspect.getattr_static(type(value), "run", None))

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        from ag_ui.core import RunAgentInput

        from gentui_core.client import tracing

        with tracing(trace):
            async with aclosing(self.source.agent.run(RunAgentInput.model_validate(request))) as frames:
                async for frame in frames:
                    yield frame

    async def aclose(self) -> None:
        if close := getattr(self.source.agent, "aclose", None):
            await close()
