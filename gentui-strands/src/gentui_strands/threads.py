"""Which agent holds which thread's conversation. Everything here runs on the agents' loop."""

from __future__ import annotations

import asyncio
import inspect
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from typing import TypeAlias
from weakref import WeakValueDictionary

import ag_ui.core as ag
from strands import Agent

from gentui_core import UsageError
from gentui_strands.history import is_answer, to_strands
from gentui_strands.hooks import attach
from gentui_strands.members import Root, Saved, agents, carry_over, repair, restore, save
from gentui_strands.state import adopt_state
from gentui_strands.turn import Turn

Source: TypeAlias = Root | Callable[[], Root | Awaitable[Root]]

NO_REPLY = "[No reply was given.]"
_TAKING_TURNS = (
    "Waiting for another thread: they share one agent. To run them at once, name a function that returns an agent."
)


async def build(source: Source) -> Root:
    if isinstance(source, Root):
        return source
    made = await asyncio.to_thread(source)
    root = await made if inspect.isawaitable(made) else made
    if not isinstance(root, Root):
        name = getattr(source, "__name__", "The factory")
        raise UsageError(f"{name}() returned {type(root).__name__}", fix="Return a Strands Agent, Graph or Swarm.")
    return root


class Seat:
    """One agent object. Threads that share it take turns, and each finds its own conversation in it."""

    def __init__(self, root: Root) -> None:
        self.root = root
        self.lock = asyncio.Lock()
        self.initial = save(root)
        self.used = False
        self.occupant: Thread | None = None
        self.first_message: str | None = None
        """Marks the first chat, and its retries on other thread ids."""

    def vacate(self) -> None:
        if self.occupant is not None:
            self.occupant.saved, self.occupant = save(self.root), None


@dataclass(eq=False)
class Thread:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    seat: Seat | None = None
    source: Source | None = None
    saved: Saved | None = None
    """Its conversation, while another thread has the seat."""
    turn: Turn = field(default_factory=Turn)
    card_ids: set[str] = field(default_factory=set)
    tool_use_ids: set[str] = field(default_factory=set)
    runs: int = 0
    """Going on, or waiting to."""
    last_used: float = 0.0


class Threads:
    def __init__(self, source: Source, limit: int, idle_seconds: float | None) -> None:
        self._limit = limit
        self._idle_seconds = idle_seconds
        self._threads: dict[str, Thread] = {}
        self._seats: WeakValueDictionary[int, Seat] = WeakValueDictionary()
        self.use(source)

    def use(self, source: Source, spare: Root | None = None) -> None:
        """Each thread moves to `source` at its next message. `spare` is an agent that it has already made."""
        self._source, self._spare = source, spare
        self._shared: Seat | None = None

    @asynccontextmanager
    async def hold(self, id: str, notify: Callable[[str], None]) -> AsyncIterator[Thread]:
        """One run at a time for each thread."""
        thread = self._threads[id] = self._threads.pop(id, Thread())
        thread.runs += 1
        try:
            await self._evict()
            if thread.lock.locked():
                notify("Waiting for this thread's last run to end.")
            async with thread.lock:
                yield thread
        finally:
            thread.runs -= 1
            thread.last_used = time.monotonic()

    @asynccontextmanager
    async def seat(self, thread: Thread, input: ag.RunAgentInput, notify: Callable[[str], None]) -> AsyncIterator[Root]:
        """The agent, holding this thread's conversation. An answer goes to the agent that asked, even if replaced."""
        old, source = thread.seat, self._source
        seat = old if old is not None and (is_answer(input) or thread.source is source) else await self._new_seat()
        if seat.lock.locked():
            notify(_TAKING_TURNS)
        async with seat.lock:
            if seat.occupant is not thread:
                self._move_in(thread, seat, input)
            if not is_answer(input):
                thread.source = source
            for agent in agents(seat.root).values():
                attach(agent)
            yield seat.root

    async def aclose(self) -> None:
        threads, self._threads = self._threads, {}
        for thread in threads.values():
            await _release(thread)

    async def _new_seat(self) -> Seat:
        source, spare, self._spare = self._source, self._spare, None
        root = spare or await build(source)
        seat = self._seats.get(id(root))
        if seat is None:
            seat = self._seats[id(root)] = Seat(root)
        if root is self._source:
            # It must remember how the agent began even when all its threads have gone.
            self._shared = seat
        return seat

    def _move_in(self, thread: Thread, seat: Seat, input: ag.RunAgentInput) -> None:
        old, root = thread.seat, seat.root
        seat.vacate()
        if old is seat:
            assert thread.saved is not None
            restore(root, thread.saved)
        else:
            if seat.used:
                restore(root, seat.initial)
            seat.used = True
            if old is None:
                _begin(thread, seat, input)
            else:
                if old.occupant is thread:
                    old.vacate()
                assert thread.saved is not None
                carry_over(root, deepcopy(thread.saved), old.initial)
                repair(root, NO_REPLY)
        thread.seat, thread.saved, seat.occupant = seat, None, thread

    async def _evict(self) -> None:
        """The least recently used go first. One that comes back is rebuilt from the history that it sends."""
        now = time.monotonic()
        for id, thread in list(self._threads.items()):
            idle = self._idle_seconds is not None and now - thread.last_used >= self._idle_seconds
            if not thread.runs and self._threads.get(id) is thread and (idle or len(self._threads) > self._limit):
                del self._threads[id]
                if thread.seat is not None and thread.seat.occupant is thread:
                    # A factory may hand out this object again, and the next thread must not find this one in it.
                    restore(thread.seat.root, thread.seat.initial)
                await _release(thread)


async def _release(thread: Thread) -> None:
    if thread.seat is not None and thread.seat.occupant is thread:
        thread.seat.occupant = None
        for agent in agents(thread.seat.root).values():
            await agent.shutdown_async()


def _begin(thread: Thread, seat: Seat, input: ag.RunAgentInput) -> None:
    """Start a thread that we have not seen from the history that came with it."""
    root, history = seat.root, input.messages[:-1]
    for message in history:
        thread.card_ids.update(call.id for call in getattr(message, "tool_calls", None) or ())
    thread.tool_use_ids.update(thread.card_ids)
    seat.first_message = seat.first_message or input.messages[0].id
    if not isinstance(root, Agent):
        return
    if seat.first_message != input.messages[0].id:
        root.messages = []
    # A session manager has already brought this conversation back.
    if history and not (root.messages and root._session_manager is not None):
        root.messages += to_strands(history)
        repair(root, NO_REPLY)
    adopt_state(root, input.state)
