"""The `strands` entry point: a Client for the agent in a file or module."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

import ag_ui.core as ag

from gentui_core import Client, Frame, Target
from gentui_strands.client import StrandsAGUIAdapter
from gentui_strands.load import AgentLoader, LoadedAgent
from gentui_strands.reload import Reloader
from gentui_strands.worker import agent_loop


def connect(target: Target) -> Client:
    """Load the target's agent, and return its Client. Raises UsageError if it does not load."""
    return _TargetClient(target)


class _TargetClient(StrandsAGUIAdapter):
    """An adapter that loads its own agent and, with `--reload`, replaces it after each save."""

    def __init__(self, target: Target) -> None:
        loader = AgentLoader(target.address)
        self._reloader: Reloader | None = None
        if target.reload:
            self._reloader = Reloader(loader, notify=target.notify, on_reload=self._use_agent)
        loaded = loader.load()
        super().__init__(loaded.source)
        self.label = target.address
        self._use_agent(loaded)
        if self._reloader is not None:
            self._reloader.start()

    async def run(self, input: ag.RunAgentInput) -> AsyncGenerator[Frame, None]:
        # A message that follows a save at once must not overtake it.
        await self._reload_if_changed()
        async with aclosing(super().run(input)) as frames:
            async for frame in frames:
                yield frame
        # A tool may have imported a module for the first time.
        await self._reload_if_changed()

    async def aclose(self) -> None:
        if self._reloader is not None:
            self._reloader.close()
        await super().aclose()

    async def _reload_if_changed(self) -> None:
        if self._reloader is None:
            return
        in_thread = asyncio.to_thread(self._reloader.reload_if_changed)
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(in_thread, agent_loop()))

    def _use_agent(self, loaded: LoadedAgent) -> None:
        agent_loop().call_soon_threadsafe(self._pool.replace_source, loaded.source, loaded.root)
