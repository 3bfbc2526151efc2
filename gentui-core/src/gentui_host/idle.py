"""Holds new work back until an event loop has dealt with the work that it has."""

from __future__ import annotations

import asyncio
import time

# A task that never waits for anything must not hold the others back for ever.
_LONGEST_WAIT_SECONDS = 0.1
_LONGEST_WAIT_PASSES = 100


class IdleGate:
    """Lets its waiters through in order, one each time that the loop has nothing else to run. Use one for a loop.

    Fifty runs that start together each wait for the processor behind the other 49. Through this gate they start as
    fast as the loop can serve them, and those that wait for an agent or a model still all wait at once.
    """

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def wait(self) -> None:
        async with self._lock:
            give_up_at = time.monotonic() + _LONGEST_WAIT_SECONDS
            passes = 0
            # Each pass of the loop also finds out which sockets and timers are ready.
            await asyncio.sleep(0)
            while _has_other_work() and (passes < _LONGEST_WAIT_PASSES or time.monotonic() < give_up_at):
                await asyncio.sleep(0)
                passes += 1


def _has_other_work() -> bool:
    """Return whether the running loop has callbacks that are due. asyncio has no public way to ask."""
    return bool(getattr(asyncio.get_running_loop(), "_ready", None))
