"""Adds up the results of tests."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from gentui.suite.results.format import SideData, TestData, TotalsData, UsageData
from gentui.suite.results.result import Result

_PLACES = 10


def side_data(results: Sequence[Result]) -> SideData:
    tests = [result.to_data() for result in results]
    return SideData(label=label_of(results), totals=totals_of(tests), tests=tests)


def label_of(results: Sequence[Result]) -> str:
    return ", ".join(dict.fromkeys(result.plan.agent.name for result in results))


def totals_of(tests: Sequence[TestData]) -> TotalsData:
    statuses = Counter(test["status"] for test in tests)
    attempts = [attempt for test in tests for attempt in test["attempts"]]
    of_helpers = [judgement["usage"] for attempt in attempts for judgement in attempt["judgements"]]
    of_helpers += [user["usage"] for attempt in attempts if (user := attempt["simulatedUser"])]
    return TotalsData(
        tests=len(tests),
        passed=statuses["passed"],
        failed=statuses["failed"],
        errors=statuses["error"],
        unfinished=statuses["unfinished"],
        seconds=round(sum(attempt["seconds"] for attempt in attempts), _PLACES),
        usage=sum_usage(attempt["usage"] for attempt in attempts),
        judgeUsage=sum_usage(of_helpers),
    )


def sum_usage(usages: Iterable[UsageData]) -> UsageData:
    """Add up what was reported. If any tokens have no known price, the whole cost is unknown."""
    reported = [usage for usage in usages if tokens_of(usage) is not None]
    costs = [usage["cost"] for usage in reported if usage["cost"] is not None]
    is_cost_known = bool(reported) and len(costs) == len(reported)
    return UsageData(
        inputTokens=_sum(usage["inputTokens"] for usage in reported),
        outputTokens=_sum(usage["outputTokens"] for usage in reported),
        cachedTokens=_sum(usage["cachedTokens"] for usage in reported),
        reasoningTokens=_sum(usage["reasoningTokens"] for usage in reported),
        cost=round(sum(costs), _PLACES) if is_cost_known else None,
    )


def tokens_of(usage: UsageData) -> int | None:
    return _sum([usage["inputTokens"], usage["outputTokens"]])


def reaches(totals: TotalsData, percent: float) -> bool:
    """Say whether the run is whole, and at least this share of its tests passed."""
    return not totals["unfinished"] and 100 * totals["passed"] >= round(percent * totals["tests"], _PLACES)


def _sum(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
