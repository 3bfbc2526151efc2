"""Reports on tests for a person: each verdict as it comes, then what went wrong, and the totals."""

from __future__ import annotations

import textwrap
from collections.abc import Hashable

from gentui.suite.reports.changes import CHANGE_STYLES, change_lines
from gentui.suite.reports.console import Console, Style
from gentui.suite.reports.failures import failure_text, pass_rate_text, printed_lines, problems_of, warning_lines
from gentui.suite.results.compare import change_between
from gentui.suite.results.format import ResultsData, SideData, TestStatus, UsageData
from gentui.suite.results.result import Result
from gentui.suite.results.totals import label_of, reaches, tokens_of
from gentui.targets import is_hosted
from gentui_core.spans.prices import format_cost
from gentui_core.text import count, duration, one_line

_VERDICTS: dict[TestStatus, tuple[str, Style]] = {
    "passed": ("PASS", "good"),
    "failed": ("FAIL", "bad"),
    "error": ("ERROR", "caution"),
    "unfinished": ("STOPPED", "dim"),
}
_LONGEST_TITLE = 200
_PRINTED_UNDER_A_PASS = 3
_PRINTED_UNDER_A_FAILURE = 10
_TOLD_OF_ONE_KIND = 3
_CHANGE_WIDTH = 7
_WIDEST_CELL = len("ERROR 999ms")
_TOOL_ERRORS_HINT = (
    "A tool failed in a test that passed. To make that a failure, add tool_errors: false to the test.\n"
    "If the tool is meant to fail, list it under tools with status: failed."
)
_SHARED_PROCESS_HINT = (
    "Tests that run at once share the agent's process, so one that blocks or ends it can fail others. "
    "To find out, run again with --failed --jobs 1."
)


class TerminalReport:
    """With two sides, the verdicts are the rows of one table."""

    def __init__(self, results: list[Result], console: Console, jobs: int) -> None:
        self._jobs = jobs
        self._results = results
        self._console = console
        self._repeat = results[0].repeat
        self._side_a = {result.plan.case: result for result in results if result.plan.side != "B"}
        self._side_b = {result.plan.case: result for result in results if result.plan.side == "B"}
        self._attempts_made = 0
        self._attempts_not_passed = 0
        self._counted: dict[Result, int] = {}

    def start(self) -> None:
        line = f"Running {count(len(self._side_a), 'test')}"
        if self._repeat > 1:
            line += f", {self._repeat} times"
        self._console.print([line, *self._table_heading()])
        self._show_progress()

    def attempted(self, result: Result) -> None:
        """Count an attempt that has ended. If it was the test's last, print the verdict."""
        self._attempts_made += 1
        not_passed = len(result.attempts) - result.count("passed")
        self._attempts_not_passed += not_passed - self._counted.get(result, 0)
        self._counted[result] = not_passed
        case = result.plan.case
        if not self._side_b and result.is_finished:
            self._console.print([self._verdict_line(result), *self._notes(result)])
        elif self._side_b and self._side_a[case].is_finished and self._side_b[case].is_finished:
            self._console.print(self._table_row(self._side_a[case], self._side_b[case]))
        self._show_progress()

    def finish(self, data: ResultsData) -> None:
        self._console.end_progress()
        lines = self._failures()
        if any(_has_tool_warning(result) for result in self._results):
            lines += ["", self._console.styled(_TOOL_ERRORS_HINT, "dim")]
        if self._jobs > 1 and any(_may_have_been_disturbed(result) for result in self._results):
            lines += ["", self._console.styled(_SHARED_PROCESS_HINT, "caution")]
        if "comparison" in data:
            lines += ["", *change_lines(data["comparison"], self._console)]
        lines.append("")
        if "vs" in data:
            lines.append(f"A: {self._totals(data, data)}")
            lines.append(f"B: {self._totals(data['vs'], data)}")
        else:
            lines.append(self._totals(data, data))
        self._console.print(lines)

    def _show_progress(self) -> None:
        total = len(self._results) * self._repeat
        self._console.show_progress(self._attempts_made, total, self._attempts_not_passed)

    def _verdict_line(self, result: Result) -> str:
        facts = duration(result.seconds)
        if self._repeat > 1:
            facts = f"{pass_rate_text(result)}, {facts}"
        styled = self._console.styled
        return f"{styled(*_VERDICTS[result.status])} {_title(result)} {styled(f'({facts})', 'dim')}"

    def _notes(self, result: Result) -> list[str]:
        """Return what goes under a verdict. The output of a test that went wrong waits for its failure."""
        side = f"{result.plan.side} " if result.plan.side else ""
        lines = [self._console.styled(f"  {side}{line}", "caution") for line in warning_lines(result)]
        if not problems_of(result):
            lines += self._printed(result, _PRINTED_UNDER_A_PASS, side)
        return lines

    def _printed(self, result: Result, most: int, side: str = "") -> list[str]:
        return [self._console.styled(f"  {side}│ {line}", "dim") for line in printed_lines(result, most)]

    def _table_heading(self) -> list[str]:
        if not self._side_b:
            return []
        width = self._cell_width()
        return [
            f"A: {one_line(label_of(list(self._side_a.values())), _LONGEST_TITLE)}",
            f"B: {one_line(label_of(list(self._side_b.values())), _LONGEST_TITLE)}",
            "",
            self._console.styled(f"{'A':{width}}  {'B':{width}}  {'':{_CHANGE_WIDTH}}  Test", "bold"),
        ]

    def _table_row(self, first: Result, second: Result) -> list[str]:
        kind = change_between(first.to_data(), second.to_data())["change"]
        change = " " * _CHANGE_WIDTH
        if kind in CHANGE_STYLES:
            change = self._console.styled(f"{kind:{_CHANGE_WIDTH}}", CHANGE_STYLES[kind])
        row = f"{self._cell(first)}  {self._cell(second)}  {change}  {_title(first, with_side=False)}"
        return [row, *self._notes(first), *self._notes(second)]

    def _cell(self, result: Result) -> str:
        word, style = _VERDICTS[result.status]
        figure = duration(result.seconds) if self._repeat == 1 else f"{result.count('passed')}/{self._repeat}"
        padded = figure.rjust(self._cell_width() - len(word) - 1)
        return f"{self._console.styled(word, style)} {self._console.styled(padded, 'dim')}"

    def _cell_width(self) -> int:
        return _WIDEST_CELL if self._repeat == 1 else len(f"ERROR {self._repeat}/{self._repeat}")

    def _failures(self) -> list[str]:
        """Tell what went wrong. Of tests that failed in one way, such as a dataset's rows, only the first few."""
        kinds: dict[Hashable, list[Result]] = {}
        for result in self._results:
            if kind := _kind_of_failure(result):
                kinds.setdefault((result.plan.side, kind), []).append(result)
        lines = []
        for results in kinds.values():
            told = _examples(results)
            for result in told:
                _, style = _VERDICTS[result.status]
                lines += ["", self._console.styled(_title(result), "caution" if style == "good" else style)]
                lines.append(textwrap.indent(failure_text(result), "  "))
                lines += self._printed(result, _PRINTED_UNDER_A_FAILURE)
            if others := [result for result in results if result not in told]:
                side = f"{told[0].plan.side}: " if told[0].plan.side else ""
                names = one_line("; ".join(_name_among(result, told[0]) for result in others), _LONGEST_TITLE)
                lines += ["", f"{side}{count(len(others), 'more test')} went wrong in the same way: {names}"]
        return lines

    def _totals(self, side: SideData, data: ResultsData) -> str:
        totals = side["totals"]
        parts = [f"{totals['passed']:,} passed", f"{totals['failed']:,} failed"]
        if totals["errors"]:
            parts.append(count(totals["errors"], "error"))
        if totals["unfinished"]:
            parts.append(f"{totals['unfinished']:,} not finished")
        if warned := sum(any(attempt["warnings"] for attempt in test["attempts"]) for test in side["tests"]):
            parts.append(f"{warned:,} with a warning")
        text = ", ".join(parts)
        if "vs" not in data:
            text += f" in {duration(data['seconds'])}"
        if data["minPass"] < 100:
            # Rounding down keeps a run that missed the mark from seeming to have reached it.
            percent = 1000 * totals["passed"] // totals["tests"] / 10
            text += f": {percent:g}%, and {data['minPass']:g}% must pass"
        figures = [_usage_text(totals["usage"], ""), _usage_text(totals["judgeUsage"], "judges and simulated users: ")]
        usage = "; ".join(figure for figure in figures if figure)
        styled = self._console.styled
        text = styled(text, "good" if reaches(totals, data["minPass"]) else "bad")
        return f"{text} {styled(f'({usage})', 'dim')}" if usage else text


def _title(result: Result, *, with_side: bool = True) -> str:
    title = one_line(f"{result.scrub(result.plan.case.path.name)}: {result.name}", _LONGEST_TITLE)
    return f"{result.plan.side}: {title}" if with_side and result.plan.side else title


def _name_among(result: Result, example: Result) -> str:
    case = result.plan.case
    if case.row is not None and (case.path, case.line) == (example.plan.case.path, example.plan.case.line):
        return f"row {case.row.number}"
    return result.name


def _kind_of_failure(result: Result) -> tuple[Hashable, ...]:
    """Return what tests that went wrong in one way share: the checks' places, or an error such as a dead backend."""
    kinds: list[Hashable] = []
    for check, _ in problems_of(result):
        if check["kind"] == "run":
            kinds.append((check["expected"], check["happened"]))
        elif check["kind"] == "judge" and check["status"] == "error":
            kinds.append(result.plan.judge)
        else:
            kinds.append((result.plan.case.path, check["line"], check["kind"], check["status"]))
    return tuple(kinds)


def _examples(results: list[Result]) -> list[Result]:
    """Return the first few results that differ in what they would tell."""
    by_text: dict[Hashable, Result] = {}
    for result in results:
        text = tuple((check["expected"], check["happened"]) for check, _ in problems_of(result))
        by_text.setdefault(text, result)
        if len(by_text) == _TOLD_OF_ONE_KIND:
            break
    return list(by_text.values())


def _may_have_been_disturbed(result: Result) -> bool:
    if not is_hosted(result.plan.agent.config):
        return False
    return any(check["kind"] in ("run", "max_seconds") for check, _ in problems_of(result))


def _has_tool_warning(result: Result) -> bool:
    return any(attempt.get("toolFailed") and attempt["status"] == "passed" for attempt in result.attempts)


def _usage_text(usage: UsageData, label: str) -> str:
    tokens = tokens_of(usage)
    if tokens is None:
        return ""
    text = f"{label}{count(tokens, 'token')}"
    return text if usage["cost"] is None else f"{text}, {format_cost(usage['cost'])}"
