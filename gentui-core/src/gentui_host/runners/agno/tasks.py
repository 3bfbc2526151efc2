"""Finds the tasks that a stop must cancel."""

from __future__ import annotations

import asyncio
from contextvars import ContextVar
from typing import Any

tool_tasks: ContextVar[list[asyncio.Task[Any]]] = ContextVar("gentui_agno_tasks")


def make_task(loop: Any, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
    """Make a task, and note it if it runs a tool or a member. Agno leaves some going when their run is cancelled."""
    task = asyncio.Task(coroutine, loop=loop, **options)
    frame = getattr(coroutine, "cr_frame", None)
    if frame is not None and frame.f_globals.get("__name__") == "agno.models.base":
        tool_tasks.get([]).append(task)
    return task
