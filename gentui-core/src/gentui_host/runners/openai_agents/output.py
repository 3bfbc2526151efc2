"""Collects what the agents of a turn have for the client."""

from __future__ import annotations

import asyncio
from typing import Any

from gentui_host import events
from gentui_host.events import Event
from gentui_host.runners.openai_agents.run_context import RunContext


class Output:
    """A turn's events that have not been sent yet, and the tokens that have not been reported."""

    def __init__(self, context: RunContext) -> None:
        self.loop = asyncio.get_running_loop()
        self._context = context
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._usage: list[Event] = []

    def emit(self, event: Event) -> None:
        # A synchronous tool may run another agent, in its own thread.
        self.loop.call_soon_threadsafe(self._events.put_nowait, event)

    def end_run(self) -> None:
        """Mark the end of a run, behind all that has been emitted."""
        self.loop.call_soon_threadsafe(self._events.put_nowait, None)

    async def next_event(self) -> Event | None:
        """Wait for the next event. Return None at the end of a run."""
        return await self._events.get()

    def show_state(self) -> None:
        if self._context.update_state():
            self.emit(events.state(self._context.state))

    def add_usage(self, model: str | None, usage: Any) -> None:
        """Add a model call's tokens. A provider that reported none must not seem to have used none."""
        if usage is None or not (usage.input_tokens or usage.output_tokens):
            return
        counts = {
            "model": model,
            "inputTokens": usage.input_tokens,
            "outputTokens": usage.output_tokens,
            "totalTokens": usage.total_tokens,
            "cachedInputTokens": getattr(usage.input_tokens_details, "cached_tokens", None),
            "reasoningTokens": getattr(usage.output_tokens_details, "reasoning_tokens", None),
        }
        self._usage.append({name: value for name, value in counts.items() if value})

    def take_usage(self) -> list[Event]:
        usage = self._usage
        self._usage = []
        return usage


def owned_by(subagent: str | None, event: Event) -> Event:
    """Return an event marked as a sub-agent's. The main agent's have no mark."""
    if subagent is None:
        return event
    return {**event, "subagentRunId": subagent}
