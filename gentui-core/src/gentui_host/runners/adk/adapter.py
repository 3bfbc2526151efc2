"""Our subclass of the adapter. It overrides private names, which is why one minor version is pinned."""

from __future__ import annotations

import asyncio
from typing import Any

from ag_ui_adk.adk_agent import ADKAgent

from gentui_host.runners.adk.observer import Observer
from gentui_host.runners.adk.reply_files import with_files_restored
from gentui_host.runners.adk.spans import shows_call


class Adapter(ADKAgent):
    """Lets the observer in."""

    observer: Observer
    tool_pool: Any

    async def _run_adk_in_background(self, **arguments: Any) -> None:
        self.observer.task = asyncio.current_task()
        self.observer.queue = arguments["event_queue"]
        shows_call.set(self.observer.shows_call)
        await super()._run_adk_in_background(**arguments)

    def _create_runner(self, **arguments: Any) -> Observer:
        """The observer has no `close`, with which each run would close the toolsets that other threads use."""
        self.observer.runner = super()._create_runner(**arguments)
        return self.observer

    def _history_seed_events(self, thread_id: str, author: str, messages: list[Any], **options: Any) -> list[Any]:
        """Give each event of a rebuilt session to the agent that made it. ADK goes on with the last one."""
        seeded: list[Any] = super()._history_seed_events(thread_id, author, messages, **options)
        for event in seeded:
            if event.author != "user":
                event.author = author
                event.content.parts = with_files_restored(event.content.parts)
            for call in event.get_function_calls():
                if call.name == "transfer_to_agent":
                    author = call.args.get("agent_name") or author
        return seeded

    def _default_run_config(self, input: Any) -> Any:
        """Without a pool, a synchronous tool would hold up every other thread."""
        return super()._default_run_config(input).model_copy(update={"tool_thread_pool_config": self.tool_pool})
