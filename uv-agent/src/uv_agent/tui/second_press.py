"""Stopping and quitting, which each take two presses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from textual.timer import Timer

from gentui.tui.kit.app import SafeApp

Intent = Literal["stop", "quit"]


class SecondPress:
    """Remembers a first press until its time is up. `on_change` is called whenever `pending` may have changed."""

    def __init__(self, app: SafeApp, on_change: Callable[[], None]) -> None:
        self.pending: Intent | None = None
        """What a second press would do."""
        self._is_ctrl_c = True
        self._app = app
        self._on_change = on_change
        self._timer: Timer | None = None

    def press(self, intent: Intent, seconds: float, *, is_ctrl_c: bool = True) -> bool:
        """Return True for a second press with the same intent. One that was meant to stop a turn never quits."""
        is_second = self.pending == intent
        if self._timer is not None:
            self._timer.stop()
        if is_second:
            self.pending = None
        else:
            self.pending = intent
            self._is_ctrl_c = is_ctrl_c
            self._timer = self._app.set_timer(seconds, self._expire)
        self._on_change()
        return is_second

    def hint(self) -> str:
        """The words that ask for the second press."""
        if not self._is_ctrl_c:
            return self._app.say("Do that again to quit.")
        return self._app.say("Ctrl+C again to stop" if self.pending == "stop" else "Ctrl+C again to quit")

    def _expire(self) -> None:
        self.pending = None
        self._on_change()
