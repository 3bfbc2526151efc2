"""Turns a conversation into the turns of a test, with expectations that should hold in the next run too."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gentui.suite.load import is_answer_form
from gentui.suite.outcome import replies, tool_calls
from gentui_core import Answer, Item, Message, Notice, Question, ToolCall
from gentui_core.conversation.items import NOT_IN_SNAPSHOT
from gentui_core.redact import is_secret, redact, scrub, secret_values

_LONGEST_VALUE = 200
_FIRST_EIGHT_WORDS = re.compile(r"\S+( \S+){0,7}")
# An id, a time or a date would be another in the next run.
_ID_OR_TIME = re.compile(r"(?=[a-f]*\d)[0-9a-f]{8}|\d\d:\d\d|\d{4}-\d\d-\d\d")
_ID_KEY = re.compile(r"(^|_)id$|Id$")


class CapturedTurns(NamedTuple):
    turns: list[dict[str, Any]]
    """The turns that a test can repeat, as the data that a suite holds."""
    left_out: int
    """How many others there were."""


def capture_turns(
    items: Iterable[Item], secrets: list[str], opening_of: Callable[[Message], dict[str, Any]]
) -> CapturedTurns:
    """Return the turns of a conversation as a test's, with `secrets` taken out.

    `opening_of` returns the keys that say what a message sends.
    A test cannot repeat a turn that was stopped, nor any turn after a question that was left open.
    """
    by_turn: dict[int, list[Item]] = {}
    for item in items:
        by_turn.setdefault(item.turn, []).append(item)
    turns = []
    left_out = 0
    question_left_open = False
    for turn_items in by_turn.values():
        message = _sent_message(turn_items)
        if message is None:
            continue
        if question_left_open or _was_stopped(turn_items):
            left_out += 1
            continue
        questions = _questions(turn_items)
        question_left_open = len(_given_answers(questions)) < len(questions)
        turn = _capture_turn(opening_of(message), turn_items, questions, secrets)
        turns.append(_scrubbed(turn, secrets))
    return CapturedTurns(turns, left_out)


def _sent_message(items: list[Item]) -> Message | None:
    """Return the message with which the user began the turn, unless it was taken back, as a retry does."""
    for item in items:
        if isinstance(item, Message) and item.local and item.role == "user":
            # A backend that leaves it out of its history has still received it.
            was_received = item.dropped in ("", NOT_IN_SNAPSHOT)
            return item if was_received else None
    return None


def _was_stopped(items: list[Item]) -> bool:
    last = _last_outcome(items)
    return isinstance(last, Notice) and last.kind in ("stopped", "cancelled")


def _last_outcome(items: list[Item]) -> Item:
    """Return the turn's last item, but not a plain notice, such as that of a branch which starts after it."""
    return next(item for item in reversed(items) if not (isinstance(item, Notice) and item.kind == "other"))


def _questions(items: list[Item]) -> list[Question]:
    questions = []
    for item in items:
        if isinstance(item, Question):
            questions.append(item)
        elif isinstance(item, ToolCall) and item.question is not None:
            questions.append(item.question)
    return questions


def _given_answers(questions: list[Question]) -> list[Answer]:
    return [question.answer for question in questions if question.answer and not question.open]


def _capture_turn(
    opening: dict[str, Any], items: list[Item], questions: list[Question], secrets: list[str]
) -> dict[str, Any]:
    turn = dict(opening)
    answers = [_answer_data(answer) for answer in _given_answers(questions)]
    if answers and len(questions) == 1:
        turn["answer"] = answers[0]
    elif answers:
        turn["answers"] = answers
    if expect := _expectations(items, bool(questions), secrets):
        turn["expect"] = expect
    return turn


def _answer_data(answer: Answer) -> Any:
    """Return an answer as a suite spells it."""
    value = redact(answer.value)
    if answer.decision == "custom":
        return value if _reads_as_a_payload(value) else {"payload": value}
    if value or answer.decision == "edit":
        return {answer.decision: value}
    return answer.decision


def _reads_as_a_payload(value: Any) -> bool:
    """Say whether `value` can stand as an answer by itself, with no risk of being read as a decision."""
    if not isinstance(value, dict):
        return False
    keys = list(value)
    return len(keys) != 1 or not is_answer_form(keys[0])


def _expectations(items: list[Item], asked: bool, secrets: list[str]) -> dict[str, Any]:
    expect: dict[str, Any] = {}
    calls = tool_calls(items)
    named_calls = [call for call in calls if call.name]
    # A result with no call before it has no name to expect, but does show that a tool ran.
    if named_calls or not calls:
        expect["tools"] = [_expected_call(call, secrets) for call in named_calls]
    if opening := _opening_words(items, secrets):
        expect["contains"] = opening
    if asked:
        expect["asked"] = True
    last = _last_outcome(items)
    if isinstance(last, Notice) and last.error:
        expect["error"] = last.error.title
    return expect


def _expected_call(call: ToolCall, secrets: list[str]) -> Any:
    """Return the call's name, together with those of its arguments that a test can expect, if there are any."""
    all_args = call.args or {}
    args = {key: value for key, value in all_args.items() if _can_expect_argument(key, value, secrets)}
    return {"name": call.name, "args": args} if args else call.name


def _can_expect_argument(key: str, value: Any, secrets: list[str]) -> bool:
    if not key.strip() or is_secret(key) or _ID_KEY.search(key):
        return False
    if not isinstance(value, str | int):
        return False
    text = str(value)
    return len(text) <= _LONGEST_VALUE and _can_expect(text, secrets)


def _opening_words(items: list[Item], secrets: list[str]) -> str | None:
    """Return the first words of the turn's last reply, if a test can expect them."""
    texts = replies(items)
    if not texts:
        return None
    reply = texts[-1]
    opening = _FIRST_EIGHT_WORDS.match(reply)
    if opening is None or not _can_expect(opening[0], secrets):
        return None
    # The whole reply is searched, since the first words may end in the middle of a secret.
    all_secrets = list(secrets)
    for call in tool_calls(items):
        all_secrets += secret_values(call.args)
    if _holds_secret(reply, all_secrets):
        return None
    return opening[0][:_LONGEST_VALUE]


def _can_expect(text: str, secrets: list[str]) -> bool:
    """Say whether `text` is likely to be the same in the next run, and may be written down."""
    return not _ID_OR_TIME.search(text) and not _holds_secret(text, secrets)


def _holds_secret(text: str, secrets: list[str]) -> bool:
    return scrub(text, secrets) != text


def _scrubbed(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_scrubbed(item, secrets) for item in value]
    if isinstance(value, str):
        return scrub(value, secrets)
    return value
