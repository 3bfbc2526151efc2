"""What a convention is: one framework's way to ask, and the way to answer it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import ag_ui.core as ag

from gentui_core.conversation.conversation import Conversation, message_key
from gentui_core.conversation.items import Message, Question, TextBuffer, ToolCall
from gentui_core.protocol.wire import new_id, to_json


@dataclass
class Signals:
    """What a run has sent that tells how it is waiting."""

    announcements: list[ag.CustomEvent] = field(default_factory=list)
    """The `on_interrupt` events, which some adapters send in place of the interrupt outcome."""
    pending: set[str] = field(default_factory=set)
    """The outcome's `pendingToolCallIds`."""
    raw_sources: set[str | None] = field(default_factory=set)
    snapshot: ag.MessagesSnapshotEvent | None = None
    """The newest one."""


@dataclass
class Pause:
    """What a finished run has left open."""

    conversation: Conversation
    interrupts: list[ag.Interrupt]
    signals: Signals
    calls: dict[ToolCall, None]
    """Those with no result that no question is about yet, in order. Hidden ones are among them."""
    declared: list[str]
    """The names of the frontend tools in the request."""
    awaited: set[ToolCall] = field(default_factory=set)
    """The calls to tools that we did not declare, for which the backend seems to be waiting."""

    @property
    def shown_calls(self) -> list[ToolCall]:
        return [call for call in self.calls if not call.hidden]

    def take(self, call: ToolCall | None) -> None:
        """Keep any later convention from asking about `call`."""
        if call is not None:
            self.calls.pop(call, None)

    def described_call(self, id: str, name: str, args: Any, agent: str | None = None) -> ToolCall | None:
        """Return the call that a question describes, with a new card if the stream never announced it.

        None if the card with this id shows something else, since a yes must count only for what was shown.
        """
        conversation = self.conversation
        arguments = to_json({} if args is None else args)
        call = conversation.calls.get(id)
        if call is not None and call.turn == conversation.turn:
            self.take(call)
            shows_it = not call.hidden and call.repeats(name, arguments)
            return call if shows_it else None
        owner = conversation.subagent(agent)
        is_free = message_key("assistant", id) not in conversation.by_key
        parent_id = id if is_free else f"{id}-{len(conversation.items)}"
        parent = conversation.add(Message(id=parent_id, role="assistant", owner=owner))
        call = ToolCall(id=id, name=name, buffer=TextBuffer(arguments), status="running", owner=owner)
        conversation.attach(call, parent)
        return call


@dataclass
class Reply:
    """What a request carries to answer its questions."""

    resume: list[dict[str, Any]] = field(default_factory=list)
    messages: list[dict[str, Any]] = field(default_factory=list)
    props: dict[str, Any] = field(default_factory=dict)

    def add_result(self, call: ToolCall, content: str, **fields: str) -> None:
        """Answer with a tool message for `call`."""
        self.messages.append({"id": new_id(), "role": "tool", "toolCallId": call.id, "content": content, **fields})


class Convention:
    """One framework's way to ask, and to be answered.

    Override what the framework does in its own way, and list the class in `conventions.py`.
    Each method that recognises something returns nothing for what is not its framework's.
    """

    name: str
    helper_tool: str | None = None
    """The name of a call that the framework adds in order to ask, and that no model made."""
    words: tuple[str, ...] = ()
    """The keys and fixed values that it reads or writes. Redaction leaves them alone."""

    def is_helper(self, call: ToolCall, calls: Mapping[str, ToolCall]) -> bool:
        """Whether a call to `helper_tool` is the framework's, and is to be hidden."""
        return False

    def holds_back(self, helper: ToolCall, call: ToolCall) -> bool:
        """Whether `helper` keeps `call` from running, so that a result which comes now is not its last."""
        return False

    def read_announcement(self, event: ag.CustomEvent) -> ag.Interrupt | None:
        """Return the interrupt that an `on_interrupt` event stands for."""
        return None

    def ask_interrupt(self, interrupt: ag.Interrupt, pause: Pause) -> list[Question]:
        """Return the questions that an interrupt stands for."""
        return []

    def ask_call(self, call: ToolCall, pause: Pause) -> Question | None:
        """Return the question that a call with no result stands for."""
        return None

    def review(self, questions: list[Question], pause: Pause) -> None:
        """Amend those of `questions` that are its own, now that all of them are known."""

    def reply(self, questions: list[Question], into: Reply) -> None:
        """Add the answers to its own questions to the next request."""
        raise NotImplementedError

    def conclude(self, question: Question, conversation: Conversation) -> None:
        """Deal with a question's call that has no result although the backend has taken the answer."""
