"""Takes each request to its thread."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

from gentui_host import events, history
from gentui_host.events import Event
from gentui_host.framework import Request, Source, is_instance
from gentui_host.recent import RecentThreads
from gentui_host.runners.pydantic_ai.agent_run import END
from gentui_host.runners.pydantic_ai.deps import ThreadDeps
from gentui_host.runners.pydantic_ai.files import file_notices
from gentui_host.runners.pydantic_ai.instrument import hook_into_every_agent
from gentui_host.runners.pydantic_ai.run import Run
from gentui_host.runners.pydantic_ai.state import StatesFromTools, has_state
from gentui_host.runners.pydantic_ai.thread import Thread, answers_only, waiting_call_ids


class PydanticAIRunner:
    def __init__(self, source: Source) -> None:
        hook_into_every_agent()
        self._source = source
        self._threads = RecentThreads[Thread]()
        self._states_from_tools = StatesFromTools()

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        thread = self._thread_for(request)
        is_known = thread.is_continued_by(request)
        if is_known and history.is_answer(request) and not answers_only(request, waiting_call_ids(thread.result)):
            for event in history.stale_answer(request):
                yield event
            return
        await thread.deps.update(request)
        run = Run(self._source, request, thread, is_known=is_known)
        yield events.run_started(request)
        for notice in self._notices(request, thread.deps):
            yield notice
        task = asyncio.create_task(run.work())
        task.add_done_callback(lambda task: run.output.put_nowait(END))
        try:
            while (item := await run.output.get()) is not END:
                if not has_state(thread.deps.value):
                    self._states_from_tools.note(item)
                yield item
            thread.deps.client_state.mark_run_ended()
            yield await task
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def aclose(self) -> None:
        """End the agent's MCP servers. They outlive each run, so every reload would leave more of them."""
        toolsets: list[Any] = []
        for toolset in self._source.agent.toolsets:
            toolset.apply(toolsets.append)
        for toolset in toolsets:
            if is_instance(toolset, ("pydantic_ai.mcp.MCPToolset",)) and not toolset.is_running:
                # A server that cannot be closed must not fail the run of the agent that has replaced this one.
                with suppress(Exception):
                    await toolset.client.close()

    def _notices(self, request: Request, deps: ThreadDeps) -> list[Event]:
        notices = deps.notices(request) + file_notices(request)
        if not self._states_from_tools.may_explain(request):
            notices += deps.state_notices(request)
        return notices

    def _thread_for(self, request: Request) -> Thread:
        thread = self._threads.get(request["threadId"])
        if thread is None:
            thread = Thread(ThreadDeps(self._source))
        self._threads.put(request["threadId"], thread)
        return thread
