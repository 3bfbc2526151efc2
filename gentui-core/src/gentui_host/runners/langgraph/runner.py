"""Gives each request a copy of the graph, with a checkpointer for its thread."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.store.memory import InMemoryStore

from gentui_host.errors import HostError
from gentui_host.framework import Request
from gentui_host.recent import RecentThreads
from gentui_host.runners.langgraph.checkpointers import AnyValueSerializer, mended_saver
from gentui_host.runners.langgraph.frontend_tools import with_frontend_tools
from gentui_host.runners.langgraph.nodes import ready_to_run
from gentui_host.runners.langgraph.run import Run
from gentui_host.runners.langgraph.state import ThreadState


class LangGraphRunner:
    def __init__(self, graph: Any) -> None:
        if isinstance(graph, StateGraph):
            try:
                graph = graph.compile()
            except ValueError as error:
                raise HostError("The graph does not compile", str(error)) from error
        self._graph = ready_to_run(graph)
        if graph.store is None:
            self._graph.store = InMemoryStore()
        self._savers = RecentThreads[Any]()
        self._threads = RecentThreads[ThreadState]()

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        graph = with_frontend_tools(self._graph, request)
        thread_id = request["threadId"]
        thread = self._threads.get(thread_id) or ThreadState()
        self._threads.put(thread_id, thread)
        graph.checkpointer = await mended_saver(self._saver_for(thread_id), thread_id, thread.replaced_writes)
        async with aclosing(Run(graph, request, thread).events()) as stream:
            async for event in stream:
                yield event

    def _saver_for(self, thread_id: str) -> Any:
        if not isinstance(self._graph.checkpointer, bool | None):
            return self._graph.checkpointer
        saver = self._savers.get(thread_id) or InMemorySaver(serde=AnyValueSerializer())
        self._savers.put(thread_id, saver)
        # Every step has its own copy of all the messages, and only the newest is needed.
        written = [key for key in sorted(saver.blobs) if saver.blobs[key][0] != "empty"]
        newest = {key[:-1]: key for key in written}
        saver.blobs = {key: saver.blobs[key] for key in newest.values()}
        return saver
