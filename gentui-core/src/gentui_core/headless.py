"""A Session with no screen: the answer on one stream, progress on another, and an exit code."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TextIO

from gentui_core.a2ui import sources
from gentui_core.a2ui.surfaces import is_surface_activity
from gentui_core.approvals.answer import Answer
from gentui_core.attachments import Attachment
from gentui_core.command import FAILED, SUCCESS, UNANSWERED
from gentui_core.contract import as_text
from gentui_core.conversation.items import Item, Message, Notice, Question, Step, Subagent, TextBuffer, ToolCall
from gentui_core.conversation.run import Observer, Run
from gentui_core.errors import UsageError
from gentui_core.files.contents import contents_of, readable_text
from gentui_core.files.data_urls import Base64Filter
from gentui_core.protocol.rules import ProtocolWarning
from gentui_core.redact import scrub
from gentui_core.text import ends_in_half_character, one_line, visible

if TYPE_CHECKING:
    from gentui_core.conversation.session import Session

MAX_QUESTION_ROUNDS = 100
_EXCERPT_CHARACTERS = 200

Policy = Callable[[Question], Answer | None]
"""Answers a question, or leaves it with None."""


async def take_turn(
    session: Session, text: str, policy: Policy = lambda question: None, attachments: Sequence[Attachment] = ()
) -> Run:
    """Send a message, and answer its questions until the turn ends or `policy` leaves one open."""
    return await answer_questions(session, await session.send(text, attachments=attachments), policy)


async def answer_questions(session: Session, run: Run, policy: Policy) -> Run:
    """Answer the questions that `run` has left, and those that follow. Returns the turn's last run."""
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
    if run.status == "success":
        return SUCCESS
    if run.status == "interrupt":
        return UNANSWERED
    return FAILED


@dataclass
class _Printed:
    """What has been printed of a message."""

    body: object
    shown_from: int
    parts: list[str] = field(default_factory=list)
    length: int = 0
    base64_filter: Base64Filter = field(default_factory=Base64Filter)

    def add(self, text: str) -> None:
        self.parts.append(text)
        self.length += len(text)

    def follow_rewrite(self, message: Message) -> bool:
        """Carry on in the body that a snapshot has given `message`. Returns False if it says something else."""
        before = "".join(self.parts)
        now = message.text
        if now.startswith(before):
            self.length = len(before)
        elif now.strip() == before.strip():
            self.length = len(now)
        else:
            return False
        self.body = message.body
        self.shown_from = message.shown_from
        return True


class Progress(Observer):
    """Streams the main agent's words to `answer`, if given, and writes a line to `log` for everything else.

    `omits_surfaces` leaves out A2UI's JSON, for a caller that tells what the surfaces show.
    """

    def __init__(
        self, answer: TextIO | None, log: TextIO, secrets: Iterable[str] = (), *, omits_surfaces: bool = False
    ) -> None:
        self._omits_surfaces = omits_surfaces
        self._answer = answer
        self._log = log
        self._secrets = tuple(secrets)
        self._printed: dict[Message, _Printed] = {}
        self._printing: Message | None = None
        """The message whose text was last written to `answer`."""
        self._last_reply: Message | None = None
        """The main agent's newest message of this turn or, while it has none, a sub-agent's."""
        self._line_open = False
        self._answer_failed = False
        self._reported: dict[object, object] = {}

    def changed(self, item: Item | None) -> None:
        if isinstance(item, Message):
            self._report_message(item)
        elif isinstance(item, ToolCall):
            self._report_call(item)
        elif isinstance(item, Question):
            self._report_question(item)
        elif isinstance(item, Step):
            self._report_step(item)
        elif isinstance(item, Subagent):
            self._report_subagent(item)
        elif isinstance(item, Notice):
            self._report_notice(item)

    def warning(self, warning: ProtocolWarning) -> None:
        if self._is_new(warning.message):
            self._log_line(None, f"warning: {warning}")

    def log(self, text: str) -> None:
        """Write to the log, without secrets and with hidden characters marked."""
        self._log_line(None, text)

    def end_line(self) -> None:
        """End the answer's last line, if it is open."""
        if self._line_open and self._answer:
            self._write(self._answer, "\n")
        self._line_open = False

    def end_turn(self) -> None:
        """Print what is left of the turn's answer. If only sub-agents have spoken, the last of them has given it."""
        if self._last_reply is not None:
            self._print_reply(self._last_reply)
        self._last_reply = None

    def _report_message(self, message: Message) -> None:
        if not message.shown or message.local or message.dropped:
            return
        if self._omits_surfaces and is_surface_activity(message):
            assert isinstance(message.body, dict)
            if not sources.failure_in(message.body):
                return
        if message.role == "assistant":
            if message.owner is None:
                self._last_reply = message
                self._print_reply(message)
                return
            main_agent_spoke = self._last_reply is not None and self._last_reply.owner is None
            if not main_agent_spoke:
                self._last_reply = message
        if not message.streaming and self._is_new(message):
            text = readable_text(message) or f"{message.fields.get('activityType')} {as_text(message.body)}"
            self._log_line(message, f"{message.role}: {self._excerpt(text)}")

    def _print_reply(self, message: Message) -> None:
        """Write to `answer` the part of a message that is not there yet."""
        if self._answer is None or not isinstance(message.body, TextBuffer):
            return
        printed = self._printed_part(message)
        text = message.body.since(message.shown_from + printed.length)
        if message.streaming and (text.endswith("\r") or ends_in_half_character(text)):
            # The next delta may hold the other half of this line break or character.
            text = text[:-1]
        printed.add(text)
        if self._answer.isatty():
            # A pipe gets the whole answer, but a file's base64 would flood a screen.
            text = printed.base64_filter.feed(text, is_last=not message.streaming)
        if text:
            if message is not self._printing:
                self.end_line()
            self._write(self._answer, visible(text))
            self._printing = message
            self._line_open = not text.endswith("\n")
        if not message.streaming and message is self._printing:
            self.end_line()

    def _printed_part(self, message: Message) -> _Printed:
        """Return what has been printed of a message.

        That cannot be taken back, so a message that a snapshot has rewritten begins again.
        """
        printed = self._printed.get(message)
        if printed is not None and printed.body is not message.body and not printed.follow_rewrite(message):
            self.end_line()
            self._log_line(None, "The backend rewrote its reply.")
            printed = None
        if printed is None or printed.shown_from != message.shown_from:
            printed = _Printed(message.body, message.shown_from)
            self._printed[message] = printed
        return printed

    def _write(self, answer: TextIO, text: str) -> None:
        try:
            answer.write(text)
            answer.flush()
        except OSError:
            # The reader has left, or the disk is full. That ends the run, and the command says why if it should.
            self._answer_failed = True
            raise

    def _excerpt(self, text: str) -> str:
        """Return the start of `text`. It is scrubbed before it is cut, since part of a secret would not be found."""
        return one_line(scrub(text, self._secrets), _EXCERPT_CHARACTERS)

    def _report_call(self, call: ToolCall) -> None:
        if call.status == "streaming" or call.hidden:
            return
        name = one_line(call.name or "tool")
        if self._is_new((call, "announced")):
            is_omitted = self._omits_surfaces and call.name == sources.RENDER_TOOL and call.args is not None
            self._log_line(call, f"tool {name}" if is_omitted else f"tool {name} {self._excerpt(call.arguments)}")
        has_outcome = call.status not in ("running", "waiting")
        if has_outcome and self._is_new(call, (call.status, call.result_text)):
            line = f"tool {name}: {call.status}"
            text, files = contents_of(call)
            is_omitted = self._omits_surfaces and bool(sources.messages_in(sources.envelope_in(text)))
            if not is_omitted and (result := self._excerpt(text)):
                line += f": {result}"
            self._log_line(call, line)
            for file in files:
                self._log_line(call, f"file {file.label}")
        if call.question is not None:
            self._report_question(call.question)

    def _report_question(self, question: Question) -> None:
        if question.open and self._is_new((question, "asked")):
            arguments = question.call.arguments if question.call else ""
            parts = (question.message, arguments, as_text(question.details))
            text = " ".join(part for part in parts if part)
            self._log_line(question.call, f"question: {visible(text, strict=True)}")
        if question.answer is not None and self._is_new(question, question.answer):
            self._log_line(question.call, f"answer: {question.answer.decision}")

    def _report_step(self, step: Step) -> None:
        if self._is_new(step, step.status) and step.status == "running":
            self._log_line(step, f"step {one_line(step.name)}: {step.status}")

    def _report_subagent(self, agent: Subagent) -> None:
        if self._is_new(agent, agent.status):
            self._log_line(agent, f"agent {one_line(agent.name)}: {agent.status}")

    def _report_notice(self, notice: Notice) -> None:
        if not self._answer_failed and self._is_new(notice):
            text = f"error: {notice.error}" if notice.error else notice.text
            self._log_line(notice, text)

    def _is_new(self, key: object, value: object = None) -> bool:
        """Remember `value` for `key`, and return whether it differs from the one before or is the first."""
        new = key not in self._reported or self._reported[key] != value
        self._reported[key] = value
        return new

    def _log_line(self, item: Item | None, text: str) -> None:
        """Write a line to `log`, indented by how deep in sub-agents `item` lies."""
        if self._log.isatty():
            self.end_line()
        depth = item.depth if item else 0
        indent = "  " * depth
        print(indent + visible(scrub(text, self._secrets)), file=self._log, flush=True)
