"""The adapter as `gentui agent.py` uses it, in a child process that has loaded the agent."""

from __future__ import annotations

import asyncio

from gentui_strands.client import StrandsAGUIAdapter
from gentui_strands.members import Root
from gentui_strands.pool import AsyncFactory
from gentui_strands.worker import use_loop


class HostedAdapter(StrandsAGUIAdapter):
    """Runs its agents on the child's own loop, where an async factory has made them. The child has no screen."""

    _allows_exit = True

    def __init__(self, agent: Root, loop: asyncio.AbstractEventLoop) -> None:
        use_loop(loop)
        super().__init__(agent)

    def use(self, agent: Root, make_another: AsyncFactory, *, is_factory: bool) -> None:
        """Move each thread to a newly loaded agent at its next message.

        With a factory, each further thread gets another agent. Otherwise, only a thread that would have to wait does.
        """
        if is_factory:
            self._pool.replace_source(make_another, agent)
        else:
            self._pool.replace_source(agent, agent, copy=make_another)
