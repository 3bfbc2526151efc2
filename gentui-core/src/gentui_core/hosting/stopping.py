"""Makes sure that a run which the user has stopped does stop."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from gentui_core.hosting.child import GONE, Child
from gentui_host.channel import Message

GRACE_SECONDS = 1.0
"""How long a stopped run's tools may go on."""
_BLOCKED_SECONDS = 10.0
_LOOK_AGAIN_SECONDS = 0.1
_REASON = "The agent's code blocked the event loop, and went on doing so after a run was stopped."


class Stop:
    """Asks the child to stop a run, and kills the child if the run's work goes on.

    A kill would fail the child's other runs too. So it waits for a moment without any, unless the child is blocked,
    which stalls them anyway.
    """

    def __init__(
        self, child: Child, run_id: int, has_other_runs: Callable[[], bool], on_kill: Callable[[], None]
    ) -> None:
        self._child = child
        self._run_id = run_id
        self._has_other_runs = has_other_runs
        self._on_kill = on_kill
        self._is_cancelled = False
        self._idle = threading.Event()
        self.decided = threading.Event()
        """Set once the child is fit for a new run, has been killed, or is kept for the sake of other runs."""

    def start(self) -> None:
        self._child.send("stop", run=self._run_id)
        threading.Thread(target=self._enforce, daemon=True).start()

    def receive(self, message: Message) -> None:
        if message["type"] == "end":
            self._is_cancelled = True
        elif message["type"] in ("idle", GONE):
            self._idle.set()

    def _enforce(self) -> None:
        began = time.monotonic()
        self._idle.wait(GRACE_SECONDS)
        while not self._idle.is_set() and self._child.is_alive:
            is_blocked = not self._is_cancelled and time.monotonic() - began > _BLOCKED_SECONDS
            if is_blocked or not self._has_other_runs():
                self._child.kill(_REASON)
                self._on_kill()
                break
            self.decided.set()
            self._idle.wait(_LOOK_AGAIN_SECONDS)
        self._child.forget_run(self._run_id)
        self.decided.set()
