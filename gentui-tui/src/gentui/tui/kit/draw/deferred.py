"""Drawing that may take too long for the event loop, where it would hold up the keyboard."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from rich.segment import Segment
from textual.widget import Widget

from gentui.background import in_background, quick_hand_over
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line
from gentui.tui.kit.draw.view import LinesView, app_of

Result = TypeVar("Result")

_LONGEST_WAIT_SECONDS = 0.015
_LULL_SECONDS = 0.03
_MOST_LULLS_AWAITED = 8
_NO_KEY = object()

_late: WeakSet[Deferred[Any]] = WeakSet()
"""Those whose view has been drawn without their work, and will be drawn again."""


class Deferred(Generic[Result]):
    """Does one piece of a view's drawing in a thread, and keeps the newest result.

    It waits a moment for the thread, so that quick work shows in the same frame. Slower work redraws the view when it
    is done. One piece runs at a time, so the work may keep state of its own, but it must not read what can change.
    """

    def __init__(self, view: LinesView) -> None:
        self.view = view
        self._key: object = _NO_KEY
        self._work: Future[Result] = Future()
        self._result: Result | None = None
        self._was_slow = False

    @property
    def is_late(self) -> bool:
        """Whether work is going on, so that `get` returns an earlier result."""
        return self in _late

    def get(
        self, key: object, work: Callable[[], Result], *, is_quick: bool = False, is_slow: bool = False
    ) -> Result | None:
        """Return what `work` returns, or until that is ready the result before, if any. It raises what `work` raises.

        `work` is called only for a new `key`. If it `is_quick`, it is called in this thread. If it `is_slow`, or
        was so the last time, it is not waited for.
        """
        if not self.is_late and key != self._key:
            self._key = key
            self._work = Future()
            if is_quick:
                self._run(work)
            else:
                self._start(work, is_slow=is_slow or self._was_slow)
        if not self.is_late:
            self._result = self._work.result()
        return self._result

    def _start(self, work: Callable[[], Result], *, is_slow: bool) -> None:
        def run() -> None:
            if is_slow:
                _wait_for_a_lull()
            with quick_hand_over:
                self._run(work)

        thread = in_background(run)
        if not is_slow and not _late:
            wait([self._work], _LONGEST_WAIT_SECONDS)
        if not self._work.done():
            _late.add(self)
            thread.add_done_callback(lambda _: self._show())

    def _run(self, work: Callable[[], Result]) -> None:
        began = time.monotonic()
        outcome = self._work
        try:
            result = work()
        except Exception as error:
            outcome.set_exception(error)
        else:
            self._was_slow = time.monotonic() - began > _LONGEST_WAIT_SECONDS
            outcome.set_result(result)

    def _show(self) -> None:
        _late.discard(self)
        if self._work.exception() is None:
            self._result = self._work.result()
        if self.view.is_attached:
            self.view.redraw()
            # The transcript may be waiting for a layout in which to scroll here.
            self.view.refresh(layout=True)


def is_drawing(widget: Widget) -> bool:
    """Whether a widget, or one inside it, is still waiting for some of its rows."""
    return any(widget in deferred.view.ancestors_with_self for deferred in _late)


def drawing_note(view: LinesView, ink: Ink) -> Line:
    """Return the row that stands for rows which are not ready."""
    return Line([Segment(app_of(view).say("drawing…"), ink.muted)])


def _wait_for_a_lull() -> None:
    """Let the frames that are due go first. Sharing Python's lock with the work would slow them severalfold."""
    for _ in range(_MOST_LULLS_AWAITED):
        cpu_before = time.process_time()
        time.sleep(_LULL_SECONDS)
        if time.process_time() - cpu_before < _LULL_SECONDS / 3:
            return
