"""Producing a well-formed run, for anyone who writes a Client or a backend."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import ag_ui.core as ag

from gentui_core.protocol.wire import NOTICE_EVENT, TOOL_OUTPUT_EVENT, new_id, to_json

Events = list[ag.BaseEvent]


class Emitter:
    """Makes the events of one run.

    Each method returns the events to yield. Whatever must be closed or opened first is among them.
    `agent` is the id given to `subagent_start`; leave it out for the main agent.
    """

    def __init__(self, input: ag.RunAgentInput) -> None:
        self._run_ids: dict[str, Any] = {"thread_id": input.thread_id, "run_id": input.run_id}
        self._texts: dict[str | None, str] = {}
        """The id of each agent's open message."""
        self._thoughts: dict[str | None, str] = {}
        """The id of each agent's open reasoning."""
        self._next_parents: dict[str | None, str] = {}
        """The id of the message that each agent's next call goes in."""
        self._calls: dict[str, str | None] = {}
        """The agent of each open call."""
        self._call_parents: dict[str, str] = {}
        """The message of each call that has no result. A call that is started again must name the same one."""
        self._steps: list[tuple[str, str | None]] = []
        """The name and agent of each open step."""
        self._subagents: list[str] = []
        self._subagent_run_ids: dict[str, str] = {}
        """The `subagentRunId` of each agent that has been named."""
        self._announced: set[str] = set()
        self._result: Any = None

    def start(self) -> Events:
        return [ag.RunStartedEvent(**self._run_ids, protocol_version=ag.PROTOCOL_VERSION)]

    def text(self, delta: str, *, agent: str | None = None, message_id: str | None = None) -> Events:
        """Add to the open message, or open one. `message_id` names a message that this call opens."""
        if not delta:
            return []
        events = self._end_thought(agent)
        subagent_run_id = self._subagent_run_id(agent)
        id = self._texts.get(agent)
        if id is None:
            id = message_id or new_id()
            self._texts[agent] = id
            self._next_parents[agent] = id
            events.append(ag.TextMessageStartEvent(message_id=id, role="assistant", subagent_run_id=subagent_run_id))
        events.append(ag.TextMessageContentEvent(message_id=id, delta=delta, subagent_run_id=subagent_run_id))
        return events

    def reasoning(self, delta: str, *, agent: str | None = None) -> Events:
        """Add to the open reasoning, or close the open message and begin reasoning."""
        if not delta:
            return []
        events: Events = []
        subagent_run_id = self._subagent_run_id(agent)
        id = self._thoughts.get(agent)
        if id is None:
            events += self.end_message(agent=agent)
            id = new_id()
            self._thoughts[agent] = id
            events.append(ag.ReasoningStartEvent(message_id=id, subagent_run_id=subagent_run_id))
            events.append(ag.ReasoningMessageStartEvent(message_id=id, subagent_run_id=subagent_run_id))
        events.append(ag.ReasoningMessageContentEvent(message_id=id, delta=delta, subagent_run_id=subagent_run_id))
        return events

    def end_message(self, *, agent: str | None = None) -> Events:
        """Close the open text or reasoning, so that the next delta begins a new message."""
        events = self._end_thought(agent)
        if id := self._texts.pop(agent, None):
            events.append(ag.TextMessageEndEvent(message_id=id, subagent_run_id=self._subagent_run_id(agent)))
        return events

    def tool_start(self, call_id: str, name: str, *, agent: str | None = None) -> Events:
        """Open a call. Calls that follow one text, with no result between them, share its message."""
        events = self.end_message(agent=agent) + self.tool_end(call_id)
        self._calls[call_id] = agent
        if call_id not in self._call_parents:
            self._call_parents[call_id] = self._next_parents.setdefault(agent, new_id())
        parent = self._call_parents[call_id]
        start = ag.ToolCallStartEvent(
            tool_call_id=call_id,
            tool_call_name=name,
            parent_message_id=parent,
            subagent_run_id=self._subagent_run_id(agent),
        )
        return [*events, start]

    def tool_args(self, call_id: str, delta: str) -> Events:
        """Add to the JSON text of an open call's arguments."""
        if not delta or call_id not in self._calls:
            return []
        agent = self._calls[call_id]
        return [ag.ToolCallArgsEvent(tool_call_id=call_id, delta=delta, subagent_run_id=self._subagent_run_id(agent))]

    def tool_end(self, call_id: str) -> Events:
        """Close a call, if it is open."""
        if call_id not in self._calls:
            return []
        agent = self._calls.pop(call_id)
        return [ag.ToolCallEndEvent(tool_call_id=call_id, subagent_run_id=self._subagent_run_id(agent))]

    def tool_call(self, call_id: str, name: str, arguments: Any, *, agent: str | None = None) -> Events:
        """Send a whole call. `arguments` is JSON text, or data to be written as such."""
        text = arguments if isinstance(arguments, str) else to_json(arguments)
        return self.tool_start(call_id, name, agent=agent) + self.tool_args(call_id, text) + self.tool_end(call_id)

    def tool_output(self, call_id: str, delta: str) -> Events:
        """Send what a running tool has printed. It shows on the card and is no part of the history."""
        if not delta:
            return []
        return self.custom(TOOL_OUTPUT_EVENT, {"toolCallId": call_id, "delta": delta})

    def tool_result(self, call_id: str, content: Any, *, failed: bool = False, agent: str | None = None) -> Events:
        """Send a call's result. `content` is text, or data to be written as JSON."""
        events = self.tool_end(call_id) + self.end_message(agent=agent)
        self._next_parents.pop(agent, None)
        self._call_parents.pop(call_id, None)
        result = ag.ToolCallResultEvent(
            message_id=new_id(),
            tool_call_id=call_id,
            content=content if isinstance(content, str) else to_json(content),
            role="tool",
            raw_event={"status": "error" if failed else "success"},
            subagent_run_id=self._subagent_run_id(agent),
        )
        return [*events, result]

    def state(self, snapshot: Any) -> Events:
        """Replace the shared state."""
        return [ag.StateSnapshotEvent(snapshot=snapshot)]

    def activity(self, id: str, kind: str, content: dict[str, Any], *, agent: str | None = None) -> Events:
        """Show progress that is no part of the history. The same `id` replaces it."""
        snapshot = ag.ActivitySnapshotEvent(
            message_id=id, activity_type=kind, content=content, subagent_run_id=self._subagent_run_id(agent)
        )
        return [snapshot]

    def custom(self, name: str, value: Any) -> Events:
        return [ag.CustomEvent(name=name, value=value)]

    def notice(self, text: str, level: Literal["info", "warning"] = "info") -> Events:
        """Show the user a line that is not the agent speaking, such as a retry."""
        return self.custom(NOTICE_EVENT, {"text": text, "level": level})

    def step_start(self, name: str, *, agent: str | None = None) -> Events:
        events = self.step_end(name, agent=agent) + self.end_message(agent=agent)
        self._steps.append((name, agent))
        return [*events, ag.StepStartedEvent(step_name=name, subagent_run_id=self._subagent_run_id(agent))]

    def step_end(self, name: str, *, agent: str | None = None) -> Events:
        if (name, agent) not in self._steps:
            return []
        self._steps.remove((name, agent))
        events = self.end_message(agent=agent)
        return [*events, ag.StepFinishedEvent(step_name=name, subagent_run_id=self._subagent_run_id(agent))]

    def subagent_start(
        self,
        id: str,
        name: str,
        *,
        description: str | None = None,
        parent: str | None = None,
        call_id: str | None = None,
    ) -> Events:
        """Announce a sub-agent. `parent` is the agent that started it, and `call_id` the call with which it did.

        AG-UI wants a new id for each invocation, so an `id` that was used before is sent with a suffix.
        """
        if id in self._subagents:
            return []
        events = self._close_agent(id) + self.end_message(agent=parent)
        parent_run_id = None if parent is None else self._subagent_run_ids.get(parent)
        if parent_run_id not in self._announced:
            parent_run_id = None
        run_id = f"{id}-{new_id()}" if id in self._subagent_run_ids else id
        self._subagent_run_ids[id] = run_id
        self._next_parents.pop(id, None)
        self._subagents.append(id)
        started = ag.SubagentStartedEvent(
            subagent_run_id=run_id,
            name=name,
            description=description,
            parent_subagent_run_id=parent_run_id,
            parent_tool_call_id=call_id,
        )
        self._announced.add(run_id)
        return [*events, started]

    def subagent_end(self, id: str, *, error: str | None = None, suspended: bool = False) -> Events:
        """End a sub-agent and what it has open. A `suspended` one goes on after a question is answered."""
        if id not in self._subagents:
            return []
        self._subagents.remove(id)
        events = self._close_agent(id)
        if error is not None:
            return [*events, ag.SubagentErrorEvent(subagent_run_id=self._subagent_run_ids[id], message=error)]
        outcome = ag.SubagentFinishedSuspendedOutcome() if suspended else None
        return [*events, ag.SubagentFinishedEvent(subagent_run_id=self._subagent_run_ids[id], outcome=outcome)]

    def result(self, value: Any) -> Events:
        """Give the run a structured answer, as JSON-like data. It is sent by `finish`."""
        self._result = value
        return self.end_message()

    def finish(
        self, *, interrupts: Sequence[ag.Interrupt] = (), usage: Sequence[ag.TokenUsage] = (), cancelled: bool = False
    ) -> Events:
        """Close everything and end the run. With `interrupts`, it ends by asking them."""
        events: Events = []
        for id in reversed(self._subagents.copy()):
            events += self.subagent_end(id, suspended=bool(interrupts))
        outcome = self._outcome(interrupts, cancelled)
        events += self._close_all()
        finished = ag.RunFinishedEvent(**self._run_ids, outcome=outcome, usage=list(usage) or None, result=self._result)
        return [*events, finished]

    def error(self, message: str, *, code: str | None = None, usage: Sequence[ag.TokenUsage] = ()) -> Events:
        """Close everything and end the run as failed."""
        events: Events = []
        for id in reversed(self._subagents.copy()):
            events += self.subagent_end(id, error="The run failed")
        events += self._close_all()
        return [*events, ag.RunErrorEvent(message=message, code=code, usage=list(usage) or None)]

    def _outcome(self, interrupts: Sequence[ag.Interrupt], cancelled: bool) -> ag.RunFinishedOutcome:
        if interrupts:
            return ag.RunFinishedInterruptOutcome(interrupts=[self._with_subagent_run_id(one) for one in interrupts])
        if cancelled:
            return ag.RunFinishedCancelledOutcome()
        return ag.RunFinishedSuccessOutcome()

    def _subagent_run_id(self, agent: str | None) -> str | None:
        """Return the id that an agent's events carry. The main agent's carry none."""
        if agent is None:
            return None
        return self._subagent_run_ids.setdefault(agent, agent)

    def _with_subagent_run_id(self, interrupt: ag.Interrupt) -> ag.Interrupt:
        """Replace the caller's id for the agent that asks by the one that its events carry."""
        if interrupt.subagent_run_id is None:
            return interrupt
        return interrupt.model_copy(update={"subagent_run_id": self._subagent_run_id(interrupt.subagent_run_id)})

    def _end_thought(self, agent: str | None) -> Events:
        id = self._thoughts.pop(agent, None)
        if id is None:
            return []
        self._next_parents.pop(agent, None)
        return [
            ag.ReasoningMessageEndEvent(message_id=id, subagent_run_id=self._subagent_run_id(agent)),
            ag.ReasoningEndEvent(message_id=id, subagent_run_id=self._subagent_run_id(agent)),
        ]

    def _close_agent(self, agent: str | None) -> Events:
        """Close one agent's open message, calls and steps."""
        events = self.end_message(agent=agent)
        calls = [call_id for call_id, owner in self._calls.items() if owner == agent]
        for call_id in calls:
            events += self.tool_end(call_id)
        steps = [name for name, owner in self._steps if owner == agent]
        for name in reversed(steps):
            events += self.step_end(name, agent=agent)
        return events

    def _close_all(self) -> Events:
        agents = [*self._texts, *self._thoughts, *self._calls.values()]
        agents += [agent for _, agent in self._steps]
        events: Events = []
        for agent in dict.fromkeys(agents):
            events += self._close_agent(agent)
        return events
