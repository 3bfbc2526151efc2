"""Runs tests, several at a time."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gentui.suite.attempt import AttemptOptions, make_attempt
from gentui.suite.results.result import Result


@dataclass(frozen=True)
class Runner:
    """Makes the attempts that each Result asks for, `jobs` at a time. Their targets must be connected."""

    options: AttemptOptions
    jobs: int = 1
    on_attempt: Callable[[Result], None] = lambda result: None

    async def run(self, results: list[Result]) -> None:
        """Add each attempt to its Result as it ends, so that an interrupted run still has what it finished."""
        self._load_prices(results)
        queue = _attempts_to_make(results)
        worker_count = min(self.jobs, sum(result.repeat for result in results))
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(worker_count):
                    workers.create_task(self._work(queue))
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    def _load_prices(self, results: list[Result]) -> None:
        """Load the list of prices now if it may be needed. Later, that would hold up the turns that are being timed."""
        for result in results:
            case = result.plan.case
            if self.options.keeps_details or case.expectations("max_cost") or case.expectations("python"):
                result.plan.agent.prices.load_list()
                return

    async def _work(self, queue: Iterator[tuple[Result, int]]) -> None:
        """Take attempts from the queue, which all workers share, until it is empty."""
        for result, number in queue:
            result.add(await make_attempt(result.plan, number, self.options))
            self.on_attempt(result)


def _attempts_to_make(results: list[Result]) -> Iterator[tuple[Result, int]]:
    for result in results:
        for number in range(1, result.repeat + 1):
            yield result, number
