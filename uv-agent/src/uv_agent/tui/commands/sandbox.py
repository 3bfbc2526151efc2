"""`/sandbox`."""

from __future__ import annotations

from uv_agent.tui.context import Context


async def choose_sandbox(context: Context, argument: str) -> None:
    raise NotImplementedError
