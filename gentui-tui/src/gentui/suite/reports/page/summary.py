"""The top of the page: the outcome in a sentence, each side's totals, and what changed between two sides."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

from gentui.export.page.figures import cost_text, joined, number_text, time_text, token_kinds_text, total_tokens
from gentui.suite.reports.page.sides import Side
from gentui.suite.results.format import ComparisonData, FigureData, ResultsData, SideData, TotalsData
from gentui_core.contract import as_number
from gentui_core.text import count

_ALL = 100
_OTHER_CHANGES = {
    "fixed": "fixed",
    "noise": "within noise",
    "unknown": "with no verdict",
    "added": "new",
    "removed": "not in this run",
}


def describe_summary(results: ResultsData, sides: list[Side]) -> dict[str, Any]:
    comparison = results.get("comparison")
    return {
        "ok": results["ok"],
        "headline": _totals_headline(results["totals"]) if comparison is None else _changes_headline(comparison),
        "otherChanges": "" if comparison is None else _other_changes(comparison),
        "started": results["started"],
        "facts": _facts(results),
        "sides": [_side(side) for side in sides],
        "changes": [] if comparison is None else _changed_figures(comparison),
    }


def _totals_headline(totals: TotalsData) -> str:
    tests = count(totals["tests"], "test")
    if totals["failed"]:
        return f"{totals['failed']:,} of {tests} failed"
    if totals["passed"] == totals["tests"]:
        return f"{tests} passed"
    return f"{totals['passed']:,} of {tests} passed"


def _changes_headline(comparison: ComparisonData) -> str:
    kinds = [change["change"] for change in comparison["changes"]]
    if "broke" in kinds:
        return f"{count(kinds.count('broke'), 'test')} broke"
    if {"fixed", "noise", "same"}.isdisjoint(kinds):
        return "No test has a verdict on both sides"
    return "No test broke"


def _other_changes(comparison: ComparisonData) -> str:
    changes: Counter[str] = Counter(change["change"] for change in comparison["changes"])
    return joined(f"{changes[kind]:,} {words}" for kind, words in _OTHER_CHANGES.items() if changes[kind])


def _facts(results: ResultsData) -> str:
    facts = [f"took {time_text(results['seconds'])}"]
    if results["repeat"] > 1:
        facts.append(f"{results['repeat']:,} attempts at each test")
    if results["passRate"] < _ALL:
        facts.append(f"{results['passRate']:g}% of a test's attempts must pass")
    if results["minPass"] < _ALL:
        facts.append(f"{results['minPass']:g}% of the tests must pass")
    facts.append(f"Gentui {results['gentui']}")
    return joined(facts)


def _side(side: Side) -> dict[str, Any]:
    return {
        "name": side.name,
        "label": side.label,
        "counts": [] if side.results is None else _counts(side.results),
        "figures": [] if side.results is None else _figures(side.results["totals"]),
    }


def _counts(results: SideData) -> list[dict[str, Any]]:
    totals = results["totals"]
    warned = sum(any(attempt["warnings"] for attempt in test["attempts"]) for test in results["tests"])
    counts = [
        _count("passed", totals["passed"], "passed"),
        _count("failed", totals["failed"], "failed"),
        _count("error", totals["errors"], "error" if totals["errors"] == 1 else "errors"),
    ]
    if totals["unfinished"]:
        counts.append(_count("unfinished", totals["unfinished"], "unfinished"))
    counts.append(_count("warning", warned, "with a warning"))
    return counts


def _count(status: str, number: int, word: str) -> dict[str, Any]:
    return {"status": status, "number": number, "word": word}


def _figures(totals: TotalsData) -> list[dict[str, str]]:
    usage = totals["usage"]
    figures = [
        _figure("Agent's time", time_text(totals["seconds"])),
        _figure("Tokens", number_text(total_tokens(usage)), token_kinds_text(usage)),
        _figure("Cost", cost_text(usage["cost"])),
    ]
    judge_tokens = total_tokens(totals["judgeUsage"])
    if judge_tokens is not None:
        spent = joined([count(round(judge_tokens), "token"), cost_text(totals["judgeUsage"]["cost"])])
        figures.append(_figure("Judges and simulated users", spent, token_kinds_text(totals["judgeUsage"])))
    return figures


def _figure(label: str, value: str, hint: str = "") -> dict[str, str]:
    return {"label": label, "value": value or "unknown", "hint": hint}


def _changed_figures(comparison: ComparisonData) -> list[dict[str, str]]:
    figures = [
        _changed_figure("Time", comparison["seconds"], time_text),
        _changed_figure("Tokens", comparison["tokens"], number_text),
        _changed_figure("Cost", comparison["cost"], cost_text),
    ]
    return [figure for figure in figures if figure is not None]


def _changed_figure(label: str, figure: FigureData, write: Callable[[Any], str]) -> dict[str, str] | None:
    before = as_number(figure["before"])
    after = as_number(figure["after"])
    if before is None and after is None:
        return None
    difference = ""
    if before and after is not None:
        difference = _percent_text(after / before - 1)
    values = f"{write(before) or 'unknown'} → {write(after) or 'unknown'}"
    return {"label": label, "values": values, "difference": difference}


def _percent_text(ratio: float) -> str:
    size = f"{abs(ratio):,.0%}"
    if size == "0%":
        return "±0%"
    return f"+{size}" if ratio > 0 else f"−{size}"
