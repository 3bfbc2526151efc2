"""Holding a turn to `runtime.max_cost`."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from gentui_core.errors import GentuiError, UsageError
from gentui_core.spans.prices import format_cost
from uv_agent.config.load import Route
from uv_agent.providers.charges import Charge, has_price
from uv_agent.threads.records import Reply
from uv_agent.threads.store import StoredThread, ThreadStore

_CURRENT: ContextVar[TurnCost] = ContextVar("turn_cost")


class TurnCost:
    """Adds up the requests of one turn, those of its nested agents and of the summariser included.

    `on_charge` hears of each. With no `limit`, nothing is priced.
    """

    def __init__(self, limit: float | None, on_charge: Callable[[Charge], None]) -> None:
        self._limit = limit
        self._on_charge = on_charge
        self._spent = 0.0
        self._is_unknown = False
        """A provider has sent a reply without its token counts."""

    @staticmethod
    def current() -> TurnCost:
        """Return that of the turn in which the caller runs, however deeply it is nested."""
        return _CURRENT.get()

    @contextmanager
    def counting(self) -> Iterator[None]:
        """Make this the current one, in the block and in the tasks that it starts."""
        token = _CURRENT.set(self)
        try:
            yield
        finally:
            _CURRENT.reset(token)

    @property
    def spent(self) -> float | None:
        """What the turn has cost so far, or None if it has no limit."""
        return None if self._limit is None else self._spent

    def add(self, charge: Charge) -> None:
        self._on_charge(charge)
        if self._limit is None:
            return
        if charge.cost is None:
            self._is_unknown = True
        else:
            self._spent += charge.cost

    def resume(self, thread: StoredThread, threads: ThreadStore) -> None:
        """Go on from what the turn had cost when it paused, perhaps in another process.

        Each reply holds the total so far. The last one may be a nested agent's, if a script ran before the pause.
        """
        last = thread.last_reply()
        if self._limit is None or last is None:
            return
        self._is_unknown = last.usage is None
        replies = [last]
        for info in threads.list(nested=True):
            if info.parent == thread.id and info.updated_at >= last.at:
                replies += [record for record in threads.read(info.id).records if isinstance(record, Reply)]
        self._spent = max(reply.turn_cost or 0 for reply in replies)

    async def require_price(self, route: Route) -> None:
        if self._limit is not None:
            await asyncio.to_thread(require_price, route)

    def require_room(self) -> None:
        """Raise GentuiError if the turn may make no further request."""
        if self._limit is None:
            return
        if self._spent > self._limit:
            raise GentuiError(
                f"Stopped at {format_cost(self._spent)} in one turn",
                fix='Say "continue" to go on, or raise runtime.max_cost.',
            )
        if self._is_unknown:
            raise GentuiError(
                "Stopped, since the cost of this turn is unknown",
                "The provider gave no token counts, which runtime.max_cost needs.",
                'Say "continue" to go on, or remove runtime.max_cost.',
            )


def require_price(route: Route) -> None:
    """Raise UsageError if a route's model has no price, since a limit could then never be reached. It may block."""
    if not has_price(route):
        raise UsageError(
            f"No price is known for {route.model.model}, and runtime.max_cost needs one",
            fix='Give that model a price in the config, in US dollars for a million tokens: "price": '
            '{"input": 3, "output": 15}. For a local model, write 0.',
        )
