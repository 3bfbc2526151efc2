"""Shows a run inside another as a sub-agent. `as_tool` starts one, and so may a tool or a guardrail."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from gentui_host import events
from gentui_host.runners.openai_agents.cards import Card
from gentui_host.runners.openai_agents.current import CurrentRun, TurnParts, current_run
from gentui_host.runners.openai_agents.failures import explain
from gentui_host.runners.openai_agents.hooks import run_hooks
from gentui_host.runners.openai_agents.private_api import first_agent
from gentui_host.runners.openai_agents.scopes import Scope
from gentui_host.runners.openai_agents.transcript import Transcript


class ObservingRunner:
    """Stands in front of the SDK's runner, through which every run goes."""

    def __init__(self, runner: Any) -> None:
        self._runner = runner

    async def run(self, starting_agent: Any, input: Any, **options: Any) -> Any:
        parent = current_run.get()
        if parent is None:
            return await self._runner.run(starting_agent, input, **options)
        inner = _InnerRun(parent, starting_agent, input, options)
        with inner.as_current():
            result = await self._runner.run(starting_agent, input, **inner.options)
        inner.finish(result)
        return result

    def run_sync(self, starting_agent: Any, input: Any, **options: Any) -> Any:
        parent = current_run.get()
        if parent is None:
            return self._runner.run_sync(starting_agent, input, **options)
        inner = _InnerRun(parent, starting_agent, input, options)
        with inner.as_current():
            result = self._runner.run_sync(starting_agent, input, **inner.options)
        inner.finish(result)
        return result

    def run_streamed(self, starting_agent: Any, input: Any, **options: Any) -> Any:
        parent = current_run.get()
        # A run that has our hooks already is the turn's main run.
        if parent is None or options.get("hooks") is parent.transcript.hooks:
            return self._runner.run_streamed(starting_agent, input, **options)
        inner = _InnerRun(parent, starting_agent, input, options)
        with inner.as_current():
            result = self._runner.run_streamed(starting_agent, input, **inner.options)
        result.run_loop_task.add_done_callback(partial(inner.finish_streamed, result))
        return result


class _InnerRun:
    """One run of a sub-agent. Making it announces the sub-agent."""

    def __init__(self, parent: CurrentRun, agent: Any, input: Any, options: dict[str, Any]) -> None:
        self._turn = parent.turn
        self._card = parent.transcript.cards.for_context(options.get("context"))
        self._transcript = _open_transcript(self._turn, self._card)
        self._id = str(self._transcript.subagent)
        self.options = {**options, "hooks": run_hooks(self._transcript.hooks, options.get("hooks"))}
        """The caller's options, with our hooks beside the caller's own."""
        call_id = self._card.id if self._card else None
        started = events.subagent_started(self._id, agent.name, call_id=call_id, parent=parent.transcript.subagent)
        self._turn.output.emit(started)
        self._scope = Scope("agent")
        self._scope.begin(first_agent(agent, input).name)

    @contextmanager
    def as_current(self) -> Iterator[None]:
        token = current_run.set(CurrentRun(self._turn, self._transcript))
        try:
            with self._scope.as_current():
                yield
        except BaseException as error:
            self._fail(error)
            raise
        finally:
            current_run.reset(token)

    def finish(self, result: Any) -> None:
        self._scope.end()
        self._transcript.cards.show_results([item.raw_item for item in result.new_items])
        self._transcript.show_remainder()
        self._transcript.end_step()
        is_paused = bool(result.interruptions)
        if is_paused:
            self._transcript.pause_in(self._card)
        self._turn.output.emit(events.subagent_finished(self._id, suspended=is_paused))

    def finish_streamed(self, result: Any, task: asyncio.Task[Any]) -> None:
        error = asyncio.CancelledError() if task.cancelled() else task.exception()
        if error is None:
            self.finish(result)
        else:
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self._scope.end(error)
        self._transcript.show_remainder()
        self._transcript.end_step()
        self._turn.output.emit({"type": "SUBAGENT_ERROR", "subagentRunId": self._id, "message": explain(error)})


def _open_transcript(turn: TurnParts, card: Card | None) -> Transcript:
    """Resume the transcript of the sub-agent that paused in a call, or else add a new one to the turn."""
    for transcript in turn.subagents:
        if transcript.is_paused_in(card):
            transcript.resume()
            return transcript
    transcript = Transcript(turn.output, events.new_id())
    turn.subagents.append(transcript)
    return transcript
