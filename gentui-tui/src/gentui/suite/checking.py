"""Applies the exact checks to what happened in a turn."""

from __future__ import annotations

import inspect

from gentui.suite.checks import max_seconds
from gentui.suite.checks.asked import describe_questions
from gentui.suite.checks.errors import CheckError
from gentui.suite.checks.registry import CHECKS, EXACT_CHECKS
from gentui.suite.checks.tool_errors import unexpected_failures
from gentui.suite.load_actions import CHECKS_WITHOUT_A_RUN
from gentui.suite.model import Expectation
from gentui.suite.outcome import Outcome
from gentui.suite.results.format import CheckData, CheckStatus
from gentui.suite.surfaces.faults import OWN_COMPONENT, UNCHECKED
from gentui_core.text import count, duration


async def check_turn(number: int, outcome: Outcome, *, is_last: bool, checks_surfaces: bool) -> list[CheckData]:
    """Return the results of a turn's exact checks.

    A turn that did not get to its end has that one failure, since the others would only follow from it.
    With `checks_surfaces`, an invalid surface is a failure too.
    """
    turn = outcome.turn
    if unfinished := _why_unfinished(outcome, is_last):
        skipped = [result_of(each, number, "skipped") for each in turn.expect if each.key in EXACT_CHECKS]
        return [run_result(number, turn.line, *unfinished), *skipped]
    results = [await _check(each, number, outcome) for each in turn.expect if each.key in EXACT_CHECKS]
    broken = [fault.message for fault in outcome.surface_faults if fault.severity == "break"]
    if checks_surfaces and broken and not outcome.run.error:
        results.insert(0, run_result(number, turn.line, "every surface is valid", "\n".join(broken)))
    if len(outcome.questions) < len(turn.answers):
        expected = count(len(turn.answers), "question")
        results.append(run_result(number, turn.line, expected, describe_questions(outcome.questions)))
    return results


def tool_warnings(outcome: Outcome) -> list[str]:
    """Describe each failed tool that the turn says nothing about."""
    if outcome.turn.expected("tool_errors") is not None or outcome.run.error:
        return []
    return unexpected_failures(outcome)


def surface_warnings(outcome: Outcome, *, checks_surfaces: bool) -> list[str]:
    """Describe what is wrong with the turn's surfaces, and does not fail it."""
    warnings = []
    for fault in outcome.surface_faults:
        has_failed = fault.severity == "break" and checks_surfaces and not outcome.run.error
        if fault.rule == UNCHECKED:
            warnings.append(f"{fault.message} See docs/guides/install.md.")
        elif not has_failed and fault.rule != OWN_COMPONENT:
            warnings.append(fault.message)
    return warnings


def result_of(expectation: Expectation, turn: int, status: CheckStatus, happened: str = "") -> CheckData:
    expected = CHECKS[expectation.key].describe(expectation.value)
    return CheckData(
        turn=turn, line=expectation.line, kind=expectation.key, status=status, expected=expected, happened=happened
    )


def run_result(turn: int, line: int, expected: str, happened: str, status: CheckStatus = "failed") -> CheckData:
    """Return the result for something that every turn must do, and that this one did not."""
    return CheckData(turn=turn, line=line, kind="run", status=status, expected=expected, happened=happened)


async def _check(expectation: Expectation, number: int, outcome: Outcome) -> CheckData:
    try:
        happened = EXACT_CHECKS[expectation.key].mismatch(expectation.value, outcome)
        if inspect.isawaitable(happened):
            happened = await happened
    except CheckError as error:
        return result_of(expectation, number, "error", str(error))
    if happened is None:
        return result_of(expectation, number, "passed")
    return result_of(expectation, number, "failed", happened)


def _why_unfinished(outcome: Outcome, is_last: bool) -> tuple[str, str] | None:
    """Return what was expected and what happened, if the turn did not get to its end."""
    turn = outcome.turn
    run = outcome.run
    if outcome.sent_nothing:
        # A test or a suite gives `tool_errors` to all of its turns.
        needs_a_run = any(each.key not in (*CHECKS_WITHOUT_A_RUN, "tool_errors") for each in turn.expect)
        if needs_a_run or turn.answers:
            return "the press reaches the agent", "it is a tab, a modal's trigger or a link, which sends nothing"
        return None
    if run.status == "stopped":
        return max_seconds.describe(outcome.limit), "it was still going, and was stopped"
    if outcome.ended_late and turn.expected("max_seconds") is None:
        return max_seconds.describe(outcome.limit), f"it took {duration(outcome.seconds)}"
    if run.status == "cancelled" and not any(question.denied for question in outcome.questions):
        return "the run succeeds", "the backend cancelled it"
    if run.error and turn.expected("error") is None:
        return "the run succeeds", str(run.error)
    if outcome.refusal:
        return "the answer can be sent", outcome.refusal
    may_end_with_a_question = is_last and turn.expected("asked")
    if run.status == "interrupt" and not may_end_with_a_question:
        unanswered = [question for question in outcome.questions if question.open and question.answer is None]
        happened = f"{describe_questions(unanswered)}\nIt was left unanswered. To answer it, add answer: to the turn."
        return "an answer in the test for every question", happened
    return None
