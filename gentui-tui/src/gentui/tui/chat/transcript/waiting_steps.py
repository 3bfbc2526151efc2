"""Keeps a step off the screen for as long as it may yet be folded away, so that none flashes past."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Item
from gentui_core.conversation.layout import QUICK_STEP_SECONDS


class WaitingSteps:
    """The records' times decide what is folded. But a silent step brings no record, so a timer ends its wait."""

    def __init__(self, request_sync: Callable[[], None]) -> None:
        self._request_sync = request_sync
        self._timers: dict[Item, asyncio.TimerHandle] = {}
        self._overdue: set[Item] = set()

    def holds_back(self, entry: Item, conversation: Conversation) -> bool:
        if not conversation.layout.may_be_folded(entry, conversation.now) or entry in self._overdue:
            return False
        if entry not in self._timers:
            self._timers[entry] = asyncio.get_running_loop().call_later(QUICK_STEP_SECONDS, self._release, entry)
        return True

    def clear(self) -> None:
        for timer in self._timers.values():
            timer.cancel()
        self._timers.clear()
        self._overdue.clear()

    def _release(self, step: Item) -> None:
        del self._timers[step]
        if step.ended is None:
            self._overdue.add(step)
            self._request_sync()
