"""Compares two sets of results, test by test, and tells a change from chance."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from math import comb
from pathlib import PurePosixPath

from gentui.suite.results.format import (
    AttemptData,
    ChangeData,
    ChangeKind,
    ComparisonData,
    CountsData,
    FigureData,
    SideData,
    TestData,
)
from gentui.suite.results.totals import sum_usage, tokens_of

_MOST_CHANCE = Fraction(1, 20)
_PLACES = 10

_Pair = tuple[TestData, TestData]


def compare(before: SideData, after: SideData, labels: tuple[str, str]) -> ComparisonData:
    partners = _partners(before["tests"], after["tests"])
    changes = [change_between(partners.get(test["id"]), test) for test in after["tests"]]
    paired = {test["id"] for test in partners.values()}
    changes += [change_between(test, None) for test in before["tests"] if test["id"] not in paired]
    pairs = [(partners[test["id"]], test) for test in after["tests"] if test["id"] in partners]
    finished = [pair for pair in pairs if all(test["status"] != "unfinished" and test["attempts"] for test in pair)]
    with_usage = [pair for pair in finished if all(_tokens(test["attempts"]) is not None for test in pair)]
    return ComparisonData(
        before=labels[0],
        after=labels[1],
        changes=changes,
        seconds=_figure(finished, _seconds),
        tokens=_figure(with_usage, _tokens),
        cost=_figure(with_usage, _cost),
    )


def change_between(before: TestData | None, after: TestData | None) -> ChangeData:
    named = after or before
    assert named is not None
    old = _counts(before) if before else None
    new = _counts(after) if after else None
    return ChangeData(name=named["name"], change=_kind(old, new), before=old, after=new)


def _counts(test: TestData) -> CountsData:
    statuses = Counter(attempt["status"] for attempt in test["attempts"])
    return CountsData(
        id=test["id"],
        status=test["status"],
        passed=statuses["passed"],
        failed=statuses["failed"],
        errors=statuses["error"],
    )


def _kind(old: CountsData | None, new: CountsData | None) -> ChangeKind:
    if old is None:
        return "added"
    if new is None:
        return "removed"
    for counts in (old, new):
        if counts["status"] == "unfinished" or counts["passed"] + counts["failed"] == 0:
            return "unknown"
    if _pass_rate(old) == _pass_rate(new):
        return "same"
    if _pass_rate(old) > _pass_rate(new):
        return "broke" if _is_clearly_better(old, new) else "noise"
    return "fixed" if _is_clearly_better(new, old) else "noise"


def _pass_rate(counts: CountsData) -> Fraction:
    """Leave out the attempts with an error, which say nothing of the agent."""
    return Fraction(counts["passed"], counts["passed"] + counts["failed"])


def _is_clearly_better(better: CountsData, worse: CountsData) -> bool:
    """Say whether one always passed and the other never did, or else whether Fisher's exact test finds a difference."""
    if better["failed"] == 0 and worse["passed"] == 0:
        return True
    attempts = better["passed"] + better["failed"]
    passes = better["passed"] + worse["passed"]
    failures = better["failed"] + worse["failed"]
    as_good_or_better = range(better["passed"], attempts + 1)
    ways = sum(comb(passes, passed) * comb(failures, attempts - passed) for passed in as_good_or_better)
    return Fraction(ways, comb(passes + failures, attempts)) <= _MOST_CHANCE


def _partners(before: Sequence[TestData], after: Sequence[TestData]) -> dict[str, TestData]:
    """Return the earlier test for each later one's id. A run in another folder is matched by its files' names."""
    by_id = {test["id"]: test for test in before}
    partners = {test["id"]: by_id[test["id"]] for test in after if test["id"] in by_id}
    if partners:
        return partners
    old = _by_short_id(before)
    return {test["id"]: old[short_id] for short_id, test in _by_short_id(after).items() if short_id in old}


def _by_short_id(tests: Sequence[TestData]) -> dict[str, TestData]:
    """Return the tests by their ids without the folder, but for those that are then the same."""
    short_ids = [PurePosixPath(test["file"]).name + test["id"].removeprefix(test["file"]) for test in tests]
    uses = Counter(short_ids)
    return {short_id: test for short_id, test in zip(short_ids, tests, strict=True) if uses[short_id] == 1}


def _figure(pairs: list[_Pair], measure: Callable[[list[AttemptData]], float | None]) -> FigureData:
    before = _sum_of_means([old for old, _ in pairs], measure)
    return FigureData(before=before, after=_sum_of_means([new for _, new in pairs], measure))


def _sum_of_means(tests: list[TestData], measure: Callable[[list[AttemptData]], float | None]) -> float | None:
    """Use each test's mean for an attempt, so that runs with different numbers of repeats can be compared."""
    total = None
    for test in tests:
        value = measure(test["attempts"])
        if value is None:
            return None
        total = (total or 0) + value / len(test["attempts"])
    return None if total is None else round(total, _PLACES)


def _seconds(attempts: list[AttemptData]) -> float:
    return sum(attempt["seconds"] for attempt in attempts)


def _tokens(attempts: list[AttemptData]) -> int | None:
    return tokens_of(sum_usage(attempt["usage"] for attempt in attempts))


def _cost(attempts: list[AttemptData]) -> float | None:
    return sum_usage(attempt["usage"] for attempt in attempts)["cost"]
