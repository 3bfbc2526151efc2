"""Which results the page shows: those of one run, of two targets, or of a baseline and this run."""

from __future__ import annotations

from typing import NamedTuple

from gentui.suite.results.format import ResultsData, SideData


class Side(NamedTuple):
    name: str
    """What heads its column."""
    label: str
    """Its target, or the baseline's file."""
    results: SideData | None
    """None for a baseline of which only the comparison's counts are at hand."""


def sides_of(results: ResultsData, baseline: ResultsData | None) -> list[Side]:
    """Return one side, or the two that were compared, with the one that is being judged last."""
    comparison = results.get("comparison")
    if comparison is None:
        return [Side("Result", results["label"], results)]
    if "vs" in results:
        return [Side("A", comparison["before"], results), Side("B", comparison["after"], results["vs"])]
    return [Side("Before", comparison["before"], baseline), Side("Now", comparison["after"], results)]
