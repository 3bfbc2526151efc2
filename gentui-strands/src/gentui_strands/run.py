"""One run: it works on the agents' loop, and hands its events back to the caller's loop."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import ag_ui.core as ag
from strands import Agent

from gentui_core import Emitter
from gentui_host.framework import report_start
from gentui_strands.errors import explain, format_traceback
from gentui_strands.frontend import frontend_tools_added
from gentui_strands.history import NO_REPLY, ends_with_user_message, is_answer, unanswered_calls
from gentui_strands.hooks import attach_hooks, current_translator
from gentui_strands.inputs import RunInputs, current_inputs
from gentui_strands.members import Root, agents_in, end_unfinished_turn, is_paused
from gentui_strands.pool import AgentPool, ThreadState
from gentui_strands.spans.instrument import trace_this_task
from gentui_strands.translate import Translator
from gentui_strands.worker import agent_loop

# A stop takes milliseconds, unless the agent's code is blocking its loop. It then ends in the background.
_STOP_SECONDS = 0.5
_CANCEL_AGAIN_SECONDS = 1.0
_QUESTION_CLOSED = "Your answer ran nothing: that question is no longer open."


class TraceLine(NamedTuple):
    """A line for the inspector."""

    source: str
    text: str


class AgentRun:
    """Runs one request. Making it starts it.

    The constructor, `stop` and `output` belong to the caller's loop. `_work` and what it calls run on the agents' loop.
    """

    def __init__(self, pool: AgentPool, input: ag.RunAgentInput, *, allows_exit: bool) -> None:
        """With `allows_exit`, an agent that calls `sys.exit` ends the process, and not just the run."""
        self._allows_exit = allows_exit
        self.output: asyncio.Queue[list[ag.BaseEvent] | TraceLine | None] = asyncio.Queue()
        """What the run has produced, and then None."""
        self._pool = pool
        self._input = input
        self._emit = Emitter(input)
        self._caller_loop = asyncio.get_running_loop()
        self._ended = asyncio.Event()
        self._stopping = False
        self._running_root: Root | None = None
        self._task: asyncio.Task[None]
        self.output.put_nowait(self._emit.start())
        agent_loop().call_soon_threadsafe(self._start)

    async def stop(self) -> None:
        """Cancel the run if it has not ended, and wait a moment for it to end."""
        if not self._ended.is_set() and not self._stopping:
            self._stopping = True
            agent_loop().call_soon_threadsafe(self._cancel_until_done)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_STOP_SECONDS):
                await self._ended.wait()

    def _start(self) -> None:
        self._task = asyncio.create_task(self._work())
        self._task.add_done_callback(lambda task: self._call_on_caller_loop(self._mark_ended))

    def _cancel(self) -> None:
        """Cancel the agents and the task.

        Strands' own signal reaches what a cancelled task does not: a model's reader thread, or a tool that watches it.
        """
        root = self._running_root
        if isinstance(root, Agent):
            # An agent passes the signal on to its sub-agents. A graph or swarm has none to pass on.
            root.cancel()
        elif root is not None:
            for agent in agents_in(root).values():
                agent.cancel()
        self._task.cancel()

    def _cancel_until_done(self) -> None:
        """Cancel now, and again at intervals until the task ends.

        One cancellation can be lost: a graph drops it if an event comes at the same moment, and so may a tool.
        """
        if not self._task.done():
            self._cancel()
            agent_loop().call_later(_CANCEL_AGAIN_SECONDS, self._cancel_until_done)

    def _mark_ended(self) -> None:
        self._ended.set()
        self.output.put_nowait(None)

    def _call_on_caller_loop(self, function: Callable[..., None], *args: Any) -> None:
        # The caller's loop may have closed while the agent was blocked.
        with contextlib.suppress(RuntimeError):
            self._caller_loop.call_soon_threadsafe(function, *args)

    def _send(self, events: list[ag.BaseEvent]) -> None:
        if events:
            self._call_on_caller_loop(self.output.put_nowait, events)

    def _trace(self, source: str, text: str) -> None:
        self._call_on_caller_loop(self.output.put_nowait, TraceLine(source, text))

    def _notify(self, text: str) -> None:
        self._send(self._emit.notice(text))

    def _warn(self, text: str) -> None:
        self._send(self._emit.notice(text, "warning"))

    async def _work(self) -> None:
        try:
            async with self._pool.lock_thread(self._input.thread_id, self._notify) as thread:
                if refusal := self._refusal_events(thread):
                    self._send(refusal)
                    return
                async with self._pool.acquire(thread, self._input, self._notify, self._warn) as inputs:
                    report_start()
                    await self._invoke(thread, inputs)
        except BaseException as error:
            self._report_failure(error)

    def _refusal_events(self, thread: ThreadState) -> list[ag.BaseEvent]:
        """Return the events that refuse the request, or none if it can run."""
        if not is_answer(self._input):
            if ends_with_user_message(self._input):
                return []
            return self._emit.error("The last message must be the user's, and have text or a file.", code="NO_MESSAGE")
        if thread.turn.is_answered_by(self._input):
            return []
        if thread.turn.paused:
            text = "Your answer ran nothing: it does not match the open questions. Answer each of them once."
            return self._emit.error(text, code="WRONG_INTERRUPT")
        return self._stale_answer_events()

    def _stale_answer_events(self) -> list[ag.BaseEvent]:
        events = []
        # With a result, the client closes the question and does not offer it again.
        for call_id in unanswered_calls(self._input.messages):
            events += self._emit.tool_result(call_id, _QUESTION_CLOSED, failed=True)
        why = "It was already answered, or the agent has restarted since it asked."
        return events + self._emit.error(f"{_QUESTION_CLOSED} {why}\nAsk the agent again.", code="STALE_INTERRUPT")

    async def _invoke(self, thread: ThreadState, inputs: RunInputs) -> None:
        root = inputs.root
        inputs.edit_state(thread.client_state)
        invocation_state = inputs.invocation_state()
        prompt = self._start_or_resume_turn(thread, inputs)
        translator = Translator(
            root=root,
            turn=thread.turn,
            call_ids=thread.call_ids,
            given_state=self._input.state,
            client_state=thread.client_state,
            emit=self._emit,
            send=self._send,
            trace=self._trace,
            on_agent=attach_hooks,
        )
        current_translator.set(translator)
        current_inputs.set(inputs)
        trace_this_task(translator)
        # A user's own subclass may take nothing but the prompt.
        options: dict[str, Any] = {"invocation_state": invocation_state} if invocation_state else {}
        self._running_root = root
        try:
            translator.show_state()
            with frontend_tools_added(root, self._input.tools or []):
                await self._stream(root.stream_async(prompt, **options), translator)
            translator.finish()
        except BaseException as error:
            self._abandon_turn(thread, root, translator)
            self._report_failure(error, root, translator.usage())
        finally:
            self._running_root = None
            if not self._stopping:
                thread.client_state.mark_run_ended()

    def _start_or_resume_turn(self, thread: ThreadState, inputs: RunInputs) -> Any:
        """Make the thread ready for the request, and return the prompt for the agent."""
        if is_answer(self._input):
            return thread.turn.resume(self._input, inputs.block_maker)
        root = inputs.root
        if thread.turn.paused or is_paused(root):
            self._notify("The agent's open question was dropped, and what it asked about has not run.")
            end_unfinished_turn(root, NO_REPLY)
        thread.reset_turn()
        blocks = inputs.block_maker.user_blocks(self._input.messages[-1].content)
        if all("text" in block for block in blocks):
            return "\n".join(block["text"] for block in blocks)
        return blocks

    async def _stream(self, events: Any, translator: Translator) -> None:
        # Nothing else is awaited in here: Strands only cleans up its tools for a stop that lands inside it.
        async with contextlib.aclosing(events):
            async for event in events:
                if self._stopping:
                    self._cancel()
                else:
                    translator.feed(event)
        if self._stopping:
            raise asyncio.CancelledError

    def _abandon_turn(self, thread: ThreadState, root: Root, translator: Translator) -> None:
        """Close a turn that was stopped or has failed, so that the next message works. The text so far is kept."""
        ending = "[Stopped by the user.]" if self._stopping else "[The reply failed.]"
        end_unfinished_turn(root, f"{translator.unfinished_text}\n\n{ending}".lstrip())
        thread.reset_turn()
        translator.show_state()
        if not self._stopping:
            translator.close_cards()

    def _report_failure(
        self, error: BaseException, root: Root | None = None, usage: Sequence[ag.TokenUsage] = ()
    ) -> None:
        """End the run: as cancelled if the user stopped it, and otherwise with the error."""
        if self._allows_exit and isinstance(error, SystemExit):
            raise error
        if self._stopping:
            self._send(self._emit.finish(cancelled=True))
            return
        self._trace("traceback", format_traceback(error))
        models = []
        if root is not None:
            models = [agent.model for agent in agents_in(root).values()]
        message, code = explain(error, models)
        self._send(self._emit.error(message, code=code, usage=usage))
