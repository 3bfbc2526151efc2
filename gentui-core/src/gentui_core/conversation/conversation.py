"""One thread's messages, state and transcript."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from gentui_core.a2ui.sources import RENDER_TOOL
from gentui_core.a2ui.surfaces import Surfaces
from gentui_core.conversation.items import (
    DropReason,
    Item,
    Message,
    Notice,
    NoticeKind,
    NoticeLevel,
    Subagent,
    TextBuffer,
    ToolCall,
    is_visible,
)
from gentui_core.conversation.layout import Layout
from gentui_core.conversation.positions import Positions
from gentui_core.errors import GentuiError
from gentui_core.protocol.document import Document

MessageKey = tuple[str, str]


def message_key(role: str, id: str) -> MessageKey:
    """Return the key that a message is found by.

    Backends reuse one id for a text, its reasoning and a result, so each of these has ids of its own.
    """
    if role in ("reasoning", "activity", "tool"):
        return (role, id)
    return ("text", id)


class Conversation:
    """What has been said and done in one thread, in three views.

    `messages` is the protocol's view, in the protocol's order. `items` is a program's, and `entries` a reader's.
    Everything changes in place. Each changed item is passed to `on_change`.
    """

    def __init__(self, on_change: Callable[[Item], None] = lambda item: None) -> None:
        self.messages: list[Message] = []
        self.items: list[Item] = []
        """Each message, call, question, step, sub-agent and notice: once, whole, and in the order in which they began.

        Checks and searches read this. Whatever draws the conversation, a screen or an export, reads `entries`.
        """
        self.layout = Layout()
        self.entries = self.layout.entries
        """What to draw, from the top down. These are the `items`, but for five classes from `entries.py`:

        - A message that went on after a call is a Passage for each part. A Passage is a Message.
        - A Subagent and the call that ran it are an AgentHeading, then the work, then perhaps an AgentResult.
        - Quick, empty steps are gathered in a QuickSteps.
        - A Surface follows the call or the activity that brought it.

        Indent each by `layout.depth_of(entry)`. `layout.entries_of(item)` finds where an item is shown.
        """
        self.surfaces = Surfaces(self.layout)
        self.state_document = Document({})
        """For whoever follows every delta. Reading `state` each time would have each delta copy it."""
        self.turn = 0
        self.now = 0.0
        self.by_key: dict[MessageKey, Message] = {}
        self.calls: dict[str, ToolCall] = {}
        self.subagents: dict[str, Subagent] = {}
        self.echoed: list[Any] = []
        """The messages in the input of the last RUN_STARTED. Each of them is in `by_key`."""
        self._item_positions = Positions(self.items)
        self._message_positions = Positions(self.messages)
        self._newest_result: dict[Message, Message] = {}
        """The message that was added last, if it is a result, under the one that it was put behind."""
        self._on_change = on_change
        self._notices = 0

    @property
    def state(self) -> Any:
        """The shared state as it is now. Later events leave the object as it is, so it may be kept."""
        return self.state_document.read()

    @state.setter
    def state(self, state: Any) -> None:
        self.state_document = Document(state)

    def to_wire(self) -> list[dict[str, Any]]:
        """Return every message in AG-UI's wire form, reasoning and activity included."""
        return [message.to_wire() for message in self.messages]

    def touch(self, item: Item) -> None:
        """Report that an item has changed."""
        item.revision += 1
        self.layout.update(item)
        if isinstance(item, Message):
            item.forget_request_form()
            if item.role == "activity":
                self.surfaces.read_activity(item)
        elif isinstance(item, ToolCall):
            if item.parent is not None:
                item.parent.forget_request_form()
            if item.name == RENDER_TOOL:
                self.surfaces.read_call(item)
        self._on_change(item)

    def show(self, item: Item) -> None:
        """Put an item in the transcript: last, or last in its sub-agent's group."""
        item.turn = self.turn
        item.started = item.started or self.now
        if item.owner is None:
            self.items.append(item)
        else:
            self._item_positions.insert(self._end_of_group(item.owner), item)
        self.layout.add(item)
        self.touch(item)

    def _end_of_group(self, agent: Subagent) -> int:
        """Return the index behind the last of a sub-agent's items, or the end if it has none."""
        return self._item_positions.end_of_group(agent, lambda item: _within(item, agent))

    def hide(self, item: Item) -> None:
        """Take an item out of the transcript."""
        index = self._item_positions.find(item)
        if index is not None:
            del self.items[index]
            self.layout.remove(item)
            self.touch(item)

    def notice(
        self, text: str, level: NoticeLevel = "info", error: GentuiError | None = None, *, kind: NoticeKind = "other"
    ) -> None:
        """Add a line of our own to the transcript. One that carries an error is of the kind `error`."""
        self._notices += 1
        if error is not None:
            kind = "error"
        self.show(Notice(id=f"notice-{self._notices}", text=text, level=level, error=error, kind=kind))

    def subagent(self, id: str | None) -> Subagent | None:
        """Return the sub-agent with this id, or None for the main agent. One that this turn has not shown is added.

        Events may name a sub-agent that was never announced, or one that an earlier turn left far above.
        """
        if id is None:
            return None
        known = self.subagents.get(id)
        if known is not None and known.turn == self.turn:
            return known
        agent = Subagent(id=id, name=known.name if known else id, status="done")
        self.subagents[id] = agent
        self.show(agent)
        return agent

    def add(self, message: Message, after: Message | None = None) -> Message:
        """Add a message last, or behind `after` and the results that it already has."""
        message.turn = self.turn
        message.started = message.started or self.now
        message.dropped = ""
        key = message_key(message.role, message.id)
        if key in self.by_key:
            # A snapshot's message with this id stands for the new one from now on.
            self.by_key[key].in_snapshot = None
        self.by_key[key] = message
        if after is None:
            self.messages.append(message)
            self._newest_result.clear()
        else:
            self._message_positions.insert(self._end_of_results(after), message)
            self._newest_result = {after: message}
        self.changed(message)
        return message

    def _end_of_results(self, message: Message) -> int:
        """Return the index behind a message and its results, or the end if it is not in the history."""
        found = self._message_positions.find(self._newest_result.get(message, message))
        if found is None:
            return len(self.messages)
        index = found + 1
        while index < len(self.messages) and self.messages[index].role == "tool":
            index += 1
        return index

    def remove(self, message: Message, why: DropReason) -> None:
        """Take a message out of the history. It stays in the transcript, marked with `why`."""
        index = self._message_positions.find(message)
        if index is not None:
            del self.messages[index]
        self.mark_dropped(message, why)

    def mark_dropped(self, message: Message, why: DropReason) -> None:
        message.dropped = why
        self._newest_result.clear()
        self.touch(message)

    def changed(self, message: Message) -> None:
        """Report that a message has changed, and show it if it now has something to show."""
        if not message.shown and is_visible(message):
            message.shown = True
            self.show(message)
        else:
            self.touch(message)

    def continue_below(self, message: Message) -> None:
        """Leave what an earlier turn showed where it is, and show what is added to it as a new item."""
        index = self._item_positions.find(message)
        if index is not None:
            self.items[index] = replace(message, body=TextBuffer(message.text), calls=[], shown_from=0)
            self.layout.replace(message, self.items[index])
        message.shown_from += len(message.text)
        message.shown = False
        message.turn = self.turn
        message.started = self.now

    def attach(self, call: ToolCall, parent: Message) -> None:
        """Add a new call to the message `parent`, and show its card."""
        call.parent = parent
        parent.calls.append(call)
        self.calls[call.id] = call
        self.show(call)

    def move(self, call: ToolCall, parent: Message) -> None:
        """Put a call in another message of the history. Its card stays where it is."""
        if call.parent is not None and call in call.parent.calls:
            call.parent.calls.remove(call)
            call.parent.forget_request_form()
        call.parent = parent
        parent.calls.append(call)
        parent.forget_request_form()

    def set_result(self, call: ToolCall, result: Message, failed: bool = False) -> None:
        """Give a call its result, and the status that follows from it.

        A result that a snapshot repeats does not undo a failure that the stream reported.
        """
        repeated = call.result is result
        status_before = call.status
        call.result = result
        result.answers = call
        result.forget_request_form()
        if not repeated:
            self.layout.note_result(call)
        self._end_inner_calls(self.surfaces.read_result(call))
        if call.question is not None and call.question.denied:
            call.status = "rejected"
        elif failed or "error" in result.fields:
            call.status = "failed"
        elif call.only_permitted:
            return
        elif not (repeated and call.status == "failed"):
            call.status = "done"
        if not repeated or call.status != status_before:
            call.ended = call.ended or self.now
            self.touch(call)

    def _end_inner_calls(self, calls: list[ToolCall]) -> None:
        """End calls that a tool made by itself. They get no result, and a frontend tool must not answer them."""
        for call in calls:
            call.status = "done"
            call.ended = call.ready or self.now
            self.touch(call)


def message_from_wire(wire: dict[str, Any]) -> Message:
    """Make a message from its wire form, without its tool calls, which belong to the conversation."""
    content = wire.get("content")
    fields = {key: value for key, value in wire.items() if key not in ("id", "role", "content", "toolCalls")}
    body = TextBuffer(content) if isinstance(content, str) else content
    return Message(id=wire["id"], role=wire["role"], body=body, fields=fields)


def _within(item: Item | None, group: Subagent) -> bool:
    """Whether `item` is the sub-agent `group`, or belongs to it at any depth."""
    while item is not None and item is not group:
        item = item.owner
    return item is group
