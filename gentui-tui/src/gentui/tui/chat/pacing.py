"""Decides when to paint, so that a fast stream cannot starve the keyboard."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

FRAME_SECONDS = 1 / 30
# A reader takes in about five words a second, and the frames are half of what a reply costs.
_STREAMING_FRAME_SECONDS = 1 / 10
# In a flood of cards, each frame builds a screen of widgets, in 0.1 to 0.2 s. More would leave the stream no time.
_FLOOD_OF_WIDGETS_FRAME_SECONDS = 1 / 2
_SCREEN_OF_WIDGETS = 10
# A costly paint is followed by a rest this many times as long, which is when keys and the stream get their turn.
_REST_FACTOR = 4
# What Textual spends on a new widget after the paint has returned.
_MOUNT_SECONDS = 0.001


class FramePacer:
    """Turns any number of requests into paints at a bounded rate. No timer runs while nothing is asked for.

    `paint` returns how many widgets it has made, and `is_streaming` says whether a run is going on. Unless the view
    `is_following` the stream, new widgets are for the user's scrolling, which must not wait.
    """

    def __init__(
        self,
        paint: Callable[[], int],
        is_streaming: Callable[[], bool],
        is_following: Callable[[], bool],
    ) -> None:
        self._paint = paint
        self._is_streaming = is_streaming
        self._is_following = is_following
        self._timer: asyncio.TimerHandle | None = None
        self._earliest_next_paint = 0.0
        self._was_streaming = False
        self._screens_in_a_row = 0
        """How many paints in a row have each made a screen of widgets."""

    @property
    def paint_is_due(self) -> bool:
        return self._timer is not None

    def request(self) -> None:
        """Ask for a paint. The first one after the end of a run does not wait for its frame."""
        run_has_ended = self._was_streaming and not self._is_streaming()
        if self._timer is not None:
            if not run_has_ended:
                return
            self._timer.cancel()
        delay = 0 if run_has_ended else max(self._earliest_next_paint - time.monotonic(), 0)
        self._timer = asyncio.get_running_loop().call_later(delay, self._paint_now)

    def _paint_now(self) -> None:
        self._timer = None
        self._was_streaming = self._is_streaming()
        began = time.monotonic()
        new_widgets = self._paint()

        made_a_screen = new_widgets >= _SCREEN_OF_WIDGETS and self._is_following()
        self._screens_in_a_row = self._screens_in_a_row + 1 if made_a_screen else 0

        if not self._was_streaming:
            frame = FRAME_SECONDS
        elif self._screens_in_a_row > 1:
            frame = _FLOOD_OF_WIDGETS_FRAME_SECONDS
        else:
            frame = _STREAMING_FRAME_SECONDS
        self._earliest_next_paint = time_of_next_redraw(began, frame, later_cost=new_widgets * _MOUNT_SECONDS)
        self._postpone_request()

    def _postpone_request(self) -> None:
        """Make a request that came from within the paint wait for its frame like any other."""
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
            self.request()


def time_of_next_redraw(began: float, least_seconds: float, *, later_cost: float = 0) -> float:
    """Return when the next drawing may start, after one that `began` then and has just ended.

    A costly one is followed by a longer rest. `later_cost` is the seconds of work that it has left for Textual.
    """
    cost = time.monotonic() - began + later_cost
    return began + max(least_seconds, cost * (1 + _REST_FACTOR))
