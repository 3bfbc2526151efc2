"""The rules for producers that need no repair: the stream is read as it came, and each break is reported."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import ag_ui.core as ag

from gentui_core.protocol.rules import Warn
from gentui_core.text import quoted

_Opener = ag.TextMessageStartEvent | ag.ReasoningMessageStartEvent | ag.ToolCallStartEvent | ag.ActivitySnapshotEvent

# For each event that continues something: what it continues, and the field that names it.
_CONTINUES = {
    "TEXT_MESSAGE_CONTENT": ("message", "message_id"),
    "TEXT_MESSAGE_END": ("message", "message_id"),
    "REASONING_MESSAGE_CONTENT": ("reasoning message", "message_id"),
    "REASONING_MESSAGE_END": ("reasoning message", "message_id"),
    "TOOL_CALL_ARGS": ("tool call", "tool_call_id"),
    "TOOL_CALL_END": ("tool call", "tool_call_id"),
    "ACTIVITY_DELTA": ("activity", "message_id"),
}


class Conformance:
    """Checks the normalised events of one response. The method for an event is named after its type."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._started: ag.RunStartedEvent | None = None
        self._openers: dict[tuple[str, str], _Opener] = {}
        """The event that first opened each message, call and activity of the run, by its noun and id."""
        self._owners: dict[tuple[str, str], str | None] = {}
        self._unanswered: set[str] = set()
        """The ids of the run's calls that have no result."""
        self._announced: set[str] = set()
        """The sub-agents that have had a SUBAGENT_STARTED."""
        self._attributed: set[str] = set()
        """The sub-agents that any event has come from."""

    def check(self, event: ag.BaseEvent) -> None:
        kind = event.type.value
        if handler := _HANDLERS.get(kind):
            handler(self, event)
        agent = vars(event).get("subagent_run_id")
        if agent is None:
            return
        self._attributed.add(agent)
        if kind in _CONTINUES:
            noun, field = _CONTINUES[kind]
            self._compare_owner(event, noun, getattr(event, field))

    def _on_run_started(self, event: ag.RunStartedEvent) -> None:
        self._started = event
        self._openers.clear()
        self._owners.clear()
        self._unanswered.clear()
        self._announced.clear()
        self._attributed.clear()
        if event.protocol_version is not None:
            self._check_version(event.protocol_version)

    def _check_version(self, declared: str) -> None:
        version = _version(declared)
        ours = _version(ag.PROTOCOL_VERSION)
        if version is None:
            self._warn("protocol-version", f"The protocolVersion {quoted(declared)} is not a version such as 1.0")
        elif ours is not None and version > ours:
            self._warn("protocol-version", f"The backend speaks AG-UI {declared}, and Gentui {ag.PROTOCOL_VERSION}")

    def _on_run_finished(self, event: ag.RunFinishedEvent) -> None:
        if self._started is not None:
            self._compare_id("runId", self._started.run_id, event.run_id)
            self._compare_id("threadId", self._started.thread_id, event.thread_id)
        if isinstance(event.outcome, ag.RunFinishedInterruptOutcome):
            self._check_interrupt_ids(event.outcome.interrupts)
        elif isinstance(event.outcome, ag.RunFinishedSuccessOutcome) and event.outcome.pending_tool_call_ids:
            self._check_pending(set(event.outcome.pending_tool_call_ids))
        self._check_usage(event)

    def _on_run_error(self, event: ag.RunErrorEvent) -> None:
        self._check_usage(event)

    def _compare_id(self, field: str, started: str, finished: str) -> None:
        if finished != started:
            self._warn("wrong-run-id", f"RUN_FINISHED has the {field} {quoted(finished)}, not {quoted(started)}")

    def _check_interrupt_ids(self, interrupts: list[ag.Interrupt]) -> None:
        counts = Counter(interrupt.id for interrupt in interrupts)
        for id, times in counts.items():
            if times > 1:
                self._warn("duplicate-interrupt", f"{times} interrupts have the id {quoted(id)}")

    def _check_pending(self, pending: set[str]) -> None:
        for id in sorted(pending - self._unanswered):
            self._warn("wrong-pending-calls", f"pendingToolCallIds has {quoted(id)}, which this run did not leave open")
        for id in sorted(self._unanswered - pending):
            self._warn("wrong-pending-calls", f"pendingToolCallIds lacks the unanswered call {quoted(id)}")

    def _check_usage(self, event: ag.RunFinishedEvent | ag.RunErrorEvent) -> None:
        for usage in event.usage or ():
            input_tokens = usage.input_tokens
            output_tokens = usage.output_tokens
            cached = (usage.cached_input_tokens or 0) + (usage.cache_write_input_tokens or 0)
            if input_tokens is not None and cached > input_tokens:
                self._warn("wrong-usage", f"inputTokens is {input_tokens:,}, less than the {cached:,} cached tokens")
            if output_tokens is not None and (usage.reasoning_tokens or 0) > output_tokens:
                self._warn("wrong-usage", f"outputTokens is {output_tokens:,}, less than reasoningTokens")
            if input_tokens is None or output_tokens is None or usage.total_tokens is None:
                continue
            if usage.total_tokens != input_tokens + output_tokens:
                self._warn("wrong-usage", f"totalTokens is {usage.total_tokens:,}, not inputTokens plus outputTokens")

    def _on_text_message_start(self, event: ag.TextMessageStartEvent) -> None:
        first = self._open(event, "message", event.message_id)
        self._compare_field(event, "role", first.role or "assistant", event.role or "assistant")
        self._compare_field(event, "name", first.name, event.name)

    def _on_reasoning_message_start(self, event: ag.ReasoningMessageStartEvent) -> None:
        self._open(event, "reasoning message", event.message_id)

    def _on_tool_call_start(self, event: ag.ToolCallStartEvent) -> None:
        id = event.tool_call_id
        parent = event.parent_message_id
        self._unanswered.add(id)
        first = self._open(event, "tool call", id)
        self._compare_field(event, "toolCallName", first.tool_call_name, event.tool_call_name)
        self._compare_field(event, "parentMessageId", first.parent_message_id, parent)
        if parent is not None and ("message", parent) in self._owners:
            self._compare_owner(event, "message", parent)
            if event.subagent_run_id is None:
                self._owners["tool call", id] = self._owners["message", parent]

    def _on_tool_call_result(self, event: ag.ToolCallResultEvent) -> None:
        """Forget the call. A start that follows its result is another call under that id, which the fold reports."""
        self._unanswered.discard(event.tool_call_id)
        self._openers.pop(("tool call", event.tool_call_id), None)

    def _on_activity_snapshot(self, event: ag.ActivitySnapshotEvent) -> None:
        if event.replace is not False:
            self._openers.pop(("activity", event.message_id), None)
        self._open(event, "activity", event.message_id)

    def _on_subagent_started(self, event: ag.SubagentStartedEvent) -> None:
        id = event.subagent_run_id
        parent = event.parent_subagent_run_id
        if id in self._announced:
            self._warn("reused-subagent-id", f"The sub-agent id {quoted(id)} has already finished in this run")
        elif id in self._attributed:
            self._warn("late-subagent-start", f"The sub-agent {quoted(id)} was announced after its first event")
        if parent is not None and parent not in self._announced:
            self._warn("unknown-parent", f"The sub-agent {quoted(id)} has the unannounced parent {quoted(parent)}")
        self._announced.add(id)

    def _open(self, event: _Opener, noun: str, id: str) -> Any:
        """Note a start, and return the event that first opened this id in the run."""
        if not id:
            self._warn("empty-id", f"{event.type.value} has an empty id")
        first = self._openers.setdefault((noun, id), event)
        if first is event:
            self._owners[noun, id] = event.subagent_run_id
        else:
            self._compare_owner(event, noun, id)
        return first

    def _compare_owner(self, event: Any, noun: str, id: str) -> None:
        """Warn if `event` names another agent than the start of its message or call did. It may name none."""
        agent = event.subagent_run_id
        owner = self._owners.get((noun, id), agent)
        if agent is not None and agent != owner:
            whose = "the main agent" if owner is None else quoted(owner)
            text = f"{event.type.value} is attributed to {quoted(agent)}, but {whose} opened the {noun} {quoted(id)}"
            self._warn("wrong-owner", text)

    def _compare_field(self, event: ag.BaseEvent, field: str, first: str | None, again: str | None) -> None:
        if first and again and first != again:
            text = f"{event.type.value} reopens an id with the {field} {quoted(again)}, not {quoted(first)}"
            self._warn("reopened-differently", text)


# Each `_on_` method, by the type of its event.
_HANDLERS: dict[str, Callable[[Conformance, Any], None]] = {
    name.removeprefix("_on_").upper(): method for name, method in vars(Conformance).items() if name.startswith("_on_")
}


def _version(text: str) -> tuple[int, int] | None:
    """Read MAJOR.MINOR as two numbers."""
    match = re.fullmatch(r"([0-9]{1,9})\.([0-9]{1,9})", text)
    if match is None:
        return None
    return int(match[1]), int(match[2])
