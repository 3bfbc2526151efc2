"""Takes each request to its thread, and keeps the agent's MCP servers connected."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, aclosing
from typing import Any

from gentui_host import events, history
from gentui_host.events import Event
from gentui_host.framework import Request, is_instance
from gentui_host.recent import RecentThreads
from gentui_host.runners.agno.agents import agent_to_run, members_of
from gentui_host.runners.agno.failures import logged_errors, trace_logged_error
from gentui_host.runners.agno.tasks import make_task, tool_tasks
from gentui_host.runners.agno.thread import Thread
from gentui_host.runners.agno.tracing.hooks import install_hooks


class AgnoRunner:
    def __init__(self, target: Any) -> None:
        self._agent = agent_to_run(target)
        self._threads = RecentThreads[Thread]()
        self._connections = AsyncExitStack()
        self._connecting = asyncio.Lock()
        for logger in ("agno", "agno-team"):
            logging.getLogger(logger).addFilter(trace_logged_error)
        loop = asyncio.get_running_loop()
        if loop.get_task_factory() is None:
            loop.set_task_factory(make_task)

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        thread = self._thread_for(request)
        questions = thread.take_questions(request)
        if history.is_answer(request) and not questions:
            for event in history.stale_answer(request):
                yield event
            return
        yield events.run_started(request)
        async with self._connecting:
            for notice in await self._connect_servers(self._agent):
                yield notice
        tasks: list[asyncio.Task[Any]] = []
        tool_tasks.set(tasks)
        logged_errors.set([])
        install_hooks()
        try:
            async with aclosing(thread.run(request, questions)) as run:
                async for event in run:
                    yield event
        finally:
            while running := [task for task in tasks if task.cancel()]:
                await asyncio.wait(running)

    async def aclose(self) -> None:
        await self._connections.aclose()

    def _thread_for(self, request: Request) -> Thread:
        thread_id = request["threadId"]
        thread = self._threads.get(thread_id) or Thread(self._agent, thread_id)
        self._threads.put(thread_id, thread)
        return thread

    async def _connect_servers(self, agent: Any) -> list[Event]:
        """Connect MCP servers for good, as AgentOS does. Otherwise a run would close them under another thread."""
        notices = []
        tools = getattr(agent, "tools", None)
        for toolkit in tools if isinstance(tools, list) else ():
            if is_instance(toolkit, ("agno.tools.mcp.mcp.MCPTools",)) and not toolkit.initialized:
                await toolkit.connect()
                if toolkit.initialized:
                    self._connections.push_async_callback(toolkit.close)
                else:
                    line = "An MCP server did not connect, so the agent lacks its tools. The inspector has the cause."
                    notices.append(events.notice(line, "warning"))
        for member in members_of(agent):
            notices += await self._connect_servers(member)
        return notices
