"""`/ps`."""

from __future__ import annotations

from uv_agent.tui.context import Context


async def show_processes(context: Context, argument: str) -> None:
    raise NotImplementedError
