"""Producing a well-formed run, for anyone who writes a Client or a backend."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import ag_ui.core as ag

from gentui_core.protocol.wire import NOTICE_EVENT, TOOL_OUTPUT_EVENT, new_id, to_json

Events = list[ag.BaseEvent]


class Emitter:
    """Each method returns the events to yield. Whatever must be closed or opened first is among them.

    `agent` is the id given to `subagent_start`; leave it out for the main agent.
    """

    def __init__(self, input: ag.RunAgentInput) -> None:
        self._run: dict[str, Any] = {"thread_id": input.thread_id, "run_id": input.run_id}
        self._texts: dict[str | None, str] = {}
        self._thoughts: dict[str | None, str] = {}
        self._parents: dict[str | None, str] = {}
        self._calls: dict[str, str | None] = {}
        self._holders: dict[str, str] = {}
        """The message of each call that has no result. A call that is started again must name the same one."""
        self._steps: list[tuple[str, str | None]] = []
        self._subagents: list[str] = []
        self._tags: dict[str, str] = {}
        """The `subagentRunId` of each agent that has been named."""
        self._announced: set[str] = set()
        self._result: Any = None

    def start(self) -> Events:
        return [ag.RunStartedEvent(**self._run, protocol_version=ag.PROTOCOL_VERSION)]

    def text(self, delta: str, *, agent: str | None = None, message_id: str | None = None) -> Events:
        """Add to the open message, or open one. `message_id` names a message that this call opens."""
        if not delta:
            return []
        events = self._end_thought(agent)
        if agent not in self._texts:
            id = self._texts[agent] = self._parents[agent] = message_id or new_id()
            events.append(ag.TextMessageStartEvent(message_id=id, role="assistant", subagent_run_id=self._tag(agent)))
        return [
            *events,
            ag.TextMessageContentEvent(message_id=self._texts[agent], delta=delta, subagent_run_id=self._tag(agent)),
        ]

    def reasoning(self, delta: str, *, agent: str | None = None) -> Events:
        if not delta:
            return []
        events: Events = []
        if agent not in self._thoughts:
            events = self.end_message(agent=agent)
            id = self._thoughts[agent] = new_id()
            events.append(ag.ReasoningStartEvent(message_id=id, subagent_run_id=self._tag(agent)))
            events.append(ag.ReasoningMessageStartEvent(message_id=id, subagent_run_id=self._tag(agent)))
        id = self._thoughts[agent]
        return [*events, ag.ReasoningMessageContentEvent(message_id=id, delta=delta, subagent_run_id=self._tag(agent))]

    def end_message(self, *, agent: str | None = None) -> Events:
        """Close the open text or reasoning, so that the next delta begins a new message."""
        events = self._end_thought(agent)
        if id := self._texts.pop(agent, None):
            events.append(ag.TextMessageEndEvent(message_id=id, subagent_run_id=self._tag(agent)))
        return events

    def tool_start(self, call_id: str, name: str, *, agent: str | None = None) -> Events:
        """Calls that follow one text, with no result between them, share its message."""
        events = self.end_message(agent=agent) + self.tool_end(call_id)
        self._calls[call_id] = agent
        parent = self._holders.get(call_id) or self._parents.setdefault(agent, new_id())
        self._holders[call_id] = parent
        start = ag.ToolCallStartEvent(
            tool_call_id=call_id, tool_call_name=name, parent_message_id=parent, subagent_run_id=self._tag(agent)
        )
        return [*events, start]

    def tool_args(self, call_id: str, delta: str) -> Events:
        if not delta or call_id not in self._calls:
            return []
        return [
            ag.ToolCallArgsEvent(tool_call_id=call_id, delta=delta, subagent_run_id=self._tag(self._calls[call_id]))
        ]

    def tool_end(self, call_id: str) -> Events:
        if call_id not in self._calls:
            return []
        return [ag.ToolCallEndEvent(tool_call_id=call_id, subagent_run_id=self._tag(self._calls.pop(call_id)))]

    def tool_call(self, call_id: str, name: str, arguments: Any, *, agent: str | None = None) -> Events:
        """A whole call. `arguments` is JSON text, or data to be written as such."""
        text = arguments if isinstance(arguments, str) else to_json(arguments)
        return self.tool_start(call_id, name, agent=agent) + self.tool_args(call_id, text) + self.tool_end(call_id)

    def tool_output(self, call_id: str, delta: str) -> Events:
        """What a running tool has printed. It shows on the card and is no part of the history."""
        return self.custom(TOOL_OUTPUT_EVENT, {"toolCallId": call_id, "delta": delta}) if delta else []

    def tool_result(self, call_id: str, content: Any, *, failed: bool = False, agent: str | None = None) -> Events:
        events = self.tool_end(call_id) + self.end_message(agent=agent)
        self._parents.pop(agent, None)
        self._holders.pop(call_id, None)
        result = ag.ToolCallResultEvent(
            message_id=new_id(),
            tool_call_id=call_id,
            content=content if isinstance(content, str) else to_json(content),
            role="tool",
            raw_event={"status": "error" if failed else "success"},
            subagent_run_id=self._tag(agent),
        )
        return [*events, result]

    def state(self, snapshot: Any) -> Events:
        return [ag.StateSnapshotEvent(snapshot=snapshot)]

    def activity(self, id: str, kind: str, content: dict[str, Any], *, agent: str | None = None) -> Events:
        """Show progress that is no part of the history. The same `id` replaces it."""
        return [
            ag.ActivitySnapshotEvent(
                message_id=id, activity_type=kind, content=content, subagent_run_id=self._tag(agent)
            )
        ]

    def custom(self, name: str, value: Any) -> Events:
        return [ag.CustomEvent(name=name, value=value)]

    def notice(self, text: str, level: Literal["info", "warning"] = "info") -> Events:
        """A line for the user that is not the agent speaking, such as a retry."""
        return self.custom(NOTICE_EVENT, {"text": text, "level": level})

    def step_start(self, name: str, *, agent: str | None = None) -> Events:
        events = self.step_end(name, agent=agent) + self.end_message(agent=agent)
        self._steps.append((name, agent))
        return [*events, ag.StepStartedEvent(step_name=name, subagent_run_id=self._tag(agent))]

    def step_end(self, name: str, *, agent: str | None = None) -> Events:
        if (name, agent) not in self._steps:
            return []
        self._steps.remove((name, agent))
        return [*self.end_message(agent=agent), ag.StepFinishedEvent(step_name=name, subagent_run_id=self._tag(agent))]

    def subagent_start(
        self,
        id: str,
        name: str,
        *,
        description: str | None = None,
        parent: str | None = None,
        call_id: str | None = None,
    ) -> Events:
        """AG-UI wants a new id for each invocation, so an `id` that was used before is sent with a suffix."""
        if id in self._subagents:
            return []
        events = self._close(id) + self.end_message(agent=parent)
        parent_tag = self._tags.get(parent) if parent is not None else None
        self._tags[id] = f"{id}-{new_id()}" if id in self._tags else id
        self._parents.pop(id, None)
        self._subagents.append(id)
        started = ag.SubagentStartedEvent(
            subagent_run_id=self._tags[id],
            name=name,
            description=description,
            parent_subagent_run_id=parent_tag if parent_tag in self._announced else None,
            parent_tool_call_id=call_id,
        )
        self._announced.add(self._tags[id])
        return [*events, started]

    def subagent_end(self, id: str, *, error: str | None = None, suspended: bool = False) -> Events:
        if id not in self._subagents:
            return []
        self._subagents.remove(id)
        events = self._close(id)
        if error is not None:
            return [*events, ag.SubagentErrorEvent(subagent_run_id=self._tags[id], message=error)]
        outcome = ag.SubagentFinishedSuspendedOutcome() if suspended else None
        return [*events, ag.SubagentFinishedEvent(subagent_run_id=self._tags[id], outcome=outcome)]

    def result(self, value: Any) -> Events:
        """Give the run a structured answer, as JSON-like data. It is sent by `finish`."""
        self._result = value
        return self.end_message()

    def finish(
        self, *, interrupts: Sequence[ag.Interrupt] = (), usage: Sequence[ag.TokenUsage] = (), cancelled: bool = False
    ) -> Events:
        events: Events = []
        for id in self._subagents[::-1]:
            events += self.subagent_end(id, suspended=bool(interrupts))
        outcome: ag.RunFinishedOutcome = (
            ag.RunFinishedCancelledOutcome() if cancelled else ag.RunFinishedSuccessOutcome()
        )
        if interrupts:
            outcome = ag.RunFinishedInterruptOutcome(interrupts=[self._tagged(one) for one in interrupts])
        return [
            *events,
            *self._close_all(),
            ag.RunFinishedEvent(**self._run, outcome=outcome, usage=list(usage) or None, result=self._result),
        ]

    def error(self, message: str, *, code: str | None = None, usage: Sequence[ag.TokenUsage] = ()) -> Events:
        events: Events = []
        for id in self._subagents[::-1]:
            events += self.subagent_end(id, error="The run failed")
        return [*events, *self._close_all(), ag.RunErrorEvent(message=message, code=code, usage=list(usage) or None)]

    def _tag(self, agent: str | None) -> str | None:
        return None if agent is None else self._tags.setdefault(agent, agent)

    def _tagged(self, interrupt: ag.Interrupt) -> ag.Interrupt:
        if interrupt.subagent_run_id is None:
            return interrupt
        return interrupt.model_copy(update={"subagent_run_id": self._tag(interrupt.subagent_run_id)})

    def _end_thought(self, agent: str | None) -> Events:
        if not (id := self._thoughts.pop(agent, None)):
            return []
        self._parents.pop(agent, None)
        return [
            ag.ReasoningMessageEndEvent(message_id=id, subagent_run_id=self._tag(agent)),
            ag.ReasoningEndEvent(message_id=id, subagent_run_id=self._tag(agent)),
        ]

    def _close(self, agent: str | None) -> Events:
        events = self.end_message(agent=agent)
        for call_id in [call_id for call_id, owner in self._calls.items() if owner == agent]:
            events += self.tool_end(call_id)
        for name in [name for name, owner in reversed(self._steps) if owner == agent]:
            events += self.step_end(name, agent=agent)
        return events

    def _close_all(self) -> Events:
        owners = [*self._texts, *self._thoughts, *self._calls.values(), *(owner for _, owner in self._steps)]
        return [event for agent in dict.fromkeys(owners) for event in self._close(agent)]
