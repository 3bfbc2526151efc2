"""Times the turns of tests, and stops those that pass their limit. The time is the agent's, and not ours."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from weakref import WeakValueDictionary

from gentui_core import Observer, Session
from gentui_core.conversation.records import End, Record, Request
from gentui_core.stopwatch import ReadableStopwatch, timing
from gentui_host.idle import IdleGate

# A request that a Client holds back is given up once no turn at all has been with an agent for this long.
_HELD_SECONDS = 30
_HELD_POLL_SECONDS = 1
# Before a turn is stopped, the loop and the Clients' threads get this many pauses to pass on what has arrived.
_CATCH_UP_PAUSES = 20
_PAUSE_SECONDS = 0.001


_timekeepers: WeakValueDictionary[asyncio.AbstractEventLoop, _Timekeeper] = WeakValueDictionary()


def timed_turn(session: Session, limit: float) -> AbstractAsyncContextManager[TurnTime]:
    """Time the runs that `session` makes inside this block, and stop it after `limit` seconds of them.

    The block is entered and left only when the loop is idle. So whatever comes before and after it, such as checks
    and recordings, waits until other tests' requests have been sent and their answers read.
    """
    timekeeper = _timekeepers.setdefault(asyncio.get_running_loop(), _Timekeeper())
    return timekeeper.turn(session, limit)


class _Timekeeper:
    """Times all the turns on one event loop."""

    def __init__(self) -> None:
        self._gate = IdleGate()
        self._turns: set[TurnTime] = set()
        self._last_end = 0.0

    @asynccontextmanager
    async def turn(self, session: Session, limit: float) -> AsyncIterator[TurnTime]:
        await self._gate.wait()
        turn = TurnTime(limit)
        self._turns.add(turn)
        stop_observing = session.observe(turn)
        watcher = asyncio.create_task(self._stop_when_late(session, turn))
        try:
            with timing(session.client, turn.stopwatch):
                yield turn
        finally:
            watcher.cancel()
            stop_observing()
            self._turns.discard(turn)
            if not turn.stopwatch.is_held:
                self._last_end = time.monotonic()
        await self._gate.wait()

    async def _stop_when_late(self, session: Session, turn: TurnTime) -> None:
        """Run until cancelled, since a stop that falls between two runs does nothing."""
        while True:
            if turn.stopwatch.is_held:
                is_late = self._is_held_too_long(turn)
                seconds_to_wait = min(turn.limit - turn.seconds, _HELD_POLL_SECONDS)
            else:
                is_late = turn.seconds_until_now() >= turn.limit and not await turn.is_catching_up()
                seconds_to_wait = turn.limit - turn.seconds_until_now()
            if is_late:
                session.stop()
            await asyncio.sleep(max(seconds_to_wait, _PAUSE_SECONDS))

    def _is_held_too_long(self, turn: TurnTime) -> bool:
        """Return whether a Client seems stuck. While an agent works on another turn, this one may be waiting for it."""
        if any(not other.stopwatch.is_held for other in self._turns):
            return False
        seconds = min(turn.stopwatch.seconds_until_now(), time.monotonic() - self._last_end)
        return seconds >= max(turn.limit, _HELD_SECONDS)


class TurnTime(Observer):
    """Adds up the agent's time over the runs of one turn."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.seconds = 0.0
        """The time of the runs that have ended."""
        self.ended_late = False
        """Whether a run came to its end after the limit, before it could be stopped."""
        self.stopwatch = ReadableStopwatch()
        self._is_running = False
        self._records = 0

    def record(self, record: Record) -> None:
        self._records += 1
        if isinstance(record, Request):
            self._is_running = True
            self.stopwatch.reset()
        elif isinstance(record, End):
            self._is_running = False
            if record.stopped or record.error:
                self.seconds += self.stopwatch.seconds_until_now()
            else:
                self.seconds += self.stopwatch.seconds_until_arrival()
            self.ended_late = self.seconds > self.limit and not record.stopped

    def seconds_until_now(self) -> float:
        if not self._is_running:
            return self.seconds
        return self.seconds + self.stopwatch.seconds_until_now()

    async def is_catching_up(self) -> bool:
        """Wait a moment, and return whether we are still reading what arrived within the limit."""
        records = self._records
        for _ in range(_CATCH_UP_PAUSES):
            await asyncio.sleep(_PAUSE_SECONDS)
        if self.stopwatch.is_held or self.seconds_until_now() < self.limit:
            return True
        has_read_more = self._records > records
        return has_read_more and self.seconds + self.stopwatch.seconds_until_arrival() < self.limit
