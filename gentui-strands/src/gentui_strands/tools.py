"""Tools whose calls Gentui draws. They check their arguments, so that a model hears when nothing could be drawn."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from strands import ToolContext, tool

from gentui_core import UI_TOOLS, FrontendTool


def _drawn(name: str) -> Any:
    """Core's definition of the tool, so that its schema is the same here as when a client declares it."""
    spec: FrontendTool = next(spec for spec in UI_TOOLS if spec.name == name)

    async def show(tool_context: ToolContext) -> str:
        assert spec.handler is not None
        return str(spec.handler(tool_context.tool_use["input"]))

    # Strands fills in a schema in place.
    schema = {"json": deepcopy(spec.parameters)}
    return tool(name=name, description=spec.description, inputSchema=schema, context=True)(show)


show_table = _drawn("show_table")
show_chart = _drawn("show_chart")
