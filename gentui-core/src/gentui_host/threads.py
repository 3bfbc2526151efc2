"""Decides which instance of a framework takes each request."""

from __future__ import annotations

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import NamedTuple

from gentui_host.errors import HostError, user_traceback
from gentui_host.framework import Framework, Request, trace_exception
from gentui_host.history import is_answer
from gentui_host.load import Loaded
from gentui_host.recent import RecentThreads


class _Thread(NamedTuple):
    instance: Framework
    loaded: Loaded
    """The load that the instance's agent came from."""


class Threads:
    """A message goes to the newest agent, and an answer to the agent that asked, even if a reload has replaced it."""

    def __init__(self) -> None:
        self._loaded: Loaded | None = None
        self._newest: Framework | None = None
        self._newest_is_taken = False
        self._threads = RecentThreads[_Thread]()
        self._open: list[Framework] = []
        self._runs: Counter[Framework] = Counter()

    def use(self, loaded: Loaded) -> None:
        """Make `loaded` the newest agent. Raises HostError if its framework cannot run it."""
        if type(self._newest) is loaded.framework and self._newest.manages_threads:
            self._newest.reload(loaded.source)
        else:
            self._newest = self._open_instance(loaded)
        self._newest_is_taken = False
        self._loaded = loaded

    @asynccontextmanager
    async def instance_for(self, request: Request) -> AsyncIterator[Framework]:
        thread_id = request["threadId"]
        thread = self._threads.get(thread_id)
        if thread is None or (thread.loaded is not self._loaded and not is_answer(request)):
            thread = await self._new_thread()
        self._threads.put(thread_id, thread)
        self._runs[thread.instance] += 1
        try:
            await self._close_unused()
            yield thread.instance
        finally:
            self._runs -= Counter([thread.instance])

    async def aclose(self) -> None:
        while self._open:
            await self._open.pop().aclose()

    async def _new_thread(self) -> _Thread:
        loaded = self._loaded
        assert loaded is not None and self._newest is not None
        is_shared = self._newest.manages_threads or not loaded.source.is_factory
        if is_shared or not self._newest_is_taken:
            self._newest_is_taken = True
            return _Thread(self._newest, loaded)
        source = replace(loaded.source, agent=await loaded.source.make_another())
        return _Thread(self._open_instance(loaded._replace(source=source)), loaded)

    def _open_instance(self, loaded: Loaded) -> Framework:
        try:
            instance = loaded.framework(loaded.source)
        except HostError:
            raise
        except Exception as error:
            raise _adapter_error(loaded, error) from error
        self._open.append(instance)
        return instance

    async def _close_unused(self) -> None:
        """Close the instances that nothing uses. A factory may have given the same agent to one that is still used."""
        used = {self._newest, *self._runs, *(thread.instance for thread in self._threads.values())}
        used_agents = {id(instance.source.agent) for instance in used if instance is not None}
        unused = [instance for instance in self._open if id(instance.source.agent) not in used_agents]
        self._open = [instance for instance in self._open if instance not in unused]
        for instance in unused:
            try:
                await instance.aclose()
            except Exception as error:
                # That is no reason to fail the run that is starting.
                trace_exception(error)


def _adapter_error(loaded: Loaded, error: Exception) -> HostError:
    name = loaded.framework.name
    fix = (
        f"This version of {name} or of its adapter may be too old. docs/reference/frameworks.md lists the tested ones."
    )
    packages = [path.partition(".")[0] for path in loaded.framework.agent_classes]
    missing = packages[0] if packages else ""
    return HostError(f"Gentui cannot run this {name} agent", user_traceback(error), fix, missing_module=missing)
