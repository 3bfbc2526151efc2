"""The entries that are not items. `Conversation.entries` says how to read them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from gentui_core.contract import unwrap
from gentui_core.conversation.items import Item, Message, Step, Subagent, ToolCall, ToolStatus
from gentui_core.protocol.wire import to_json


@dataclass(eq=False, slots=True, kw_only=True)
class Passage(Message):
    """One part of a message that went on after something else, such as a tool call. Draw it as any Message.

    The `text` of a message's passages, joined, is exactly that of the message.
    """

    whole: Message = field(repr=False)
    start: int = 0
    stop: int | None = None
    """Where it lies in the text of `whole`. The last passage has no stop."""
    open_fence: str = ""
    """The line that opened the code block in which it begins, if any. Put it before `text` to read that as Markdown."""

    @property
    def text(self) -> str:
        return self.whole.text[self.start : self.stop]


@dataclass(eq=False, slots=True, kw_only=True)
class AgentHeading(Item):
    """The top of a sub-agent's card. It stands for the Subagent and for the ToolCall that ran it, if there is one.

    The work follows it, one level deeper. So does each Question about `call`, as an entry of its own, where it was
    asked. An AgentResult comes last. A call that ran several sub-agents has a heading with no `agent`, and under that
    a heading with no `call` for each of them.
    """

    call: ToolCall | None = None
    invocations: list[Subagent] = field(default_factory=list)
    """The sub-agent. There are more if it was given a new id each time that it was resumed."""
    last_reply: Message | None = field(default=None, repr=False)
    """The newest message or passage of the work."""

    @property
    def agent(self) -> Subagent | None:
        return self.invocations[-1] if self.invocations else None

    @property
    def name(self) -> str:
        if self.agent is not None:
            return self.agent.name
        return self.call.name if self.call else ""

    @property
    def status(self) -> ToolStatus:
        """The call's status, unless the sub-agent has failed or there is no call."""
        if self.agent is not None and (self.call is None or self.agent.status == "failed"):
            return self.agent.status
        assert self.call is not None
        return self.call.status

    @property
    def seconds(self) -> float | None:
        """How long it took, once it has ended."""
        timed = self.call or self.agent
        if timed is None or timed.ended is None:
            return None
        return timed.ended - timed.started


@dataclass(eq=False, slots=True, kw_only=True)
class AgentResult(Item):
    """The end of a sub-agent's card. A card with nothing to put there may have none.

    Draw `agent_text`. Then, if there is a `call`, draw its result (unless `repeats_reply`), files and traceback.
    """

    heading: AgentHeading = field(repr=False)

    @property
    def call(self) -> ToolCall | None:
        return self.heading.call

    @property
    def agent_text(self) -> str:
        """Why the sub-agent failed, or what it returned. Empty if the call's result or its last reply says the same."""
        agent = self.heading.agent
        if agent is None or not agent.result:
            return ""
        if self.call is not None and _says_the_same(self.call.result_text or "", agent.result):
            return ""
        if agent.status != "failed" and self._is_last_reply(agent.result):
            return ""
        return agent.result

    @property
    def repeats_reply(self) -> bool:
        """Whether the call succeeded, and its result is the last reply of the work, which is shown above."""
        if self.call is None or self.heading.status != "done":
            return False
        return self._is_last_reply(self.call.result_text or "")

    @property
    def is_empty(self) -> bool:
        """Whether it needs no place. A running call has one, for whatever its card shows of its progress."""
        call = self.call
        if call is not None and (call.output or call.traceback or call.status == "running"):
            return False
        if call is not None and call.result is not None and not call.only_permitted:
            return False
        return not self.agent_text

    def _is_last_reply(self, result: str) -> bool:
        reply = self.heading.last_reply
        if isinstance(reply, Passage) and _says_the_same(result, reply.whole.text):
            return True
        return reply is not None and _says_the_same(result, reply.text)


@dataclass(eq=False, slots=True, kw_only=True)
class QuickSteps(Item):
    """The steps of one agent in one turn that ended well within a moment and showed nothing. Draw it as one line."""

    steps: list[Step] = field(default_factory=list)


@dataclass(eq=False, slots=True, kw_only=True)
class Surface(Item):
    """A screen that the agent has composed in A2UI. Its `id` is A2UI's, and later messages change it in place."""

    source: Item = field(repr=False)
    """The call or the activity that first brought it."""
    written_by: Item | None = field(default=None, repr=False)
    """The one that last changed it."""
    messages: list[Any] = field(default_factory=list, repr=False)
    """A2UI's messages since it was last created, unchecked. The list only grows, or is replaced by another."""
    building: bool = True
    """The run that changed it is still going on, so what it lacks may yet come."""
    deleted: bool = False


def _says_the_same(result: str, words: str) -> bool:
    """Whether a result is these words: as they are, as JSON, or under the one key `result`, where ADK puts them."""
    words = words.strip()
    if result.strip() == words:
        return True
    value = unwrap(result)
    if isinstance(value, dict) and list(value) == ["result"]:
        value = value["result"]
    if isinstance(value, str):
        return value.strip() == words
    # Compared as text, since to Python 1 equals true.
    return isinstance(value, dict | list) and to_json(value) == to_json(unwrap(words))
