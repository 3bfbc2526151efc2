"""Compares what happened in a turn with what the suite expects."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from gentui.suite.model import Call, CaseTurn, Expectation, Unquoted
from gentui_core import Item, Message, Question, Run, ToolCall
from gentui_core.contract import as_text
from gentui_core.text import count, duration


@dataclass(frozen=True)
class Failure:
    line: int
    expected: str
    happened: str


@dataclass(frozen=True)
class Outcome:
    """One message and all the runs that it led to."""

    run: Run
    items: list[Item]
    questions: list[Question]
    state: Any
    seconds: float
    tokens: int | None
    limit: float
    """The seconds after which it was, or would have been, stopped."""
    refusal: str = ""
    """Why the suite's answer could not be given."""


def replies(items: Iterable[Item]) -> list[str]:
    """The main agent's words. A graph or a swarm speaks only through its sub-agents, so then theirs."""
    messages = [item for item in items if isinstance(item, Message) and item.role == "assistant"]
    return [message.text.strip() for message in [m for m in messages if m.owner is None] or messages]


def calls(items: Iterable[Item]) -> list[ToolCall]:
    return [item for item in items if isinstance(item, ToolCall)]


def check_turn(turn: CaseTurn, outcome: Outcome, last: bool) -> list[Failure]:
    """A turn that did not get to its end has that one failure, since the others would only follow from it."""
    if unfinished := _unfinished(turn, outcome, last):
        return [Failure(turn.line, *unfinished)]
    failures = [Failure(one.line, *miss) for one in turn.expect for miss in _misses(one, outcome)]
    if len(outcome.questions) < len(turn.answers):
        failures.append(Failure(turn.line, count(len(turn.answers), "question"), _asked(outcome.questions)))
    return failures


def _unfinished(turn: CaseTurn, outcome: Outcome, last: bool) -> tuple[str, str] | None:
    run = outcome.run
    if run.status == "stopped":
        return f"the turn ends within {outcome.limit:g} s", "it was still going, and was stopped"
    if run.status == "cancelled" and not any(question.denied for question in outcome.questions):
        return "the run succeeds", "the backend cancelled it"
    if run.error and turn.expected("error") is None:
        return "the run succeeds", str(run.error)
    if outcome.refusal:
        return "the answer can be given", outcome.refusal
    if run.status == "interrupt" and not (last and turn.expected("asked")):
        unanswered = [question for question in outcome.questions if question.open and question.answer is None]
        return "an answer in the test for every question", f"{_asked(unanswered)}\nIt was left unanswered."
    return None


def _misses(expectation: Expectation, outcome: Outcome) -> Iterator[tuple[str, str]]:
    """What was expected and what happened, if they differ."""
    key, value = expectation.key, expectation.value
    reply, made = "\n".join(replies(outcome.items)), calls(outcome.items)
    if key in ("contains", "not_contains") and _has(reply, value) != (key == "contains"):
        yield f"the reply {'contains' if key == 'contains' else 'does not contain'} {_show(value)}", _said(reply, value)
    elif key == "matches" and not value.search(reply):
        yield f"the reply matches {value.pattern}", _said(reply)
    elif key == "tools" and not _in_order(value, made):
        yield f"calls to {', then '.join(map(_name, value))}" if value else "no tool calls", _called(made)
    elif key == "not_tools" and (found := [call for call in made if _is_call(value, call)]):
        yield f"no call to {_name(value)}", _called(found)
    elif key == "asked" and isinstance(value, bool) and value != bool(outcome.questions):
        yield "a question" if value else "no question", _asked(outcome.questions)
    elif key == "asked" and isinstance(value, str) and not any(_has(_words(one), value) for one in outcome.questions):
        yield f"a question about {_show(value)}", _asked(outcome.questions)
    elif key == "state" and not _fits(value, outcome.state):
        state = outcome.state
        named = {name: state[name] for name in value if name in state} if isinstance(state, dict) else None
        yield f"the state has {_show(value)}", _show(named or state)
    elif key == "error" and not _has(str(outcome.run.error or ""), value):
        yield f"the run fails with {_show(value)}", str(outcome.run.error or "it did not fail")
    elif key == "max_seconds" and outcome.seconds > value:
        yield f"the turn ends within {value:g} s", f"it took {duration(outcome.seconds)}"
    elif key == "max_tokens" and (outcome.tokens is None or outcome.tokens > value):
        used = "the backend reported no usage" if outcome.tokens is None else count(outcome.tokens, "token")
        yield f"at most {count(value, 'token')}", used


def _has(text: str, part: str) -> bool:
    return _folded(part) in _folded(text)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").casefold())


def _fits(expected: Any, actual: Any) -> bool:
    """An object may have more keys than are expected. A list must have the same length."""
    if isinstance(expected, Unquoted):
        return actual == expected.text or _fits(expected.value, actual)
    if isinstance(expected, dict) and expected:
        return isinstance(actual, dict) and all(key in actual and _fits(expected[key], actual[key]) for key in expected)
    if isinstance(expected, list):
        return isinstance(actual, list) and len(actual) == len(expected) and all(map(_fits, expected, actual))
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def _is_call(expected: Call, call: ToolCall) -> bool:
    return call.name.casefold() == expected.name.casefold() and (not expected.args or _fits(expected.args, call.args))


def _in_order(expected: list[Call], made: list[ToolCall]) -> bool:
    """Other calls may come between. No expected call means that there must be none."""
    rest = iter(made)
    return all(any(_is_call(one, call) for call in rest) for one in expected) if expected else not made


def _show(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda unquoted: unquoted.value)


def _name(call: Call) -> str:
    return f"{call.name} {_show(call.args)}" if call.args else call.name


def _said(reply: str, sought: str = "") -> str:
    """A report shows only the start of a long reply, so it starts near an unwanted word."""
    at = reply.lower().find(sought.lower())
    return f"…{reply[at - 100 :]}" if at > 500 else reply or "there was no reply"


def _called(made: list[ToolCall]) -> str:
    return "\n".join(f"{call.name or '(unnamed)'} {call.arguments}" for call in made) or "no tool was called"


def _words(question: Question) -> str:
    subject = f"{question.call.name} {question.call.arguments}" if question.call else ""
    return " ".join(filter(None, (question.message, subject, as_text(question.details))))


def _asked(questions: list[Question]) -> str:
    return "\n".join(f"asked: {_words(question)}" for question in questions) or "nothing was asked"
