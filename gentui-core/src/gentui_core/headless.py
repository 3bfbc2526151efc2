"""A Session with no screen: the answer on one stream, progress on another, and an exit code."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TextIO

from gentui_core.approvals.question import Answer, Question
from gentui_core.command import FAILED, SUCCESS, UNANSWERED
from gentui_core.contract import as_text
from gentui_core.conversation.items import Item, Message, Notice, Step, Subagent, ToolCall
from gentui_core.conversation.run import Observer, Run
from gentui_core.errors import UsageError
from gentui_core.protocol.rules import ProtocolWarning
from gentui_core.text import one_line, visible

if TYPE_CHECKING:
    from gentui_core.conversation.session import Session

MAX_QUESTION_ROUNDS = 100

Policy = Callable[[Question], Answer | None]
"""Answers a question, or leaves it with None."""


async def take_turn(session: Session, text: str, policy: Policy = lambda question: None) -> Run:
    """Send a message, and answer its questions until the turn ends or `policy` leaves one open."""
    run = await session.send(text)
    for _ in range(MAX_QUESTION_ROUNDS):
        if run.status != "interrupt":
            break
        for question in session.questions:
            answer = policy(question)
            try:
                if answer is not None:
                    session.answer(question, answer)
            except UsageError as refusal:
                session.conversation.notice(f"{refusal.title}. {refusal.fix}", "warning")
        if not session.ready:
            break
        run = await session.resume()
    return run


def exit_code(run: Run) -> int:
    return {"success": SUCCESS, "interrupt": UNANSWERED}.get(run.status, FAILED)


class Progress(Observer):
    """Streams the main agent's words to `answer`, if given, and writes a line to `log` for everything else."""

    def __init__(self, answer: TextIO | None, log: TextIO) -> None:
        self._answer = answer
        self._log = log
        self._speaking: Message | None = None
        self._written: dict[Message, int] = {}
        self._line_open = False
        self._reported: dict[object, object] = {}

    def changed(self, item: Item | None) -> None:
        if isinstance(item, Message):
            self._message(item)
        elif isinstance(item, ToolCall):
            self._call(item)
        elif isinstance(item, Question):
            self._question(item)
        elif isinstance(item, Step | Subagent) and self._is_new(item, item.status):
            if isinstance(item, Subagent) or item.status == "running":
                self._line(
                    item, f"{'step' if isinstance(item, Step) else 'agent'} {one_line(item.name)}: {item.status}"
                )
        elif isinstance(item, Notice) and self._is_new(item, None):
            self._line(item, f"error: {item.error}" if item.error else item.text)

    def warning(self, warning: ProtocolWarning) -> None:
        if self._is_new(warning.message, None):
            self._line(None, f"warning: {warning}")

    def end_line(self) -> None:
        if self._line_open and self._answer:
            self._answer.write("\n")
            self._answer.flush()
        self._line_open = False

    def _message(self, message: Message) -> None:
        if not message.shown or message.local or message.dropped:
            return
        if message.role == "assistant" and message.owner is None:
            self._speak(message)
        elif not message.streaming and self._is_new(message, None):
            text = message.text or f"{message.fields.get('activityType')} {as_text(message.body)}"
            self._line(message, f"{message.role}: {one_line(text, 200)}")

    def _speak(self, message: Message) -> None:
        text = message.text
        # A carriage return is only known to be half of a line break when the next delta has come.
        end = len(text) - (message.streaming and text.endswith("\r"))
        start = max(self._written.get(message, 0) - message.shown_from, 0)
        if self._answer is not None and end > start:
            if message is not self._speaking:
                self.end_line()
            self._answer.write(visible(text[start:end]))
            self._answer.flush()
            self._speaking, self._line_open = message, text[end - 1] != "\n"
            self._written[message] = end + message.shown_from
        if not message.streaming and message is self._speaking:
            self.end_line()

    def _call(self, call: ToolCall) -> None:
        if call.status == "streaming" or call.hidden:
            return
        name = one_line(call.name or "tool")
        if self._is_new((call, "announced"), None):
            self._line(call, f"tool {name} {one_line(call.arguments, 200)}")
        if call.status not in ("running", "waiting") and self._is_new(call, call.status):
            result = one_line(call.result_text or "", 200)
            self._line(call, f"tool {name}: {call.status}{f': {result}' if result else ''}")
        if call.question is not None:
            self._question(call.question)

    def _question(self, question: Question) -> None:
        if question.open and self._is_new((question, "asked"), None):
            subject = question.call.arguments if question.call else as_text(question.details)
            self._line(question.call, f"question: {visible(f'{question.message} {subject}'.strip(), strict=True)}")
        if question.answer is not None and self._is_new(question, question.answer):
            self._line(question.call, f"answer: {question.answer.decision}")

    def _is_new(self, key: object, value: object) -> bool:
        new = key not in self._reported or self._reported[key] != value
        self._reported[key] = value
        return new

    def _line(self, item: Item | None, text: str) -> None:
        if self._log.isatty():
            self.end_line()
        print("  " * (item.depth if item else 0) + visible(text), file=self._log, flush=True)
