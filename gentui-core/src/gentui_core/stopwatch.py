"""Lets a Client say when the agent had a request, so that a test's time leaves out Gentui's own waits and work."""

from __future__ import annotations

import socket
import struct
import sys
import time
from contextlib import AbstractContextManager
from contextvars import ContextVar

from gentui_host.context import setting

# Of Linux's `struct tcp_info`: the milliseconds since data last came, and since an ACK did. A close carries an ACK.
_TCP_AGES = struct.Struct("=52xII")
# Linux counts those in ticks, which may be this long.
_TICK_SECONDS = 0.01


class Stopwatch:
    """The times of one run, by `time.monotonic`. Any thread may note them.

    A Client that notes nothing is timed from the call of `run` until its last frame has been read.
    """

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._created = time.monotonic()
        self._started: float | None = self._created
        self._arrived: float | None = None

    def hold(self) -> None:
        """Note that the request is still being prepared, or waits in a queue of the Client's."""
        self._started = None

    def start(self, at: float | None = None) -> None:
        """Note that the held request goes to the agent. Only the first call counts, so that retries take time too."""
        if self._started is None:
            self._started = self._checked(at, otherwise=self._created)

    def note_arrival(self, at: float | None = None) -> None:
        """Note when the newest part of the response arrived. A Client that calls this must call it for the end too."""
        self._arrived = self._checked(at, otherwise=time.monotonic())

    def note_arrival_on(self, connection: socket.socket | None) -> None:
        """Do `note_arrival` for what has just been read from a TCP socket. It may have lain there for a while."""
        # The age is taken first, so that a delay between the two can only make the arrival later.
        age = _least_age(connection)
        self.note_arrival(time.monotonic() - age)

    def _checked(self, at: float | None, otherwise: float) -> float:
        """Return `at`, or now for None. A time that cannot be right, such as another machine's, gives `otherwise`."""
        now = time.monotonic()
        if at is None:
            return now
        return at if self._created <= at <= now else otherwise


class ReadableStopwatch(Stopwatch):
    """A Stopwatch, from the side of whoever times the run."""

    def reset(self) -> None:
        """Begin on another run."""
        self._reset()

    @property
    def is_held(self) -> bool:
        return self._started is None

    def seconds_until_now(self) -> float:
        """Return the time since the start. A request that never went is given all the time that it was held."""
        return time.monotonic() - (self._started or self._created)

    def seconds_until_arrival(self) -> float:
        """Return the time from the start until the newest part of the response arrived, or else until now."""
        if self._started is None or self._arrived is None or self._arrived < self._started:
            return self.seconds_until_now()
        return self._arrived - self._started


def _least_age(connection: socket.socket | None) -> float:
    """Return how many seconds ago, at least, a socket received its newest packet. Only Linux tells."""
    if sys.platform != "linux" or connection is None:
        return 0
    try:
        report = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_AGES.size)
        milliseconds: int = min(_TCP_AGES.unpack(report))
    except (OSError, struct.error):
        return 0
    return max(milliseconds / 1000 - _TICK_SECONDS, 0)


_timed: ContextVar[tuple[object, Stopwatch | None]] = ContextVar("gentui_stopwatch", default=(None, None))


def stopwatch_for(client: object) -> Stopwatch | None:
    """Return the Stopwatch for the run that `client` is making, or None if no one times it.

    A Client must ask before it yields its first frame. One that is used inside another Client gets None, since the
    outer one's work is the agent's too.
    """
    timed_client, stopwatch = _timed.get()
    return stopwatch if timed_client is client else None


def timing(client: object, stopwatch: Stopwatch | None) -> AbstractContextManager[None]:
    """Give `stopwatch` to a run of `client` that begins inside this block."""
    return setting(_timed, (client, stopwatch))
