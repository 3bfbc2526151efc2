"""LangGraph's graphs, and with them LangChain's `create_agent`."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from typing import Any, ClassVar

from gentui_host import imports
from gentui_host.framework import Framework, Request, Source


class LangGraph(Framework):
    name = "LangGraph"
    agent_classes = ("langgraph.pregel.main.Pregel",)
    builder_classes = ("langgraph.graph.state.StateGraph",)
    adapter: ClassVar[dict[str, str]] = {"ag_ui_langgraph": "ag-ui-langgraph==0.0.47"}

    def __init__(self, source: Source) -> None:
        imports.defer_package_init("ag_ui_langgraph")
        from gentui_host.runners.langgraph.runner import LangGraphRunner

        super().__init__(source)
        self._runner = LangGraphRunner(source.agent)

    def run(self, request: Request) -> AsyncGenerator[Any, None]:
        return self._runner.run(request)
