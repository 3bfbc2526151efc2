"""Lets other tasks run during a long loop that never has to wait."""

from __future__ import annotations

import asyncio
import time


class TimeSlice:
    """Gives up the event loop once it has been held for `seconds`.

    A loop over data that is already in memory awaits nothing, so keys and other runs would get no turn.
    """

    def __init__(self, seconds: float = 0.004) -> None:
        self._seconds = seconds
        self._began = time.monotonic()

    async def yield_if_due(self) -> None:
        if time.monotonic() - self._began > self._seconds:
            await asyncio.sleep(0)
            self._began = time.monotonic()
