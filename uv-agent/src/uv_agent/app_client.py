"""The app's own client, which also does what only the person at the composer may ask for."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial

import ag_ui.core as ag

from gentui_core.conversation.session import Session
from uv_agent.client import UvAgentClient
from uv_agent.engine.cost import TurnCost
from uv_agent.engine.levels import choose_route, kept_level
from uv_agent.engine.reporter import Reporter
from uv_agent.engine.requester import Requester
from uv_agent.engine.user_command import run_user_command
from uv_agent.spans import SpanScope
from uv_agent.threads.records import UsedLevel
from uv_agent.threads.store import StoredThread

_Work = Callable[[ag.RunAgentInput, Reporter, list[ag.TokenUsage]], Awaitable[None]]


class AppClient(UvAgentClient):
    """Makes a run of `!command` and of /compact, so that each is shown, traced and stopped as a turn is.

    Only a call of these methods does so. Nothing in a request can, whatever its text or its props.
    """

    _work: tuple[str, _Work] | None = None
    """What to do in place of a turn, after the id of its run."""

    def run_command(self, session: Session, line: str) -> None:
        self._start(session, f"!{line}", partial(self._run_command, line))

    def compact(self, session: Session, focus: str) -> None:
        self._start(session, f"/compact {focus}".rstrip(), partial(self._compact, focus))

    def _start(self, session: Session, shown: str, work: _Work) -> None:
        session.send(shown)
        assert session.last_run is not None
        self._work = (session.last_run.id, work)

    async def _answer(
        self, input: ag.RunAgentInput, report: Reporter, usage: list[ag.TokenUsage]
    ) -> ag.Interrupt | None:
        if self._work is None or self._work[0] != input.run_id:
            return await super()._answer(input, report, usage)
        _, work = self._work
        await work(input, report, usage)
        return None

    def _level_to_go_on_with(self, input: ag.RunAgentInput, thread: StoredThread) -> UsedLevel | None:
        """Return the level of the thread's last turn. One that the user chose in the app is not for one run alone."""
        return kept_level(thread.records)

    async def _run_command(self, line: str, input: ag.RunAgentInput, report: Reporter, _: list[ag.TokenUsage]) -> None:
        with self._open_thread(input, []) as thread:
            await run_user_command(self._engine, thread, report, line)

    async def _compact(self, focus: str, input: ag.RunAgentInput, report: Reporter, usage: list[ag.TokenUsage]) -> None:
        engine = self._engine
        with self._open_thread(input, []) as thread, TurnCost(None, self._on_charge).counting():
            route = choose_route(engine.config, self._chosen_level(input), kept_level(thread.records)).route
            spans = SpanScope.of_this_run(lambda: engine.config.secrets())
            requester = Requester(engine, thread, route, report, engine.workspace, usage, spans, _nothing)
            await requester.compact_now(engine.scrub(focus))


async def _nothing() -> None:
    """Leave the workspace's context to the next turn, which tells the model whatever a summary has replaced."""
