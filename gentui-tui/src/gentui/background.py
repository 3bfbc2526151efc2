"""Slow, blocking work that must hold up neither the prompt nor quitting."""

from __future__ import annotations

import asyncio
import sys
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import Future
from contextlib import aclosing
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from ag_ui.core import RunAgentInput

    from gentui_core import Client, Frame

Result = TypeVar("Result")

_QUICK_SWITCH_SECONDS = 0.0003


def in_background(work: Callable[[], Result]) -> asyncio.Future[Result]:
    """Call `work` in a thread. Unlike that of `asyncio.to_thread`, it is not waited for when the program ends."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)
        except BaseException as error:
            # A SystemExit would end the event loop that awaits it.
            future.set_exception(RuntimeError(repr(error)))

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)


class _QuickHandOver:
    """While any thread is in this block, the others get Python's lock back sooner.

    A thread waits 5 ms for it each time that it has let it go. Drawing a chart lets it go many times.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._usual_seconds = 0.0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._usual_seconds = sys.getswitchinterval()
                sys.setswitchinterval(_QUICK_SWITCH_SECONDS)
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setswitchinterval(self._usual_seconds)


quick_hand_over = _QuickHandOver()


class LazyClient:
    """A Client that is still being made. If making it fails, that is a run's failure, and the next run tries again."""

    def __init__(self, make: Callable[[], Client]) -> None:
        self._make = make
        self._making: asyncio.Future[Client] | None = None
        self.client: Client | None = None

    async def ready(self) -> Client:
        """The Client, once it is made. The first call begins to make it."""
        if self.client is None:
            if self._making is None:
                self._making = in_background(self._make)
            try:
                self.client = await asyncio.shield(self._making)
            except Exception:
                self._making = None
                raise
        return self.client

    async def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        client = await self.ready()
        async with aclosing(client.run(input)) as frames:
            async for frame in frames:
                yield frame

    async def aclose(self) -> None:
        if close := getattr(self.client, "aclose", None):
            await close()
