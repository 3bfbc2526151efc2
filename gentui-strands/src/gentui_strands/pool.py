"""Keeps track of which agent holds which thread's conversation. Everything here runs on the agents' loop."""

from __future__ import annotations

import asyncio
import inspect
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from copy import deepcopy
from typing import TypeAlias
from weakref import WeakValueDictionary

import ag_ui.core as ag
from strands import Agent

from gentui_core import UsageError
from gentui_host.inputs import ClientState
from gentui_host.recent import kept_threads
from gentui_strands.cards import CallIds
from gentui_strands.history import NO_REPLY, call_ids_in, is_answer, to_strands_messages
from gentui_strands.hooks import attach_hooks
from gentui_strands.inputs import RunInputs
from gentui_strands.members import Root, Snapshot, agents_in, carry_over, end_unfinished_turn, restore, take_snapshot
from gentui_strands.private_api import has_session_manager
from gentui_strands.turn import TurnState

AgentSource: TypeAlias = Root | Callable[[], Root | Awaitable[Root]]
"""An agent, graph or swarm, or a factory that returns one."""
AsyncFactory: TypeAlias = Callable[[], Awaitable[Root]]
Notify: TypeAlias = Callable[[str], None]

_WAITING_FOR_THREAD = "Waiting for this thread's last run to end."
_WAITING_FOR_AGENT = (
    "Waiting for another thread: they share one agent. To run them at once, name a function that returns an agent."
)
_TEAM_STARTS_EMPTY = "The earlier messages did not reach the agents. A graph or swarm is given only the newest one."


async def build_agent(source: AgentSource) -> Root:
    """Return `source` itself, or what it returns if it is a factory."""
    if isinstance(source, Root):
        return source
    root = await asyncio.to_thread(source)
    if inspect.isawaitable(root):
        root = await root
    if not isinstance(root, Root):
        name = getattr(source, "__name__", "The factory")
        raise UsageError(f"{name}() returned {type(root).__name__}", fix="Return a Strands Agent, Graph or Swarm.")
    return root


class ThreadState:
    """What the adapter remembers of one AG-UI thread between its runs."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.turn = TurnState()
        self.call_ids = CallIds()
        self.client_state = ClientState()
        self.agent: PooledAgent | None = None
        self.source: AgentSource | None = None
        """The pool's source at the thread's last message. A reload makes it out of date."""
        self.snapshot: Snapshot | None = None
        """Its conversation, while its agent holds that of another thread."""
        self.runs = 0
        """How many runs are going on, or waiting to."""
        self.last_used = 0.0

    def begin_run(self) -> None:
        self.runs += 1

    def end_run(self) -> None:
        self.runs -= 1
        self.last_used = time.monotonic()

    def reset_turn(self) -> None:
        self.turn = TurnState()

    def record_source(self, source: AgentSource) -> None:
        self.source = source

    def mark_active(self, agent: PooledAgent) -> None:
        """Record that `agent` now holds the conversation."""
        self.agent = agent
        self.snapshot = None

    def mark_inactive(self, snapshot: Snapshot) -> None:
        """Keep the conversation here, since the agent is to hold another."""
        self.snapshot = snapshot


class PooledAgent:
    """One agent, graph or swarm. It holds one thread's conversation at a time, so threads that share it take turns."""

    def __init__(self, root: Root) -> None:
        self.root = root
        self.lock = asyncio.Lock()
        self.initial_snapshot = take_snapshot(root)
        self._used = False
        self._active_thread: ThreadState | None = None
        self.first_message_id: str | None = None
        """It marks the first chat, and that chat's retries under other thread ids."""
        self.original: Root = root
        """The agent that this is a copy of, or else itself. A conversation moves between such copies as it is."""

    def mark_copy_of(self, other: PooledAgent) -> None:
        self.original = other.original
        self.first_message_id = other.first_message_id

    def is_same_agent_as(self, other: PooledAgent) -> bool:
        return self.original is other.original

    def holds(self, thread: ThreadState) -> bool:
        return self._active_thread is thread

    def activate(self, thread: ThreadState, input: ag.RunAgentInput, inputs: RunInputs) -> None:
        """Load the thread's conversation into the agent, after saving the one that is there."""
        if self.holds(thread):
            return
        self.deactivate()
        if thread.agent is not None and thread.agent.holds(thread):
            thread.agent.deactivate()
        if thread.agent is not None and self.is_same_agent_as(thread.agent):
            assert thread.snapshot is not None
            self._used = True
            restore(self.root, thread.snapshot)
        else:
            if self._used:
                self.reset()
            self._used = True
            if thread.agent is None:
                self._load_history(thread, input, inputs)
            else:
                self._take_over(thread, thread.agent)
        thread.mark_active(self)
        self._active_thread = thread

    def deactivate(self) -> None:
        """Save the active thread's conversation with that thread."""
        if self._active_thread is not None:
            self._active_thread.mark_inactive(take_snapshot(self.root))
            self._active_thread = None

    def reset(self) -> None:
        """Give the agent back the messages and state that it came with."""
        restore(self.root, self.initial_snapshot)

    async def shut_down(self) -> None:
        """Forget the active thread, and have the agents free what they hold."""
        self._active_thread = None
        for agent in agents_in(self.root).values():
            await agent.shutdown_async()

    def _take_over(self, thread: ThreadState, previous: PooledAgent) -> None:
        """Continue a conversation that began on the agent from before a reload."""
        assert thread.snapshot is not None
        carry_over(self.root, deepcopy(thread.snapshot), previous.initial_snapshot)
        end_unfinished_turn(self.root, NO_REPLY)

    def _load_history(self, thread: ThreadState, input: ag.RunAgentInput, inputs: RunInputs) -> None:
        """Start a thread that we have not seen from the history that came with it."""
        history = input.messages[:-1]
        thread.call_ids.reserve(call_ids_in(history))
        first_message_id = input.messages[0].id
        if not self.first_message_id:
            self.first_message_id = first_message_id
        root = self.root
        if not isinstance(root, Agent):
            if any(isinstance(message, ag.AssistantMessage) for message in history):
                inputs.warn_once(_TEAM_STARTS_EMPTY)
            return
        # Only the first chat keeps the messages that the agent came with.
        if first_message_id != self.first_message_id:
            root.messages = []
        restored_by_session_manager = bool(root.messages) and has_session_manager(root)
        if history and not restored_by_session_manager:
            root.messages += to_strands_messages(history, inputs.block_maker)
            end_unfinished_turn(root, NO_REPLY)


class AgentPool:
    """Gives each thread an agent that holds its conversation, and drops the threads that are past the limits."""

    def __init__(self, source: AgentSource, max_threads: int, idle_seconds: float | None) -> None:
        self._max_threads = max_threads
        self._idle_seconds = idle_seconds
        self._threads: dict[str, ThreadState] = {}
        """The least recently used come first."""
        self._agents: WeakValueDictionary[int, PooledAgent] = WeakValueDictionary()
        """By the `id()` of the root, since a factory may return one object twice."""
        self._source = source
        self._prebuilt: Root | None = None
        self._kept_alive: PooledAgent | None = None
        """A source that is itself an agent. It must remember how it began even when all its threads have gone."""
        self._copy: AsyncFactory | None = None
        self._copies: list[PooledAgent] = []

    def replace_source(self, source: AgentSource, prebuilt: Root, *, copy: AsyncFactory | None = None) -> None:
        """Move each thread to `source` at its next message. `prebuilt` is an agent that it has already made.

        If the source is itself an agent, `copy` makes one like it, for a thread that would otherwise wait.
        """
        self._copy = copy
        self._copies = []
        self._source = source
        self._prebuilt = prebuilt
        self._kept_alive = None

    @asynccontextmanager
    async def lock_thread(self, thread_id: str, notify: Notify) -> AsyncIterator[ThreadState]:
        """Yield the thread's state, once its earlier runs have ended."""
        thread = self._threads.pop(thread_id, None)
        if thread is None:
            thread = ThreadState()
        self._threads[thread_id] = thread
        thread.begin_run()
        try:
            await self._evict_threads()
            if thread.lock.locked():
                notify(_WAITING_FOR_THREAD)
            async with thread.lock:
                yield thread
        finally:
            thread.end_run()

    @asynccontextmanager
    async def acquire(
        self, thread: ThreadState, input: ag.RunAgentInput, notify: Notify, warn: Notify
    ) -> AsyncIterator[RunInputs]:
        """Yield the request's inputs for an agent that holds the thread's conversation, once that agent is free.

        An answer goes to the agent that asked, even if a reload has replaced it.
        """
        source = self._source
        pooled = thread.agent
        outdated = thread.source is not source and not is_answer(input)
        if pooled is None or outdated:
            pooled = await self._agent_from_source()
        if pooled.lock.locked():
            pooled = await self._free_copy_of(pooled)
        if pooled.lock.locked():
            notify(_WAITING_FOR_AGENT)
        async with pooled.lock:
            inputs = RunInputs(input, pooled.root, warn)
            pooled.activate(thread, input, inputs)
            if not is_answer(input):
                thread.record_source(source)
            for agent in agents_in(pooled.root).values():
                attach_hooks(agent)
            yield inputs

    async def aclose(self) -> None:
        threads = self._threads
        self._threads = {}
        for thread in threads.values():
            if thread.agent is not None and thread.agent.holds(thread):
                await thread.agent.shut_down()

    async def _agent_from_source(self) -> PooledAgent:
        root = self._prebuilt
        self._prebuilt = None
        if root is None:
            root = await build_agent(self._source)
        pooled = self._agents.get(id(root))
        if pooled is None:
            pooled = PooledAgent(root)
            self._agents[id(root)] = pooled
        if root is self._source:
            self._kept_alive = pooled
        return pooled

    async def _free_copy_of(self, busy: PooledAgent) -> PooledAgent:
        """Return a copy of an agent that no thread is using, or the agent itself if there can be none."""
        original = self._kept_alive
        if self._copy is None or original is None or not original.is_same_agent_as(busy):
            return busy
        for other in (original, *self._copies):
            if not other.lock.locked():
                return other
        copies = self._copies
        try:
            root = await self._copy()
        except (Exception, SystemExit):
            # The module may hold a port or a lock, and so load only once.
            self._copy = None
            return busy
        if not isinstance(root, Root) or root is original.root:
            self._copy = None
            return busy
        copy = PooledAgent(root)
        copy.mark_copy_of(original)
        copies.append(copy)
        return copy

    async def _evict_threads(self) -> None:
        """Drop the threads that are idle or too many. One that comes back is rebuilt from the history that it sends."""
        now = time.monotonic()
        for thread_id, thread in list(self._threads.items()):
            # Another run may have dropped it while this loop waited.
            if thread.runs or thread_id in kept_threads or self._threads.get(thread_id) is not thread:
                continue
            idle = self._idle_seconds is not None and now - thread.last_used >= self._idle_seconds
            if idle or len(self._threads) > self._max_threads:
                await self._drop_thread(thread_id)

    async def _drop_thread(self, thread_id: str) -> None:
        thread = self._threads.pop(thread_id)
        if thread.agent is not None and thread.agent.holds(thread):
            # A factory may hand out this object again, and the next thread must not find this one in it.
            thread.agent.reset()
            await thread.agent.shut_down()
