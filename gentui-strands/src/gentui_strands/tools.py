"""Tools whose calls Gentui draws. They check their arguments, so that a model hears when nothing could be drawn."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from strands import ToolContext, tool

from gentui_core import UI_TOOLS

_SPECS = {spec.name: spec for spec in UI_TOOLS}


def _ui_tool(name: str) -> Any:
    """Make a Strands tool from core's definition, so that its schema is the same as when a client declares it."""
    spec = _SPECS[name]

    async def show(tool_context: ToolContext) -> str:
        assert spec.handler is not None
        return str(spec.handler(tool_context.tool_use["input"]))

    # Strands fills in a schema in place.
    schema = {"json": deepcopy(spec.parameters)}
    make_tool = tool(name=name, description=spec.description, inputSchema=schema, context=True)
    return make_tool(show)


show_table = _ui_tool("show_table")
show_chart = _ui_tool("show_chart")
