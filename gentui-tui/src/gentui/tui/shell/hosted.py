"""Shows in the app what a hosted agent does outside its runs."""

from __future__ import annotations

import asyncio
import contextlib
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, NamedTuple

from gentui.config.model import Config
from gentui.targets import target_of
from gentui_core.errors import GentuiError, UsageError
from gentui_core.hosting.client import HostedClient
from gentui_core.hosting.listener import Dialogue, HostListener

if TYPE_CHECKING:
    from gentui.tui.kit.app import SafeApp
    from gentui_core import Session


class _Screen(NamedTuple):
    app: SafeApp
    session: Session
    repaint: Callable[[], None]
    note: Callable[[str, str], None]
    loop: asyncio.AbstractEventLoop


class HostedAgent(HostListener):
    """Making it begins the load, which so need not wait for the app. What it has to say is kept until `attach`."""

    shows_printed_lines = False

    def __init__(self, config: Config) -> None:
        super().__init__(self.notify)
        self.activity = ""
        """What a message would now wait for."""
        self.label = config.shown_address
        self.has_failed_to_load = False
        self._lock = threading.Lock()
        self._screen: _Screen | None = None
        self._waiting: list[Callable[[_Screen], object]] = []
        self.client = HostedClient(target_of(config), self, waits_for_a_save=True)

    def attach(
        self, app: SafeApp, session: Session, repaint: Callable[[], None], note: Callable[[str, str], None]
    ) -> None:
        """Begin to show what it says. `note` takes each line that the agent prints, from any thread."""
        screen = _Screen(app, session, repaint, note, asyncio.get_running_loop())
        with self._lock:
            self._screen = screen
            for action in self._waiting:
                screen.loop.call_soon(action, screen)
            self._waiting = []

    def notify(self, text: str) -> None:
        if "\n" in text:
            self._on_screen(lambda screen: screen.session.conversation.notice(text, "warning"))
        else:
            self._on_screen(lambda screen: screen.session.conversation.notice(text, "info"))

    def printed(self, line: str) -> None:
        if self._screen is None:
            self._on_screen(lambda screen: screen.note("stdout", line))
        else:
            # Any thread may call this, and a flood of lines then does not hold up the loop.
            self._screen.note("stdout", line)

    def working(self, activity: str) -> None:
        self.activity = activity
        self._on_screen(lambda screen: screen.repaint())

    def loaded(self, label: str) -> None:
        self.label = label
        self.has_failed_to_load = False

    def load_failed(self, error: GentuiError) -> None:
        self.has_failed_to_load = True
        fix = f"{error.fix}\nYour next save tries again, as does /reload.".lstrip()
        shown = UsageError(error.title, error.detail, fix)

        def show(screen: _Screen) -> None:
            # A message that is waiting for the agent reports the same error itself.
            if not screen.session.busy:
                screen.session.conversation.notice(shown.title, "error", shown)

        self._on_screen(show)

    def lend_terminal(self, dialogue: Dialogue) -> bool:
        was_lent: Future[bool] = Future()
        self._on_screen(lambda screen: was_lent.set_result(_suspend_for(screen.app, dialogue)))
        return was_lent.result()

    def _on_screen(self, action: Callable[[_Screen], object]) -> None:
        """Call `action` on the app's loop, once there is one."""
        with self._lock:
            if self._screen is None:
                self._waiting.append(action)
                return
            # The app may have ended.
            with contextlib.suppress(RuntimeError):
                self._screen.loop.call_soon_threadsafe(action, self._screen)


def _suspend_for(app: SafeApp, dialogue: Dialogue) -> bool:
    """Leave the app's screen for `dialogue`, and return False if there is no terminal. The app stands still."""
    if app.is_headless:
        return False
    assert sys.__stdin__ is not None and sys.__stderr__ is not None
    # asyncio's handler would take Ctrl+C for the end of the app.
    old_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with app.suspend():
            dialogue(sys.__stdin__, sys.__stderr__)
    finally:
        signal.signal(signal.SIGINT, old_handler)
    return True
