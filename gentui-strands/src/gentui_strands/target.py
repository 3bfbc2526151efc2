"""The `strands` entry point: a Client for the agent in a file or module."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

import ag_ui.core as ag

from gentui_core import Client, Frame, Target
from gentui_strands.client import StrandsAGUIAdapter
from gentui_strands.load import Location
from gentui_strands.members import Root
from gentui_strands.reload import Reloader
from gentui_strands.threads import Source
from gentui_strands.worker import agent_loop


def connect(target: Target) -> Client:
    return _TargetClient(target)


class _TargetClient(StrandsAGUIAdapter):
    def __init__(self, target: Target) -> None:
        location = Location(target.address)
        self._reloader = Reloader(location, target.notify) if target.reload else None
        source, root = location.load()
        super().__init__(source)
        self.label = target.address
        self._swap(source, root)
        if self._reloader is not None:
            self._reloader.start(self._swap)

    async def run(self, input: ag.RunAgentInput) -> AsyncGenerator[Frame, None]:
        # A message that follows a save at once must not overtake it.
        await self._check()
        async with aclosing(super().run(input)) as frames:
            async for frame in frames:
                yield frame
        # A tool may have imported a module for the first time.
        await self._check()

    async def aclose(self) -> None:
        if self._reloader is not None:
            self._reloader.close()
        await super().aclose()

    async def _check(self) -> None:
        if self._reloader is not None:
            check = asyncio.run_coroutine_threadsafe(asyncio.to_thread(self._reloader.check), agent_loop())
            await asyncio.wrap_future(check)

    def _swap(self, source: Source, root: Root) -> None:
        agent_loop().call_soon_threadsafe(self._threads.use, source, root)
