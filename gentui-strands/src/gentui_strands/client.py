"""The Client: it starts each run on the agents' loop and hands the events back."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable
from contextvars import ContextVar
from typing import Any

import ag_ui.core as ag
from strands import Agent

from gentui_core import Emitter, Frame, trace
from gentui_strands.errors import explain, format_traceback
from gentui_strands.frontend import lend
from gentui_strands.history import is_answer, text_of, unanswered_calls
from gentui_strands.hooks import current
from gentui_strands.members import Root, agents, is_paused, repair
from gentui_strands.threads import NO_REPLY, Source, Thread, Threads
from gentui_strands.translate import Translator
from gentui_strands.turn import Turn
from gentui_strands.worker import agent_loop

WRAPPED: ContextVar[list[Source] | None] = ContextVar("gentui_strands_wrapped", default=None)
"""While a target file is loading: the agents that it hands to an adapter itself."""

# A stop takes milliseconds, unless the agent's code is blocking its loop. It then ends in the background.
_STOP_SECONDS = 0.5
_CANCEL_AGAIN_SECONDS = 1.0
_CLOSE_SECONDS = 3.0
_GONE = "Your answer ran nothing: that question is no longer open."


class StrandsAGUIAdapter:
    """A Client for a Strands Agent, Graph or Swarm, or for a function that returns one.

    A function is called once for each thread, and those threads run at once. Threads that share one object take turns.
    Past `max_threads`, or after `idle_seconds` without a run, a thread is dropped when another runs.
    """

    def __init__(self, agent: Source, *, max_threads: int = 256, idle_seconds: float | None = None) -> None:
        if not isinstance(agent, Root) and not callable(agent):
            kind = type(agent).__name__
            raise TypeError(f"Pass a Strands Agent, Graph or Swarm, or a function that returns one, not {kind}")
        self.label = describe(agent)
        self._threads = Threads(agent, max_threads, idle_seconds)
        self._runs: set[_Run] = set()
        if (wrapped := WRAPPED.get()) is not None:
            wrapped.append(agent)

    async def run(self, input: ag.RunAgentInput) -> AsyncGenerator[Frame, None]:
        run = _Run(self._threads, input)
        self._runs.add(run)
        try:
            while (item := await run.output.get()) is not None:
                if isinstance(item, tuple):
                    trace(*item)
                else:
                    for event in item:
                        yield event
        finally:
            self._runs.discard(run)
            await run.stop()

    async def aclose(self) -> None:
        await asyncio.gather(*(run.stop() for run in self._runs))
        closed = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._threads.aclose(), agent_loop()))
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(closed, _CLOSE_SECONDS)


def describe(source: Source) -> str:
    if not isinstance(source, Agent):
        return f"Strands {type(source).__name__ if isinstance(source, Root) else 'agent'}"
    config = getattr(source.model, "config", None)
    model = config.get("model_id") if isinstance(config, dict) else None
    name = "Strands agent" if source.name == "Strands Agents" else source.name
    return f"{name} ({model})" if model else name


class _Run:
    """Made on the caller's loop. `_work` and what it calls run on the agents' loop."""

    def __init__(self, threads: Threads, input: ag.RunAgentInput) -> None:
        self.output: asyncio.Queue[list[ag.BaseEvent] | tuple[str, str] | None] = asyncio.Queue()
        self._threads = threads
        self._input = input
        self._emit = Emitter(input)
        self._caller = asyncio.get_running_loop()
        self._ended = asyncio.Event()
        self._stopping = False
        self._root: Root | None = None
        self._task: asyncio.Task[None]
        self.output.put_nowait(self._emit.start())
        agent_loop().call_soon_threadsafe(self._start)

    async def stop(self) -> None:
        if not self._ended.is_set() and not self._stopping:
            self._stopping = True
            agent_loop().call_soon_threadsafe(self._cancel_until_done)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_STOP_SECONDS):
                await self._ended.wait()

    def _start(self) -> None:
        self._task = asyncio.create_task(self._work())
        self._task.add_done_callback(lambda task: self._to_caller(self._end))

    def _cancel(self) -> None:
        """Strands' own signal reaches what a cancelled task does not: a model's reader thread, a watchful tool."""
        if self._root is not None:
            # An agent passes it on to its sub-agents. A graph or swarm has none to pass on.
            for agent in [self._root] if isinstance(self._root, Agent) else agents(self._root).values():
                agent.cancel()
        self._task.cancel()

    def _cancel_until_done(self) -> None:
        """One cancellation can be lost: a graph drops it if an event comes at the same moment, and so may a tool."""
        if not self._task.done():
            self._cancel()
            agent_loop().call_later(_CANCEL_AGAIN_SECONDS, self._cancel_until_done)

    def _end(self) -> None:
        self._ended.set()
        self.output.put_nowait(None)

    def _to_caller(self, function: Callable[..., None], *args: Any) -> None:
        # The caller's loop may have closed while the agent was blocked.
        with contextlib.suppress(RuntimeError):
            self._caller.call_soon_threadsafe(function, *args)

    def _send(self, events: list[ag.BaseEvent]) -> None:
        if events:
            self._to_caller(self.output.put_nowait, events)

    def _trace(self, source: str, text: str) -> None:
        self._to_caller(self.output.put_nowait, (source, text))

    def _notify(self, text: str) -> None:
        self._send(self._emit.notice(text))

    async def _work(self) -> None:
        try:
            async with self._threads.hold(self._input.thread_id, self._notify) as thread:
                if not self._refused(thread):
                    async with self._threads.seat(thread, self._input, self._notify) as root:
                        await self._invoke(thread, root)
        except BaseException as error:
            self._fail(error)

    def _refused(self, thread: Thread) -> bool:
        emit, input = self._emit, self._input
        if not is_answer(input):
            last = input.messages[-1] if input.messages else None
            if isinstance(last, ag.UserMessage) and text_of(last.content).strip():
                return False
            self._send(emit.error("The last message must be the user's, and have text.", code="NO_MESSAGE"))
        elif thread.turn.is_answered_by(input):
            return False
        elif thread.turn.paused:
            text = "Your answer ran nothing: it does not match the open questions. Answer each of them once."
            self._send(emit.error(text, code="WRONG_INTERRUPT"))
        else:
            # With a result, the client closes the question and does not offer it again.
            for id in unanswered_calls(input.messages):
                self._send(emit.tool_result(id, _GONE, failed=True))
            why = "It was already answered, or the agent has restarted since it asked."
            self._send(emit.error(f"{_GONE} {why}\nAsk the agent again.", code="STALE_INTERRUPT"))
        return True

    async def _invoke(self, thread: Thread, root: Root) -> None:
        input = self._input
        prompt: Any
        if is_answer(input):
            prompt = thread.turn.answer(input)
        else:
            if thread.turn.paused or is_paused(root):
                self._notify("The agent's open question was dropped, and what it asked about has not run.")
                repair(root, NO_REPLY)
            thread.turn, prompt = Turn(), text_of(input.messages[-1].content)
        run = Translator(
            root, thread.turn, input, self._emit, self._send, self._trace, thread.card_ids, thread.tool_use_ids
        )
        current.set(run)
        self._root = root
        try:
            run.show_state()
            with lend(root, input.tools or []):
                await self._stream(root.stream_async(prompt), run)
            run.finish()
        except BaseException as error:
            ending = "[Stopped by the user.]" if self._stopping else "[The reply failed.]"
            repair(root, f"{run.unfinished_text}\n\n{ending}".lstrip())
            thread.turn = Turn()
            run.show_state()
            if not self._stopping:
                run.close_cards()
            self._fail(error, root, run.usage())
        finally:
            self._root = None

    async def _stream(self, events: Any, run: Translator) -> None:
        # Nothing else is awaited in here: Strands only cleans up its tools for a stop that lands inside it.
        async with contextlib.aclosing(events):
            async for event in events:
                if self._stopping:
                    self._cancel()
                else:
                    run.feed(event)
        if self._stopping:
            raise asyncio.CancelledError

    def _fail(self, error: BaseException, root: Root | None = None, usage: list[ag.TokenUsage] | None = None) -> None:
        if self._stopping:
            self._send(self._emit.finish(cancelled=True))
            return
        self._trace("traceback", format_traceback(error))
        message, code = explain(error, [agent.model for agent in agents(root).values()] if root else [])
        self._send(self._emit.error(message, code=code, usage=usage or ()))
