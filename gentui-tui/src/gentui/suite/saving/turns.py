"""Finds the turns of a conversation that a test can repeat, and the answers that the user gave in them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gentui.suite.load_answers import is_answer_form
from gentui.suite.outcome import tool_calls
from gentui.suite.saving.notes import Notes
from gentui.suite.tool_results import call_status, failed_tool_spans, failures_without_a_call
from gentui_core import Answer, GentuiError, Item, Message, Notice, Question, Session, ToolCall
from gentui_core.conversation.items import NOT_IN_SNAPSHOT
from gentui_core.spans.span import Span


@dataclass(frozen=True)
class Turn:
    """One of the user's messages, and all that it led to."""

    message: Message
    items: list[Item]
    spans: list[Span]

    def status_of(self, call: ToolCall) -> str:
        """Return a call's status as a test will see it. Its span may be all that shows a failure."""
        return call_status(call, failed_tool_spans(self.spans))

    @property
    def has_a_failure_with_no_call(self) -> bool:
        """Whether a sub-agent failed, or a tool that a test cannot name."""
        calls = tool_calls(self.items)
        if failed := [call for call in calls if self.status_of(call) == "failed"]:
            # What failed inside a call is covered by that call.
            return any(not call.name for call in failed)
        return bool(failures_without_a_call(self.items, failed_tool_spans(self.spans)))

    @property
    def questions(self) -> list[Question]:
        questions = []
        for item in self.items:
            if isinstance(item, Question):
                questions.append(item)
            elif isinstance(item, ToolCall) and item.question is not None:
                questions.append(item.question)
        return questions

    @property
    def answers(self) -> list[Answer]:
        return [question.answer for question in self.questions if question.answer and not question.open]

    @property
    def error(self) -> GentuiError | None:
        last = self._last_outcome()
        return last.error if isinstance(last, Notice) else None

    @property
    def was_stopped(self) -> bool:
        last = self._last_outcome()
        return isinstance(last, Notice) and last.kind in ("stopped", "cancelled")

    def _last_outcome(self) -> Item:
        """Return the last item, but not a plain notice, such as that of a branch which starts after the turn."""
        return next(item for item in reversed(self.items) if not (isinstance(item, Notice) and item.kind == "other"))


def repeatable_turns(session: Session, notes: Notes) -> list[Turn]:
    """Return all turns but those that were retried or stopped, or that follow a question which was left open."""
    by_turn: dict[int, list[Item]] = {}
    for item in session.conversation.items:
        by_turn.setdefault(item.turn, []).append(item)
    spans = {turn.number: list(turn.spans.values()) for turn in session.spans.turns}
    turns = []
    question_left_open = False
    for number, turn_items in by_turn.items():
        message = _sent_message(turn_items)
        if message is None:
            continue
        turn = Turn(message, turn_items, spans.get(number, []))
        if question_left_open:
            notes.left_out(f'"{message.text}"', "sent after a question that had no answer")
        elif turn.was_stopped:
            notes.left_out(f'"{message.text}"', "a turn that was stopped")
        else:
            question_left_open = len(turn.answers) < len(turn.questions)
            turns.append(turn)
    return turns


def spelled(answer: Answer, value: Any) -> Any:
    """Return an answer as a suite spells it, with `value` in the place of its own."""
    if answer.decision == "custom":
        return value if _reads_as_a_payload(value) else {"payload": value}
    if value or answer.decision == "edit":
        return {answer.decision: value}
    return answer.decision


def _sent_message(items: list[Item]) -> Message | None:
    """Return the message with which the user began the turn, unless it was taken back, as a retry does."""
    for item in items:
        if isinstance(item, Message) and item.local and item.role == "user":
            # A backend that leaves it out of its history has still received it.
            was_received = item.dropped in ("", NOT_IN_SNAPSHOT)
            return item if was_received else None
    return None


def _reads_as_a_payload(value: Any) -> bool:
    """Say whether `value` can stand as an answer by itself, with no risk of being read as a decision."""
    if not isinstance(value, dict):
        return False
    keys = list(value)
    return len(keys) != 1 or not is_answer_form(keys[0])
