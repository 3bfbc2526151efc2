"""Says briefly what went wrong in a test. The same failure in several attempts is told once, with its count."""

from __future__ import annotations

import shlex
from collections import Counter
from typing import NamedTuple

from gentui.reading.terminal import without_styles
from gentui.suite.results.format import AttemptData, CheckData
from gentui.suite.results.result import Result
from gentui_core.text import count, one_line, visible

_LONGEST_TEXT = 400
_MOST_LINES = 4
_LONGEST_NOTE = 200
_MOST_WARNINGS = 3


class Problem(NamedTuple):
    """A check that did not pass, as the first attempt saw it, and every attempt in which it did not."""

    check: CheckData
    attempts: list[AttemptData]


def problems_of(result: Result) -> list[Problem]:
    found: dict[tuple[int, int, str, str], Problem] = {}
    for attempt in result.attempts:
        for check in attempt["checks"]:
            if check["status"] not in ("failed", "error"):
                continue
            # A judge that gives no answer leaves every criterion with the same error.
            subject = check["kind"] if check["status"] == "error" else check["expected"]
            key = (check["turn"], check["line"], check["status"], subject)
            attempts = found.setdefault(key, Problem(check, [])).attempts
            if not attempts or attempts[-1] is not attempt:
                attempts.append(attempt)
    return sorted(found.values(), key=lambda problem: problem.check["turn"])


def failure_text(result: Result) -> str:
    """Return what went wrong in each turn, and how to replay it. It is safe to print, and empty if all went well."""
    by_turn: dict[int, list[Problem]] = {}
    for problem in problems_of(result):
        by_turn.setdefault(problem.check["turn"], []).append(problem)
    lines = []
    for turn, problems in by_turn.items():
        lines.append(_turn_heading(result, turn, problems))
        for problem in problems:
            lines += _problem_lines(result, problem)
        if recording := problems[0].attempts[0]["recording"]:
            lines.append(f"replay: gentui --replay {shlex.quote(recording)}")
    return visible("\n".join(lines))


def pass_rate_text(result: Result) -> str:
    passes = result.count("passed")
    text = f"{passes}/{len(result.attempts)} passed, {100 * passes // len(result.attempts)}%"
    if errors := result.count("error"):
        text += f", {count(errors, 'error')}"
    return text


def warning_lines(result: Result) -> list[str]:
    warnings = Counter(text for attempt in result.attempts for text in dict.fromkeys(attempt["warnings"]))
    lines = []
    for text, times in warnings.most_common(_MOST_WARNINGS):
        lines.append(f"warning: {one_line(text, _LONGEST_NOTE)}{_in_attempts(times, result)}")
    if len(warnings) > _MOST_WARNINGS:
        lines.append(f"and {count(len(warnings) - _MOST_WARNINGS, 'more warning')}")
    return lines


def printed_lines(result: Result, most: int | None = None) -> list[str]:
    """Return the end of what the agent printed, in the first attempt that went wrong or else the first that printed."""
    printing = [attempt for attempt in result.attempts if attempt["printed"]]
    if not printing:
        return []
    printed = min(printing, key=lambda attempt: attempt["status"] == "passed")["printed"]
    if most is None:
        return [without_styles(line) for line in printed]
    lines = [_cut(without_styles(line), _LONGEST_NOTE) for line in printed[-most:]]
    if len(printed) > most:
        lines.insert(0, f"… {count(len(printed) - most, 'earlier line')}, which --json and --html keep")
    return lines


def _turn_heading(result: Result, turn: int, problems: list[Problem]) -> str:
    case = result.plan.case
    if case.user is not None:
        heading = f"user: {one_line(result.scrub(case.user.goal))}"
    else:
        heading = f"turn {turn} of {len(case.turns)}: {one_line(result.scrub(case.turns[turn - 1].wording))}"
    numbers = {attempt["number"] for problem in problems for attempt in problem.attempts}
    if len(result.attempts) > 1 and len(numbers) == 1:
        return f"attempt {numbers.pop()}, {heading}"
    return heading


def _problem_lines(result: Result, problem: Problem) -> list[str]:
    check = problem.check
    label = "happened"
    if check["status"] == "error":
        label = "error"
    elif check["kind"] == "judge":
        label = "judge"
    return [
        f"{result.plan.case.path}:{check['line']}{_in_attempts(len(problem.attempts), result)}",
        _labelled("expected", check["expected"]),
        _labelled(label, check["happened"]),
    ]


def _in_attempts(times: int, result: Result) -> str:
    return f" ({times} of {len(result.attempts)} attempts)" if len(result.attempts) > 1 else ""


def _labelled(label: str, text: str) -> str:
    """Return the start of `text` after a label, with its later lines aligned under the first."""
    lines = [line for line in _cut(text, _LONGEST_TEXT).split("\n") if line.strip()]
    if len(lines) > _MOST_LINES:
        lines = [*lines[: _MOST_LINES - 1], f"{lines[_MOST_LINES - 1]} …"]
    prefix = f"{label:>10}: "
    indent = " " * len(prefix)
    return prefix + f"\n{indent}".join(lines)


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"
