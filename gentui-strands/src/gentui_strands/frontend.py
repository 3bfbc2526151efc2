"""The client's own tools, added to an agent for one run. A call pauses the agent until the client has its result."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any

import ag_ui.core as ag
from strands import Agent, ToolContext, tool

from gentui_strands.members import Root

FRONTEND_INTERRUPT = "gentui-frontend-tool"
"""The name of the interrupt with which a call waits for the client."""
_PROXY_MARK = "is_gentui_frontend_tool"


@contextmanager
def frontend_tools_added(root: Root, tools: list[ag.Tool]) -> Iterator[None]:
    """Give an Agent the client's tools inside this block. A tool of the agent's own keeps its name."""
    with ExitStack() as cleanup:
        for spec in tools:
            if isinstance(root, Agent) and spec.name not in root.tool_registry.registry:
                root.tool_registry.register_tool(_proxy_tool(spec))
                cleanup.callback(root.tool_registry.remove, spec.name)
        yield


def is_frontend_tool(agent_tool: object) -> bool:
    return getattr(agent_tool, _PROXY_MARK, False) is True


def _proxy_tool(spec: ag.Tool) -> Any:
    """Return a Strands tool that pauses, and then returns the result that the client sent."""

    async def call(tool_context: ToolContext) -> Any:
        return tool_context.interrupt(FRONTEND_INTERRUPT)

    parameters = deepcopy(spec.parameters) or {"type": "object", "properties": {}}
    description = spec.description or spec.name
    make_tool = tool(name=spec.name, description=description, inputSchema={"json": parameters}, context=True)
    proxy = make_tool(call)
    setattr(proxy, _PROXY_MARK, True)
    return proxy
