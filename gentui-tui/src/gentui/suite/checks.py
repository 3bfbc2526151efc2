"""Compares what happened in a turn with what the suite expects."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from gentui.suite.model import CaseTurn, ExpectedCall, Unquoted
from gentui.suite.outcome import Outcome, tool_calls
from gentui_core import Question, ToolCall
from gentui_core.contract import as_text
from gentui_core.text import count, duration

# A report shows only the start of a long reply. For a word further in than this, it starts shortly before the word.
_FAR_INTO_REPLY = 500
_CONTEXT_BEFORE_WORD = 100


@dataclass(frozen=True)
class Failure:
    """An expectation that was not met, with its line in the suite."""

    line: int
    expected: str
    happened: str


class _Mismatch(NamedTuple):
    expected: str
    happened: str


def check_turn(turn: CaseTurn, outcome: Outcome, last: bool) -> list[Failure]:
    """Return the failures of a turn. `last` says whether it is the last turn of its test.

    A turn that did not get to its end has that one failure, since the others would only follow from it.
    """
    if mismatch := _check_finished(turn, outcome, last):
        return [Failure(turn.line, mismatch.expected, mismatch.happened)]
    failures = []
    for expectation in turn.expect:
        check = _CHECKS[expectation.key]
        if mismatch := check(expectation.value, outcome):
            failures.append(Failure(expectation.line, mismatch.expected, mismatch.happened))
    if len(outcome.questions) < len(turn.answers):
        expected = count(len(turn.answers), "question")
        failures.append(Failure(turn.line, expected, _describe_questions(outcome.questions)))
    return failures


def _check_finished(turn: CaseTurn, outcome: Outcome, last: bool) -> _Mismatch | None:
    run = outcome.run
    if run.status == "stopped":
        return _Mismatch(f"the turn ends within {outcome.limit:g} s", "it was still going, and was stopped")
    if run.status == "cancelled" and not any(question.denied for question in outcome.questions):
        return _Mismatch("the run succeeds", "the backend cancelled it")
    if run.error and turn.expected("error") is None:
        return _Mismatch("the run succeeds", str(run.error))
    if outcome.refusal:
        return _Mismatch("the answer can be given", outcome.refusal)
    may_end_with_a_question = last and turn.expected("asked")
    if run.status == "interrupt" and not may_end_with_a_question:
        unanswered = [question for question in outcome.questions if question.open and question.answer is None]
        happened = f"{_describe_questions(unanswered)}\nIt was left unanswered."
        return _Mismatch("an answer in the test for every question", happened)
    return None


def _check_contains(text: str, outcome: Outcome) -> _Mismatch | None:
    if _contains(outcome.reply, text):
        return None
    return _Mismatch(f"the reply contains {_as_json(text)}", _describe_reply(outcome.reply, text))


def _check_not_contains(text: str, outcome: Outcome) -> _Mismatch | None:
    if not _contains(outcome.reply, text):
        return None
    return _Mismatch(f"the reply does not contain {_as_json(text)}", _describe_reply(outcome.reply, text))


def _check_matches(pattern: re.Pattern[str], outcome: Outcome) -> _Mismatch | None:
    if pattern.search(outcome.reply):
        return None
    return _Mismatch(f"the reply matches {pattern.pattern}", _describe_reply(outcome.reply))


def _check_tools(expected: list[ExpectedCall], outcome: Outcome) -> _Mismatch | None:
    """Check that these calls were made in this order. An empty list means that there must be none."""
    made = tool_calls(outcome.items)
    if not expected and made:
        return _Mismatch("no tool calls", _describe_calls(made))
    if _made_in_order(expected, made):
        return None
    names = ", then ".join(_describe_expected_call(call) for call in expected)
    return _Mismatch(f"calls to {names}", _describe_calls(made))


def _check_not_tools(forbidden: ExpectedCall, outcome: Outcome) -> _Mismatch | None:
    found = [call for call in tool_calls(outcome.items) if _is_call(forbidden, call)]
    if not found:
        return None
    return _Mismatch(f"no call to {_describe_expected_call(forbidden)}", _describe_calls(found))


def _check_asked(wanted: bool | str, outcome: Outcome) -> _Mismatch | None:
    """Check whether anything was asked or, if `wanted` is a text, that a question holds it."""
    questions = outcome.questions
    if isinstance(wanted, str):
        met = any(_contains(_question_text(question), wanted) for question in questions)
        expected = f"a question about {_as_json(wanted)}"
    elif wanted:
        met = bool(questions)
        expected = "a question"
    else:
        met = not questions
        expected = "no question"
    return None if met else _Mismatch(expected, _describe_questions(questions))


def _check_state(expected: dict[str, Any], outcome: Outcome) -> _Mismatch | None:
    state = outcome.state
    if _fits(expected, state):
        return None
    # A state can be large, so only the keys in question are shown, if it has any of them.
    if isinstance(state, dict) and any(key in state for key in expected):
        state = {key: state[key] for key in expected if key in state}
    return _Mismatch(f"the state has {_as_json(expected)}", _as_json(state))


def _check_error(text: str, outcome: Outcome) -> _Mismatch | None:
    error = outcome.run.error
    if error is not None and _contains(str(error), text):
        return None
    happened = "it did not fail" if error is None else str(error)
    return _Mismatch(f"the run fails with {_as_json(text)}", happened)


def _check_max_seconds(limit: float, outcome: Outcome) -> _Mismatch | None:
    if outcome.seconds <= limit:
        return None
    return _Mismatch(f"the turn ends within {limit:g} s", f"it took {duration(outcome.seconds)}")


def _check_max_tokens(limit: int, outcome: Outcome) -> _Mismatch | None:
    expected = f"at most {count(limit, 'token')}"
    if outcome.tokens is None:
        return _Mismatch(expected, "the backend reported no usage")
    if outcome.tokens > limit:
        return _Mismatch(expected, count(outcome.tokens, "token"))
    return None


# The check for each key under `expect`. It returns None if the expectation is met.
_CHECKS: dict[str, Callable[[Any, Outcome], _Mismatch | None]] = {
    "contains": _check_contains,
    "not_contains": _check_not_contains,
    "matches": _check_matches,
    "tools": _check_tools,
    "not_tools": _check_not_tools,
    "asked": _check_asked,
    "state": _check_state,
    "error": _check_error,
    "max_seconds": _check_max_seconds,
    "max_tokens": _check_max_tokens,
}


def _contains(text: str, part: str) -> bool:
    """Say whether `text` holds `part`, whatever their letter case, line ends and Unicode composition."""
    return _normalized(part) in _normalized(text)


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").casefold())


def _fits(expected: Any, actual: Any) -> bool:
    """Compare JSON-like data. An object may have more keys than are expected, but a list must have the same length."""
    if isinstance(expected, Unquoted):
        return actual == expected.text or _fits(expected.value, actual)
    if isinstance(expected, dict) and expected:
        if not isinstance(actual, dict):
            return False
        return all(key in actual and _fits(value, actual[key]) for key, value in expected.items())
    if isinstance(expected, list):
        if not isinstance(actual, list) or len(actual) != len(expected):
            return False
        return all(map(_fits, expected, actual))
    if isinstance(expected, bool) != isinstance(actual, bool):
        # Python takes True for 1, and JSON does not.
        return False
    return bool(expected == actual)


def _is_call(expected: ExpectedCall, call: ToolCall) -> bool:
    if call.name.casefold() != expected.name.casefold():
        return False
    return not expected.args or _fits(expected.args, call.args)


def _made_in_order(expected: list[ExpectedCall], made: list[ToolCall]) -> bool:
    """Say whether the expected calls were all made, in their order. Other calls may come between."""
    found = 0
    for call in made:
        if found < len(expected) and _is_call(expected[found], call):
            found += 1
    return found == len(expected)


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda unquoted: unquoted.value)


def _describe_reply(reply: str, word: str = "") -> str:
    """Return the reply as a report should show it, so that `word` is in view if it is there."""
    if not reply:
        return "there was no reply"
    position = reply.lower().find(word.lower())
    if position > _FAR_INTO_REPLY:
        return f"…{reply[position - _CONTEXT_BEFORE_WORD :]}"
    return reply


def _describe_expected_call(call: ExpectedCall) -> str:
    return f"{call.name} {_as_json(call.args)}" if call.args else call.name


def _describe_calls(calls: list[ToolCall]) -> str:
    if not calls:
        return "no tool was called"
    return "\n".join(f"{call.name or '(unnamed)'} {call.arguments}" for call in calls)


def _describe_questions(questions: list[Question]) -> str:
    if not questions:
        return "nothing was asked"
    return "\n".join(f"asked: {_question_text(question)}" for question in questions)


def _question_text(question: Question) -> str:
    """Return all that a question shows: its message, the call that it is about, and its details."""
    call = f"{question.call.name} {question.call.arguments}" if question.call else ""
    parts = (question.message, call, as_text(question.details))
    return " ".join(part for part in parts if part)
