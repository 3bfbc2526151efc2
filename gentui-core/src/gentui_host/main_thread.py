"""Shares the main thread between the event loop and the user's module-level code.

Both belong there, as they do under `python agent.py`: signal handlers and SQLite connections depend on it. And
module-level code may call `asyncio.run`, so the loop must stand still meanwhile.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

# Synchronous tools run in these threads. With asyncio's handful, conversations would queue behind each other.
TOOL_THREADS = 256


class MainThread:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_default_executor(ThreadPoolExecutor(TOOL_THREADS))
        self._jobs: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []

    def run(self, main: Coroutine[Any, Any, None]) -> None:
        """Run the loop until `main` ends, and pause it for each job of `outside_loop`."""
        task = self.loop.create_task(main)
        task.add_done_callback(lambda task: self.loop.stop())
        while not task.done():
            asyncio.set_event_loop(self.loop)
            self.loop.run_forever()
            while self._jobs:
                self._do(*self._jobs.pop(0))
        task.result()

    async def outside_loop(self, job: Callable[[], Result]) -> Result:
        """Call `job` on the main thread with no loop running."""
        future: asyncio.Future[Result] = self.loop.create_future()
        self._jobs.append((job, future))
        self.loop.stop()
        return await future

    def _do(self, job: Callable[[], Any], future: asyncio.Future[Any]) -> None:
        if future.cancelled():
            return
        # Old code that drives `asyncio.get_event_loop()` by hand then runs on the loop that the agent will use.
        asyncio.set_event_loop(self.loop)
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)
