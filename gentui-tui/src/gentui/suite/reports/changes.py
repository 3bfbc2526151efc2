"""Says what changed between a baseline and this run, or between two targets."""

from __future__ import annotations

from collections.abc import Callable

from gentui.suite.reports.console import Console, Style
from gentui.suite.results.format import ChangeData, ChangeKind, ComparisonData, CountsData, FigureData
from gentui_core.spans.prices import format_cost
from gentui_core.text import count, duration, one_line

CHANGE_STYLES: dict[ChangeKind, Style] = {"broke": "bad", "fixed": "good", "noise": "dim", "unknown": "caution"}

_SUMMARY_WORDS: dict[ChangeKind, str] = {
    "broke": "broke",
    "fixed": "fixed",
    "noise": "within noise",
    "unknown": "with no verdict",
    "same": "the same",
    "added": "new",
    "removed": "not in this run",
}
_LONGEST_NAME = 200


def change_lines(comparison: ComparisonData, console: Console) -> list[str]:
    """Return a line for each test whose results differ, then the counts, and the change in time, tokens and cost."""
    changes = comparison["changes"]
    heading = f"From {one_line(comparison['before'])} to {one_line(comparison['after'])}"
    lines = [console.styled(heading, "bold")]
    if not any(change["before"] and change["after"] for change in changes):
        return [*lines, console.styled("  The two runs have no test in common, so nothing was compared.", "caution")]
    for kind in ("broke", "fixed", "noise"):
        lines += [_change_line(change, console) for change in changes if change["change"] == kind]
    lines += [_failing_new_line(change, console) for change in changes if _is_new_and_failing(change)]
    counts = {kind: sum(change["change"] == kind for change in changes) for kind in _SUMMARY_WORDS}
    parts = [f"{counts[kind]:,} {word}" for kind, word in _SUMMARY_WORDS.items() if counts[kind]]
    lines.append(f"  {', '.join(parts)}")
    lines += _figure_lines("time", comparison["seconds"], duration)
    lines += _figure_lines("tokens", comparison["tokens"], lambda tokens: f"{tokens:,.0f}")
    lines += _figure_lines("cost", comparison["cost"], format_cost)
    differing = [change for change in changes if change["change"] in ("broke", "fixed")]
    if any(_attempts(change["before"]) == 1 and _attempts(change["after"]) == 1 for change in differing):
        lines.append(console.styled("  Each test ran once. To tell a change from chance, add --repeat 5.", "dim"))
    return lines


def _change_line(change: ChangeData, console: Console) -> str:
    kind = change["change"]
    line = f"  {console.styled(f'{kind:7}', CHANGE_STYLES[kind])} {one_line(change['name'], _LONGEST_NAME)}"
    before = change["before"]
    after = change["after"]
    if before and after and max(_attempts(before), _attempts(after)) > 1:
        line += console.styled(f" ({_counts_text(before)} → {_counts_text(after)})", "dim")
    return line


def _is_new_and_failing(change: ChangeData) -> bool:
    after = change["after"]
    return change["change"] == "added" and after is not None and after["passed"] < _attempts(after)


def _failing_new_line(change: ChangeData, console: Console) -> str:
    return f"  {console.styled('new    ', 'bad')} {one_line(change['name'], _LONGEST_NAME)} (does not pass)"


def _attempts(counts: CountsData | None) -> int:
    return counts["passed"] + counts["failed"] + counts["errors"] if counts else 0


def _counts_text(counts: CountsData) -> str:
    text = f"{counts['passed']}/{_attempts(counts)}"
    return f"{text} with {count(counts['errors'], 'error')}" if counts["errors"] else text


def _figure_lines(label: str, figure: FigureData, write: Callable[[float], str]) -> list[str]:
    before = figure["before"]
    after = figure["after"]
    if before is None and after is None:
        return []
    texts = ["unknown" if value is None else write(value) for value in (before, after)]
    line = f"  {label:7} {' → '.join(texts)}"
    if before and after is not None:
        line += f" ({after / before - 1:+.0%})"
    return [line]
