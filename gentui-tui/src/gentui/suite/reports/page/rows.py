"""The table: a row for each test, with how it ended on each side, and the worst first."""

from __future__ import annotations

from collections import Counter
from typing import Any

from gentui.export.page.figures import cost_text, time_text, value_text
from gentui.suite.reports.page.attempts import describe_attempt
from gentui.suite.reports.page.sides import Side
from gentui.suite.results.format import ChangeData, CheckData, ComparisonData, CountsData, TestData
from gentui_core.text import one_line

_LONGEST_LINE = 300
# A row has its change and its last side's status. It is placed by whichever of them comes first here.
_ORDER = ("broke", "failed", "error", "unfinished", "fixed", "noise", "unknown", "warning", "added", "removed")


def describe_rows(sides: list[Side], comparison: ComparisonData | None) -> list[dict[str, Any]]:
    tests = [side.results["tests"] if side.results else [] for side in sides]
    if comparison is None:
        rows = [_row(test["id"], test["name"], None, [_outcome(test)]) for test in tests[0]]
    else:
        before, after = ({test["id"]: test for test in of_side} for of_side in tests)
        rows = [_compared_row(change, before, after) for change in comparison["changes"]]
    return sorted(rows, key=_rank)


def _compared_row(change: ChangeData, before: dict[str, TestData], after: dict[str, TestData]) -> dict[str, Any]:
    counts = change["after"] or change["before"]
    id = counts["id"] if counts else change["name"]
    outcomes = [_compared_outcome(change["before"], before), _compared_outcome(change["after"], after)]
    return _row(id, change["name"], change["change"], outcomes)


def _row(id: str, name: str, change: str | None, outcomes: list[dict[str, Any] | None]) -> dict[str, Any]:
    """`outcomes` has one for each side, which is None if the test is not on that side."""
    last = outcomes[-1]
    statuses = []
    if last is not None:
        statuses.append(last["status"])
        if last["warning"] is not None:
            statuses.append("warning")
    return {"id": id, "name": name, "change": change, "statuses": statuses, "outcomes": outcomes}


def _rank(row: dict[str, Any]) -> int:
    marks = [row["change"], *row["statuses"]]
    return min((_ORDER.index(mark) for mark in marks if mark in _ORDER), default=len(_ORDER))


def _compared_outcome(counts: CountsData | None, tests: dict[str, TestData]) -> dict[str, Any] | None:
    if counts is None:
        return None
    if counts["id"] in tests:
        return _outcome(tests[counts["id"]])
    attempts = counts["passed"] + counts["failed"] + counts["errors"]
    return {
        "status": counts["status"],
        "counts": _counts_text(counts["passed"], attempts),
        "warning": None,
        "cells": [],
        "attempts": [],
    }


def _outcome(test: TestData) -> dict[str, Any]:
    attempts = test["attempts"]
    passed = sum(attempt["status"] == "passed" for attempt in attempts)
    warnings = [warning for attempt in attempts for warning in attempt["warnings"]]
    cells = test["row"]["cells"] if test["row"] else {}
    return {
        "status": test["status"],
        "counts": _counts_text(passed, len(attempts)),
        "reason": _main_reason(test),
        "warning": one_line(warnings[0], _LONGEST_LINE) if warnings else None,
        "time": time_text(_mean([attempt["seconds"] for attempt in attempts])),
        "cost": cost_text(_mean([attempt["usage"]["cost"] for attempt in attempts])),
        "file": test["file"],
        "line": test["line"],
        "target": test["target"],
        "cells": [{"label": column, "text": value_text(cell)} for column, cell in cells.items()],
        "attempts": [describe_attempt(attempt) for attempt in attempts],
    }


def _counts_text(passed: int, attempts: int) -> str:
    return f"{passed}/{attempts}" if attempts > 1 else ""


def _main_reason(test: TestData) -> str:
    """Return the most frequent reason for which an attempt did not pass."""
    reasons = Counter(
        _reason(check)
        for attempt in test["attempts"]
        for check in attempt["checks"]
        if check["status"] in ("failed", "error")
    )
    if not reasons:
        return ""
    [(reason, _)] = reasons.most_common(1)
    return one_line(reason, _LONGEST_LINE)


def _reason(check: CheckData) -> str:
    if check["status"] == "error":
        return f"Error: {check['happened']}"
    if check["kind"] == "judge":
        return f"Judge: {check['happened']}"
    return f"Expected: {one_line(check['expected'])} · Happened: {check['happened']}"


def _mean(values: list[float | None]) -> float | None:
    """Return the mean, or None if a value is not known."""
    known = [value for value in values if value is not None]
    if not known or len(known) < len(values):
        return None
    return sum(known) / len(known)
