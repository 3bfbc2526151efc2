"""Takes each request to its thread."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from gentui_host import history
from gentui_host.errors import HostError
from gentui_host.framework import Request, Source, is_instance
from gentui_host.recent import RecentThreads
from gentui_host.runners.agent_framework.agent_thread import AgentThread
from gentui_host.runners.agent_framework.inner_agents import observe_agents
from gentui_host.runners.agent_framework.private_api import (
    FUNCTIONAL_WORKFLOW,
    WORKFLOW,
    WORKFLOW_AGENT,
    WORKFLOW_DEFINITION,
    allow_state_types_again,
)
from gentui_host.runners.agent_framework.run import Run
from gentui_host.runners.agent_framework.thread import Thread, user_message_ids
from gentui_host.runners.agent_framework.tracing import install_hooks
from gentui_host.runners.agent_framework.workflow_thread import WorkflowThread, workflow_in

_used_workflows: WeakSet[Any] = WeakSet()


class AgentFrameworkRunner:
    def __init__(self, source: Source) -> None:
        self._source = source
        observe_agents()
        install_hooks()
        allow_state_types_again()
        self._threads = RecentThreads[Thread]()
        """Those whose last run ended well."""
        self._agents_with_servers: list[Any] = []

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        thread_id = request["threadId"]
        thread = self._threads.take(thread_id)
        if thread is None or not thread.continues_with(request):
            thread = await self._new_thread(request)
        if thread is None:
            for event in history.stale_answer(request):
                yield event
            return
        run = Run(request, thread, self._agents_with_servers)
        work = asyncio.create_task(run.work())
        try:
            while (queued := await run.queue.get()) is not None:
                yield queued
            last = await work
        finally:
            await _cancel(work)
        if last["type"] == "RUN_FINISHED":
            self._threads.put(thread_id, thread)
        yield last

    async def aclose(self) -> None:
        while self._agents_with_servers:
            await self._agents_with_servers.pop().close()

    async def _new_thread(self, request: Request) -> Thread | None:
        """Return a thread to be rebuilt from the request, or None if it answers a question that has been lost."""
        if not user_message_ids(request):
            raise HostError("The request has no message from the user.")
        is_workflow = is_instance(
            self._source.agent, (WORKFLOW, FUNCTIONAL_WORKFLOW, WORKFLOW_DEFINITION, WORKFLOW_AGENT)
        )
        if history.is_answer(request) and (is_workflow or request.get("resume") or history.unanswered_calls(request)):
            return None
        if is_workflow:
            return WorkflowThread(await self._unused_workflow())
        return AgentThread(self._source.agent)

    async def _unused_workflow(self) -> Any:
        """Return a workflow that has never run, since one holds the state of its conversation in itself."""
        workflow = workflow_in(self._source.agent)
        if workflow in _used_workflows:
            workflow = workflow_in(await self._source.make_another())
        if workflow in _used_workflows:
            fix = "Name a function that builds a new one each time, as in agent.py:build_workflow."
            raise HostError("This workflow has already run, and holds the state of that conversation.", fix=fix)
        _used_workflows.add(workflow)
        return workflow


async def _cancel(task: asyncio.Task[Any]) -> None:
    """Wait until a task has ended. Each further stop is passed on, since a tool may swallow one."""
    while not task.done():
        task.cancel()
        with suppress(asyncio.CancelledError):
            await asyncio.wait([task])
