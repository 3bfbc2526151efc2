"""The client's own tools, lent to an agent for one run. A call pauses the agent until the client sends its result."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any

import ag_ui.core as ag
from strands import Agent, ToolContext, tool

from gentui_strands.members import Root

FRONTEND = "gentui-frontend-tool"


@contextmanager
def lend(root: Root, tools: list[ag.Tool]) -> Iterator[None]:
    """A tool of the agent's own keeps its name."""
    with ExitStack() as stack:
        for spec in tools:
            if isinstance(root, Agent) and spec.name not in root.tool_registry.registry:
                root.tool_registry.register_tool(_proxy(spec))
                stack.callback(root.tool_registry.remove, spec.name)
        yield


def _proxy(spec: ag.Tool) -> Any:
    async def call(tool_context: ToolContext) -> Any:
        return tool_context.interrupt(FRONTEND)

    schema = {"json": deepcopy(spec.parameters) or {"type": "object", "properties": {}}}
    return tool(name=spec.name, description=spec.description or spec.name, inputSchema=schema, context=True)(call)
