"""The Client: it starts each run on the agents' loop and hands the events back."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncGenerator

import ag_ui.core as ag
from strands import Agent

from gentui_core import Frame, trace
from gentui_host.a2ui import input_for_model
from gentui_host.handover import hand_over
from gentui_strands.members import Root
from gentui_strands.pool import AgentPool, AgentSource
from gentui_strands.run import AgentRun, TraceLine
from gentui_strands.worker import agent_loop

_CLOSE_SECONDS = 3.0
_STRANDS_DEFAULT_NAME = "Strands Agents"


class StrandsAGUIAdapter:
    """A Client for a Strands Agent, Graph or Swarm, or for a function that returns one.

    A function is called once for each thread, and those threads run at once. Threads that share one object take turns.
    Past `max_threads`, or after `idle_seconds` without a run, a thread is dropped when another runs.
    """

    _allows_exit = False

    def __init__(self, agent: AgentSource, *, max_threads: int = 256, idle_seconds: float | None = None) -> None:
        if not isinstance(agent, Root) and not callable(agent):
            kind = type(agent).__name__
            raise TypeError(f"Pass a Strands Agent, Graph or Swarm, or a function that returns one, not {kind}")
        self.label = _label_for(agent)
        self._pool = AgentPool(agent, max_threads, idle_seconds)
        self._runs: set[AgentRun] = set()
        hand_over(agent)

    async def run(self, input: ag.RunAgentInput) -> AsyncGenerator[Frame, None]:
        """Yield the events of one run. Closing the generator stops the agent."""
        run = AgentRun(self._pool, input_for_model(input), allows_exit=self._allows_exit)
        self._runs.add(run)
        try:
            while (item := await run.output.get()) is not None:
                if isinstance(item, TraceLine):
                    trace(item.source, item.text)
                else:
                    for event in item:
                        yield event
        finally:
            self._runs.discard(run)
            await run.stop()

    async def aclose(self) -> None:
        """Stop every run and shut the agents down. An agent that is stuck is waited for only a few seconds."""
        await asyncio.gather(*(run.stop() for run in self._runs))
        closing = asyncio.run_coroutine_threadsafe(self._pool.aclose(), agent_loop())
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.wrap_future(closing), _CLOSE_SECONDS)


def _label_for(source: AgentSource) -> str:
    """Return the Client's name in the status line."""
    if not isinstance(source, Root):
        return "Strands agent"
    if not isinstance(source, Agent):
        return f"Strands {type(source).__name__}"
    name = "Strands agent" if source.name == _STRANDS_DEFAULT_NAME else source.name
    config = getattr(source.model, "config", None)
    if isinstance(config, dict) and config.get("model_id"):
        return f"{name} ({config['model_id']})"
    return name
