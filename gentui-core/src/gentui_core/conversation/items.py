"""The plain data that a conversation is made of. Screens read it; only the fold and the Session change it."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import indexOf
from typing import TYPE_CHECKING, Any, Final, Literal, TypeAlias

from gentui_core.approvals.answer import Answer
from gentui_core.approvals.options import Option
from gentui_core.approvals.words import declines, says_no
from gentui_core.errors import GentuiError, UsageError
from gentui_core.protocol.wire import parse_json
from gentui_core.text import ends_in_half_character, last_characters

if TYPE_CHECKING:
    from ag_ui.core import Interrupt

    from gentui_core.a2ui.action import Action
    from gentui_core.protocol.document import Document

ToolStatus: TypeAlias = Literal["streaming", "running", "waiting", "done", "failed", "rejected", "stopped", "no result"]
WorkStatus: TypeAlias = Literal["running", "waiting", "done", "failed", "stopped"]
NoticeLevel: TypeAlias = Literal["info", "warning", "error"]
NoticeKind: TypeAlias = Literal["error", "stopped", "cancelled", "other"]
DropReason: TypeAlias = Literal[
    "", "not sent", "sent again", "replaced", "replaced by a retry", "not in the backend's history"
]
"""Programs compare these values, so they never change. A screen is free to word them differently."""

NOT_SENT: Final = "not sent"
NOT_IN_SNAPSHOT: Final = "not in the backend's history"

LIVE_OUTPUT_CHARACTERS = 64_000


class TextBuffer:
    """Text that grows by deltas, without being copied for each."""

    __slots__ = ("_length", "_parts")

    def __init__(self, text: str = "") -> None:
        self._parts = [text]
        self._length = len(text)

    def append(self, delta: str) -> None:
        starts_in_mid_character = "\udc00" <= delta[:1] <= "\udfff"
        if starts_in_mid_character and ends_in_half_character(self._parts[-1]):
            # JavaScript cuts strings by UTF-16 unit, so an emoji can arrive in halves.
            pair = self._pop_last() + delta[0]
            delta = pair.encode("utf-16", "surrogatepass").decode("utf-16") + delta[1:]
        if delta:
            self._parts.append(delta)
            self._length += len(delta)

    def _pop_last(self) -> str:
        """Remove the last character and return it."""
        part = self._parts[-1]
        self._parts[-1] = part[:-1]
        self._length -= 1
        return part[-1]

    @property
    def length(self) -> int:
        return self._length

    def since(self, start: int) -> str:
        """Return the text from `start` on, at a cost that does not grow with what lies before it."""
        first = len(self._parts)
        offset = self._length
        while offset > start:
            first -= 1
            offset -= len(self._parts[first])
        return "".join(self._parts[first:])[start - offset :]

    def __str__(self) -> str:
        if len(self._parts) > 1:
            self._parts = ["".join(self._parts)]
        return self._parts[0]


@dataclass(eq=False, slots=True, kw_only=True)
class Item:
    """Anything that has a place in the transcript."""

    id: str
    owner: Subagent | None = field(default=None, repr=False)
    turn: int = 0
    """How many messages the user had sent when this appeared."""
    started: float = 0.0
    ended: float | None = None
    revision: int = 0
    """Grows with every change, so that a view can tell whether to paint."""
    dropped: DropReason = ""
    """Why this is no longer in the history. It stays in the transcript."""

    @property
    def depth(self) -> int:
        """How many sub-agents lie between this and the main agent."""
        depth = 0
        owner = self.owner
        while owner is not None:
            depth += 1
            owner = owner.owner
        return depth


@dataclass(eq=False, slots=True, kw_only=True)
class Message(Item):
    """A whole message. If it was interrupted, `Conversation.entries` has a Passage for each part, in its place."""

    role: str
    body: TextBuffer | list[dict[str, Any]] | dict[str, Any] | None = None
    """Text, a list of parts, or an activity's data. A delta may change that in place: see `body_to_keep`."""
    document: Document | None = field(default=None, repr=False)
    """What an activity's deltas are applied to."""
    fields: dict[str, Any] = field(default_factory=dict)
    """The rest of its wire form."""
    calls: list[ToolCall] = field(default_factory=list, repr=False)
    streaming: bool = False
    shown: bool = False
    shown_from: int = 0
    """Where this turn's text begins, if the backend has used the id in an earlier turn."""
    local: bool = False
    """Written by the client, not by the backend."""
    structured: bool = False
    """Its text is a run's result as JSON. It is in the transcript, and no part of the history."""
    answers: ToolCall | None = field(default=None, repr=False)
    """The call whose result this is."""
    request_form: list[Any] | None = field(default=None, repr=False)
    """Its form in a request, followed by those of its calls' results. Kept until one of them changes."""
    in_snapshot: Any = field(default=None, repr=False)
    """The message of a snapshot that says just what this does. Kept until this changes."""
    action: Action | None = field(default=None, repr=False)
    """What the user did on a surface, without its secrets, if this message of the user's stands for that."""
    sent_as: list[dict[str, Any]] | None = field(default=None, repr=False)
    """The messages that go to the backend in its place: for an action, a call and its result."""

    def forget_request_form(self) -> None:
        """Drop the kept forms of this message and, for a result, the request form of the one which holds its call."""
        self.request_form = None
        self.in_snapshot = None
        if self.answers is not None and self.answers.parent is not None:
            self.answers.parent.request_form = None

    @property
    def text(self) -> str:
        if isinstance(self.body, TextBuffer):
            return str(self.body)[self.shown_from :]
        if isinstance(self.body, list):
            return "\n".join(_part_text(part) for part in self.body)
        return ""

    def body_to_keep(self) -> Any:
        """Return `body`, and see to it that no later delta changes an activity's data in that object."""
        if self.document is not None:
            self.document.read()
        return self.body

    def to_wire(self) -> dict[str, Any]:
        wire = {"id": self.id, "role": self.role, **self.fields}
        if self.body is not None:
            wire["content"] = str(self.body) if isinstance(self.body, TextBuffer) else self.body_to_keep()
        if self.calls:
            wire["toolCalls"] = [call.to_wire() for call in self.calls]
        return wire


@dataclass(eq=False, slots=True, kw_only=True)
class ToolCall(Item):
    """A call and its result. If it ran a sub-agent, `Conversation.entries` has an AgentHeading in its place."""

    name: str
    buffer: TextBuffer = field(default_factory=TextBuffer, repr=False)
    status: ToolStatus = "streaming"
    fields: dict[str, Any] = field(default_factory=dict)
    parent: Message | None = field(default=None, repr=False)
    result: Message | None = field(default=None, repr=False)
    question: Question | None = field(default=None, repr=False)
    output: str = ""
    """The end of what the tool has printed so far."""
    output_cut: bool = False
    hidden: bool = False
    """A framework's bookkeeping, which is not shown. It is sent back only if a question was asked through it."""
    traceback: str = field(default="", repr=False)
    """Of the exception that the tool raised, if its span has one."""
    ready: float | None = field(default=None, repr=False)
    """When its arguments were whole."""

    @property
    def arguments(self) -> str:
        """The text of the arguments as they were sent, whole or not."""
        return str(self.buffer)

    @property
    def args(self) -> dict[str, Any] | None:
        """The arguments, if they are a JSON object. Parsed anew each time, so the caller may change them."""
        value = parse_json(self.arguments.strip() or "{}")
        return value if isinstance(value, dict) else None

    @property
    def only_permitted(self) -> bool:
        """Whether its result is our answer to a question. The backend runs the tool after that."""
        if self.question is None or not self.question.is_permission:
            return False
        return self.result is not None and self.result.local

    def repeats(self, name: str, arguments: str) -> bool:
        """Whether these are its name and arguments, however the JSON is laid out."""
        if name != self.name:
            return False
        if arguments == self.arguments:
            return True
        return bool(parse_json(arguments.strip() or "{}", arguments) == self.args)

    def add_output(self, text: str) -> None:
        """Add to what the tool has printed. Only the end of it is kept."""
        output = self.output + text
        self.output = last_characters(output, LIVE_OUTPUT_CHARACTERS)
        if len(output) > LIVE_OUTPUT_CHARACTERS:
            self.output_cut = True

    @property
    def result_text(self) -> str | None:
        """The text of its result, or the result's error if it has no text. None while there is no result."""
        if self.result is None:
            return None
        text: str = self.result.text or self.result.fields.get("error", "")
        return text

    def to_wire(self) -> dict[str, Any]:
        function = {"name": self.name, "arguments": self.arguments}
        return {"id": self.id, "type": "function", "function": function, **self.fields}


@dataclass(eq=False, slots=True, kw_only=True)
class Question(Item):
    """What a backend is waiting for, in one shape for every way of asking. `approvals` makes and answers these."""

    message: str = ""
    call: ToolCall | None = field(default=None, repr=False)
    details: Any = None
    """What else the backend said about it. Shown in full."""
    schema: dict[str, Any] | None = None
    interrupt: Interrupt | None = field(default=None, repr=False)
    yes_or_no: bool = True
    """False where an answer needs a form, or is one of `choices`."""
    yes: Option | None = field(default=None, repr=False)
    no: Option | None = field(default=None, repr=False)
    """How the backend spells each, where its schema or its convention tells."""
    choices: list[Option] = field(default_factory=list, repr=False)
    """The other answers that fit on a button."""
    can_cancel: bool = True
    """False where the backend would go ahead on a cancel."""
    editable: dict[str, Any] | None = None
    """The arguments that the backend lets the user change."""
    convention: str = "standard"
    """The name of the Convention that asked, and will reply."""
    helper: ToolCall | None = field(default=None, repr=False)
    """The hidden call through which the backend asked."""
    is_permission: bool = False
    """The answer goes as the call's result, and the backend runs the tool after that."""
    for_widgets: bool = False
    """A tool's widget may ask it in our place, since a payload answers it as AG-UI describes."""
    check: Callable[[Answer], None] | None = field(default=None, repr=False)
    """Raises UsageError for an answer that would harm the thread."""
    open: bool = True
    answer: Answer | None = None
    refused: bool = False
    """An answer was sent, and the backend did not take it."""

    @property
    def expires(self) -> float | None:
        """When the backend stops waiting, in seconds since the epoch. A time without a zone is read as UTC."""
        if self.interrupt is None or not self.interrupt.expires_at:
            return None
        try:
            moment = datetime.fromisoformat(self.interrupt.expires_at)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            return None

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()

    @property
    def denied(self) -> bool:
        """Whether it has an answer that the backend will take for a no."""
        answer = self.answer
        if answer is None:
            return False
        if answer.decision == "cancel":
            return self.can_cancel
        if answer.decision == "custom":
            return self._means_no(answer.value)
        return answer.decision == "reject"

    def _means_no(self, value: Any) -> bool:
        for option in (self.no, self.yes, *self.choices):
            if option is not None and option.matches(value):
                return option.verdict == "no"
        if self.yes_or_no:
            return says_no(value)
        return declines(value)

    def approved_args(self, args: dict[str, Any]) -> dict[str, Any]:
        """Return the call's arguments with the user's changes."""
        answer = self.answer
        if answer is None or answer.decision not in ("edit", "custom") or not isinstance(answer.value, dict):
            return args
        editable = self.editable or {}
        if answer.decision == "edit":
            fixed = {key: value for key, value in args.items() if key not in editable}
            return fixed | answer.value
        edited = answer.value.get("editedArgs")
        if isinstance(edited, dict):
            return edited
        approved = dict(args)
        if "command" in answer.value and "command" in editable:
            approved["command"] = answer.value["command"]
        return approved

    def checked(self, answer: Answer) -> Answer:
        """Return the answer to send for the one given. Raises UsageError if there is none."""
        if answer.decision not in ("approve", "reject", "edit", "custom", "cancel"):
            raise UsageError(
                f"{answer.decision!r} is not a decision", fix="Use approve, reject, edit, custom or cancel."
            )
        is_no = answer.decision in ("reject", "cancel")
        if self.expired:
            if not is_no:
                raise UsageError("This question has expired", fix="Cancel it, and ask the agent again.")
            if self.can_cancel:
                return Answer("cancel")
        if is_no and not self.can_cancel:
            return self._as_rejection(answer)
        if answer.decision == "approve" and not self.yes_or_no and self.yes is None:
            raise UsageError("This question needs more than yes or no", fix=self._how_to_answer())
        if answer.decision == "edit":
            self._check_edit(answer)
        if self.check is not None:
            self.check(answer)
        return answer

    def _as_rejection(self, answer: Answer) -> Answer:
        """Turn a cancel into a rejection, for a backend that would go ahead on a cancel."""
        if self.no is None:
            raise UsageError(
                "This question has no way to say no, and the backend would go ahead if you cancelled it",
                fix="Answer it, or dismiss it to send nothing.",
            )
        return answer if answer.decision == "reject" else Answer("reject")

    def _check_edit(self, answer: Answer) -> None:
        if self.editable is None:
            raise UsageError(
                "This backend would ignore an edit", fix="Reject the call, and tell the agent what to change."
            )
        if not isinstance(answer.value, dict):
            raise UsageError("The arguments must be a JSON object")

    def _how_to_answer(self) -> str:
        if self.choices:
            labels = ", ".join(option.label for option in self.choices)
            return f"Choose one of: {labels}."
        return "Answer it with its form."


@dataclass(eq=False, slots=True, kw_only=True)
class Step(Item):
    """A named stage of a run. If it was quick and empty, `Conversation.entries` has it inside a QuickSteps."""

    name: str
    status: WorkStatus = "running"


@dataclass(eq=False, slots=True, kw_only=True)
class Subagent(Item):
    """The `owner` of the items that follow it. `Conversation.entries` has an AgentHeading in its place."""

    name: str
    description: str = ""
    status: WorkStatus = "running"
    result: str = ""
    """What it returned, or why it failed."""


@dataclass(eq=False, slots=True, kw_only=True)
class Notice(Item):
    """Something that happened which no one said: a failure, a stop, a retry."""

    text: str
    level: NoticeLevel = "info"
    error: GentuiError | None = None
    kind: NoticeKind = "other"
    """What happened, for code to act on. `stopped`: the user ended the run. `cancelled`: the backend did."""


def is_visible(message: Message) -> bool:
    """Whether a message has something to show in the transcript.

    Backends make empty messages to hold tool calls, and a result is shown on its call's card.
    """
    if isinstance(message.body, dict):
        return True
    return message.role != "tool" and bool(message.text.strip())


def index_from_end(sequence: list[Any], wanted: object) -> int | None:
    """Return the last index of `wanted`, or None.

    What changes is nearly always recent, so this takes a few steps however long the thread is.
    """
    try:
        return len(sequence) - 1 - indexOf(reversed(sequence), wanted)
    except ValueError:
        return None


def _part_text(part: dict[str, Any]) -> str:
    """Return the text of one part of a message, or a placeholder such as `[image]`."""
    text: str = part["text"] if part["type"] == "text" else f"[{part['type']}]"
    return text
