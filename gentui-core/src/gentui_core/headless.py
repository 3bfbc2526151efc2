"""A Session with no screen: the answer on one stream, progress on another, and an exit code."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TextIO

from gentui_core.approvals.answer import Answer
from gentui_core.command import FAILED, SUCCESS, UNANSWERED
from gentui_core.contract import as_text
from gentui_core.conversation.items import Item, Message, Notice, Question, Step, Subagent, TextBuffer, ToolCall
from gentui_core.conversation.run import Observer, Run
from gentui_core.errors import UsageError
from gentui_core.protocol.rules import ProtocolWarning
from gentui_core.redact import scrub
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


@dataclass
class _Written:
    """What has been printed of a message."""

    body: object
    shown_from: int
    parts: list[str] = field(default_factory=list)
    length: int = 0


class Progress(Observer):
    """Streams the main agent's words to `answer`, if given, and writes a line to `log` for everything else."""

    def __init__(self, answer: TextIO | None, log: TextIO, secrets: Iterable[str] = ()) -> None:
        self._answer = answer
        self._log = log
        self._speaking: Message | None = None
        self._secrets = tuple(secrets)
        self._written: dict[Message, _Written] = {}
        self._last_word: Message | None = None
        """The main agent's newest message of this turn or, while it has none, a sub-agent's."""
        self._line_open = False
        self._reader_left = False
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
        elif isinstance(item, Notice) and not self._reader_left and self._is_new(item, None):
            self._line(item, f"error: {item.error}" if item.error else item.text)

    def warning(self, warning: ProtocolWarning) -> None:
        if self._is_new(warning.message, None):
            self._line(None, f"warning: {warning}")

    def end_line(self) -> None:
        if self._line_open and self._answer:
            self._write(self._answer, "\n")
        self._line_open = False

    def end_turn(self) -> None:
        """If only sub-agents have spoken, the last of them has given the answer."""
        if self._last_word is not None:
            self._speak(self._last_word)
        self._last_word = None

    def _message(self, message: Message) -> None:
        if not message.shown or message.local or message.dropped:
            return
        if message.role == "assistant" and (message.owner is None or self._last_word is None or self._last_word.owner):
            self._last_word = message
        if message.role == "assistant" and message.owner is None:
            self._speak(message)
        elif not message.streaming and self._is_new(message, None):
            text = message.text or f"{message.fields.get('activityType')} {as_text(message.body)}"
            self._line(message, f"{message.role}: {self._excerpt(text)}")

    def _speak(self, message: Message) -> None:
        if self._answer is None or not isinstance(message.body, TextBuffer):
            return
        written = self._written_of(message)
        text = message.body.since(message.shown_from + written.length)
        if message.streaming and (text.endswith("\r") or "\ud800" <= text[-1:] <= "\udbff"):
            # The next delta may hold the other half of this line break or character.
            text = text[:-1]
        if text:
            if message is not self._speaking:
                self.end_line()
            written.parts.append(text)
            written.length += len(text)
            self._write(self._answer, visible(text))
            self._speaking, self._line_open = message, not text.endswith("\n")
        if not message.streaming and message is self._speaking:
            self.end_line()

    def _written_of(self, message: Message) -> _Written:
        """What is printed cannot be taken back, so a message that a snapshot has rewritten begins again."""
        written = self._written.get(message)
        if written is not None and written.body is not message.body:
            before, now = "".join(written.parts), message.text
            if now.startswith(before) or now.strip() == before.strip():
                written.length = len(before if now.startswith(before) else now)
                written.body, written.shown_from = message.body, message.shown_from
            else:
                self.end_line()
                self._line(None, "The backend rewrote its reply.")
                written = None
        if written is None or written.shown_from != message.shown_from:
            written = self._written[message] = _Written(message.body, message.shown_from)
        return written

    def _write(self, answer: TextIO, text: str) -> None:
        try:
            answer.write(text)
            answer.flush()
        except OSError:
            # The reader has left, or the disk is full. That ends the run, and the command says why if it should.
            self._reader_left = True
            raise

    def _excerpt(self, text: str) -> str:
        """Scrubbed before it is cut, since part of a secret would not be found."""
        return one_line(scrub(text, self._secrets), 200)

    def _call(self, call: ToolCall) -> None:
        if call.status == "streaming" or call.hidden:
            return
        name = one_line(call.name or "tool")
        if self._is_new((call, "announced"), None):
            self._line(call, f"tool {name} {self._excerpt(call.arguments)}")
        if call.status not in ("running", "waiting") and self._is_new(call, (call.status, call.result_text)):
            result = self._excerpt(call.result_text or "")
            self._line(call, f"tool {name}: {call.status}{f': {result}' if result else ''}")
        if call.question is not None:
            self._question(call.question)

    def _question(self, question: Question) -> None:
        if question.open and self._is_new((question, "asked"), None):
            parts = (question.message, question.call.arguments if question.call else "", as_text(question.details))
            self._line(question.call, f"question: {visible(' '.join(filter(None, parts)), strict=True)}")
        if question.answer is not None and self._is_new(question, question.answer):
            self._line(question.call, f"answer: {question.answer.decision}")

    def _is_new(self, key: object, value: object) -> bool:
        new = key not in self._reported or self._reported[key] != value
        self._reported[key] = value
        return new

    def _line(self, item: Item | None, text: str) -> None:
        if self._log.isatty():
            self.end_line()
        print("  " * (item.depth if item else 0) + visible(scrub(text, self._secrets)), file=self._log, flush=True)
