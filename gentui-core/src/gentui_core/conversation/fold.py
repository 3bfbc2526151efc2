"""Applies one run's normalised events to a conversation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import ag_ui.core as ag

from gentui_core import contract
from gentui_core.approvals.conventions import HELPER_TOOLS, is_held_back, is_helper
from gentui_core.conversation.arguments import ReopenedArguments
from gentui_core.conversation.conversation import Conversation, message_key
from gentui_core.conversation.items import (
    LIVE_OUTPUT_CHARACTERS,
    Message,
    Step,
    Subagent,
    TextBuffer,
    ToolCall,
    WorkStatus,
)
from gentui_core.conversation.snapshot import add_echoed_messages, apply_snapshot
from gentui_core.protocol.document import Document
from gentui_core.protocol.patch import CopyLimit, PatchFailed
from gentui_core.protocol.rules import Warn
from gentui_core.protocol.wire import NOTICE_EVENT, TOOL_OUTPUT_EVENT, to_wire
from gentui_core.text import NAME_LIMIT, one_line, quoted

_REASON_LIMIT = 160


@dataclass
class _Repeat:
    """A second TOOL_CALL_START for one id, and the arguments that have come since."""

    start: ag.ToolCallStartEvent
    arguments: TextBuffer = field(default_factory=TextBuffer)


class Fold:
    """Changes a conversation as the events of one response say.

    The method for an event is named after its type. Events that change nothing here have none.
    """

    def __init__(self, conversation: Conversation, warn: Warn) -> None:
        self._conversation = conversation
        self._warn = warn
        self._streaming: set[Message] = set()
        self._steps: dict[tuple[str, str | None], Step] = {}
        """The open steps, by their name and their sub-agent's id."""
        self._begun: dict[Step | Subagent, None] = {}
        self._copy_limit = CopyLimit()
        self._repeats: dict[str, _Repeat] = {}
        """Calls that have started again. Their cards stay as they are until it is clear what the backend means."""
        self._reopened: dict[ToolCall, ReopenedArguments] = {}
        self._unreadable: dict[ToolCall, None] = {}
        """Calls that have ended without whole arguments. The backend may yet reopen them to send the rest."""
        self._helpers: list[ToolCall] = []
        self._early_agents: dict[str, list[Subagent]] = {}
        """The sub-agents that were announced ahead of the call that runs them, by its id."""
        self._implied = False

    def apply(self, event: ag.BaseEvent, *, implied: bool = False) -> None:
        """Apply an event. An `implied` one was not sent as such, like the end that one chunk puts to another."""
        self._implied = implied
        handler: Callable[[Any], None] | None = getattr(self, f"_on_{event.type.value.lower()}", None)
        if handler:
            handler(event)

    def close(self, completed: bool) -> None:
        """End what the backend left open."""
        conversation = self._conversation
        for call in list(self._unreadable):
            self._report_unreadable(call)
        for message in list(self._streaming):
            self._end_message(message)
        for item in self._begun:
            if item.status == "running":
                item.status = "done" if completed else "stopped"
                item.ended = conversation.now
                conversation.touch(item)

    def _on_run_started(self, event: ag.RunStartedEvent) -> None:
        if event.input is not None:
            add_echoed_messages(self._conversation, event.input.messages)

    def _on_text_message_start(self, event: ag.TextMessageStartEvent) -> None:
        message = self._start_message(event, event.role or "assistant")
        if event.name is not None:
            message.fields["name"] = event.name

    def _on_reasoning_message_start(self, event: ag.ReasoningMessageStartEvent) -> None:
        self._start_message(event, "reasoning")

    def _on_text_message_content(self, event: ag.TextMessageContentEvent) -> None:
        self._append_delta(event, "assistant")

    def _on_reasoning_message_content(self, event: ag.ReasoningMessageContentEvent) -> None:
        self._append_delta(event, "reasoning")

    def _on_text_message_end(self, event: ag.TextMessageEndEvent) -> None:
        self._apply_end(event, "assistant")

    def _on_reasoning_message_end(self, event: ag.ReasoningMessageEndEvent) -> None:
        self._apply_end(event, "reasoning")

    def _apply_end(self, event: Any, role: str) -> None:
        message = self._message_for(event, role, event.message_id)
        _add_metadata(message, event)
        if not self._implied:
            self._conversation.layout.close(message)
        self._end_message(message)

    def _message_for(self, event: Any, role: str, id: str) -> Message:
        """Return the message with this id. If there is none, add one for the agent that `event` comes from."""
        conversation = self._conversation
        message = conversation.by_key.get(message_key(role, id))
        if message is not None:
            return message
        owner = conversation.subagent(event.subagent_run_id)
        return conversation.add(Message(id=id, role=role, owner=owner, fields=_owner_fields(event)))

    def _start_message(self, event: Any, role: str) -> Message:
        message = self._message_for(event, role, event.message_id)
        if message.dropped:
            self._conversation.add(message)
        elif message.turn != self._conversation.turn and message.shown:
            self._warn("reused-id", f"The message id {quoted(message.id)} belongs to an earlier turn")
            self._conversation.continue_below(message)
        if not isinstance(message.body, TextBuffer):
            message.body = TextBuffer(message.text)
        message.streaming = True
        message.ended = None
        self._streaming.add(message)
        _add_metadata(message, event)
        self._conversation.touch(message)
        return message

    def _append_delta(self, event: Any, role: str) -> None:
        message = self._message_for(event, role, event.message_id)
        if message.dropped or not isinstance(message.body, TextBuffer):
            # A snapshot has removed or replaced it in mid-stream.
            self._start_message(event, role)
        assert isinstance(message.body, TextBuffer)
        self._conversation.layout.extend(message, event.delta, self._conversation.now)
        message.body.append(event.delta)
        _add_metadata(message, event)
        if event.delta and not event.delta.isspace():
            self._conversation.changed(message)
        elif event.delta or event.metadata:
            # Spaces cannot make a message visible, so its text need not be looked at.
            self._conversation.touch(message)

    def _end_message(self, message: Message) -> None:
        self._streaming.discard(message)
        message.streaming = False
        message.ended = self._conversation.now
        self._conversation.touch(message)

    def _on_tool_call_start(self, event: ag.ToolCallStartEvent) -> None:
        call = self._conversation.calls.get(event.tool_call_id)
        if call is not None and call.turn == self._conversation.turn:
            self._repeats[call.id] = _Repeat(event)
            return
        if call is not None:
            self._warn("reused-id", f"The tool call id {quoted(call.id)} belongs to an earlier turn")
        self._add_call(event)

    def _apply_repeat(self, id: str) -> None:
        """Apply a repeated TOOL_CALL_START, if this id has one.

        Backends repeat one to correct or continue a call, to announce it again, or to make another under the same id.
        """
        repeat = self._repeats.pop(id, None)
        if repeat is None:
            return
        call = self._conversation.calls[id]
        name = repeat.start.tool_call_name or call.name
        arguments = str(repeat.arguments)
        if not call.name or _may_be_corrected(call, name):
            call.name = name
            self._add_arguments(call, arguments)
        elif not call.repeats(name, arguments or call.arguments):
            self._replace_call(call, repeat, name)
            return
        if call.result is None and call.status != "rejected":
            call.status = "streaming"
        _add_metadata(call, repeat.start)

    def _replace_call(self, old: ToolCall, repeat: _Repeat, name: str) -> None:
        """Give a new card to a different call that came under the id of `old`, whose card stays."""
        if old.result is not None:
            self._warn("reused-id", f"The tool call id {quoted(old.id)} was given to two different calls")
        if old.status in ("streaming", "running", "waiting"):
            old.status = "no result"
            self._conversation.touch(old)
        new = self._add_call(repeat.start.model_copy(update={"tool_call_name": name}))
        new.buffer = repeat.arguments

    def _add_arguments(self, call: ToolCall, piece: str) -> None:
        reopened = self._reopened.get(call)
        if reopened is None or reopened.text != call.arguments:
            reopened = ReopenedArguments(call.arguments)
            self._reopened[call] = reopened
        reopened.add(piece)
        call.buffer = TextBuffer(reopened.text)

    def _add_call(self, event: ag.ToolCallStartEvent) -> ToolCall:
        conversation = self._conversation
        parent = self._parent_for(event)
        owner = conversation.subagent(event.subagent_run_id)
        if owner is None and parent.turn == conversation.turn:
            owner = parent.owner
        call = ToolCall(id=event.tool_call_id, name=event.tool_call_name, owner=owner)
        _add_metadata(call, event)
        conversation.attach(call, parent)
        for agent in self._early_agents.pop(call.id, ()):
            self._join(call, agent)
        if call.name in HELPER_TOOLS:
            self._helpers.append(call)
        return call

    def _parent_for(self, event: ag.ToolCallStartEvent) -> Message:
        """Return the assistant message that is to hold a new call, adding one if the event names none that can."""
        conversation = self._conversation
        id = event.tool_call_id
        parent = self._message_for(event, "assistant", event.parent_message_id or id)
        if parent.role != "assistant":
            parent = self._message_for(event, "assistant", id)
        if id in conversation.calls and any(call.id == id for call in parent.calls):
            # One message cannot hold two calls with the same id.
            parent = self._message_for(event, "assistant", f"{id}-{len(conversation.items)}")
        if parent.dropped:
            conversation.add(parent)
        return parent

    def _on_tool_call_args(self, event: ag.ToolCallArgsEvent) -> None:
        call = self._conversation.calls[event.tool_call_id]
        if call.id in self._repeats:
            self._repeats[call.id].arguments.append(event.delta)
        else:
            call.buffer.append(event.delta)
        _add_metadata(call, event)
        self._conversation.touch(call)

    def _on_tool_call_end(self, event: ag.ToolCallEndEvent) -> None:
        conversation = self._conversation
        self._apply_repeat(event.tool_call_id)
        call = conversation.calls[event.tool_call_id]
        _add_metadata(call, event)
        if call.status == "streaming":
            call.status = "running"
            call.ready = conversation.now
        if is_helper(call, conversation.calls):
            call.hidden = True
            conversation.hide(call)
        conversation.touch(call)
        args = call.args
        if args is None:
            self._unreadable[call] = None
        elif call.name in contract.ARGUMENT_READERS:
            self._check_contract(call.name, contract.ARGUMENT_READERS[call.name], args)

    def _report_unreadable(self, call: ToolCall) -> None:
        """Stop waiting for the rest of a call's arguments, and warn if it never came."""
        del self._unreadable[call]
        if call.args is None:
            name = one_line(call.name, NAME_LIMIT)
            self._warn("arguments-not-json", f"The arguments of {name} are not one JSON object")

    def _on_tool_call_result(self, event: ag.ToolCallResultEvent) -> None:
        conversation = self._conversation
        self._apply_repeat(event.tool_call_id)
        result = _result_message(event)
        call = conversation.calls.get(event.tool_call_id)
        if call is None:
            call = self._add_unknown_call(event)
        if call.result is not None and (call.result.local or call.result.id == result.id):
            # A model's API takes one result for a call, and the real one says more than our "accepted".
            conversation.remove(call.result, "replaced")
        conversation.add(result, after=call.parent)
        if call in self._unreadable:
            self._report_unreadable(call)
        if is_held_back(call, self._helpers):
            # The call has yet to run, so this is shown as its output and not as its result.
            call.output = result.text[-LIVE_OUTPUT_CHARACTERS:]
            conversation.touch(call)
            return
        failed = isinstance(event.raw_event, dict) and event.raw_event.get("status") == "error"
        conversation.set_result(call, result, failed)
        if call.status == "done" and call.name in contract.RESULT_READERS:
            self._check_contract(call.name, contract.RESULT_READERS[call.name], result.text)

    def _add_unknown_call(self, event: ag.ToolCallResultEvent) -> ToolCall:
        """Add a card with no name for a result whose call never came, so that the result is shown."""
        conversation = self._conversation
        self._warn("unknown-target", f"A result came for the unknown tool call {quoted(event.tool_call_id)}")
        call = ToolCall(id=event.tool_call_id, name="", owner=conversation.subagent(event.subagent_run_id))
        conversation.calls[call.id] = call
        conversation.show(call)
        return call

    def _on_reasoning_encrypted_value(self, event: ag.ReasoningEncryptedValueEvent) -> None:
        target = self._encrypted_value_target(event)
        if target is None:
            self._warn("unknown-target", f"An encrypted value came for the unknown id {quoted(event.entity_id)}")
            return
        target.fields["encryptedValue"] = event.encrypted_value
        self._conversation.touch(target)

    def _encrypted_value_target(self, event: ag.ReasoningEncryptedValueEvent) -> Message | ToolCall | None:
        if event.subtype == "tool-call":
            return self._conversation.calls.get(event.entity_id)
        for role in ("reasoning", "assistant", "tool"):
            if message := self._conversation.by_key.get(message_key(role, event.entity_id)):
                return message
        return None

    def _on_messages_snapshot(self, event: ag.MessagesSnapshotEvent) -> None:
        apply_snapshot(self._conversation, event.messages)

    def _on_state_snapshot(self, event: ag.StateSnapshotEvent) -> None:
        self._conversation.state = event.snapshot

    def _on_state_delta(self, event: ag.StateDeltaEvent) -> None:
        patch = [to_wire(operation) for operation in event.delta]
        try:
            self._conversation.state_document.apply(patch, self._copy_limit)
        except PatchFailed as error:
            self._report_failed_patch("the state", error)

    def _on_activity_snapshot(self, event: ag.ActivitySnapshotEvent) -> None:
        known = message_key("activity", event.message_id) in self._conversation.by_key
        if not known or event.replace is not False:
            self._set_activity(event, event.content)

    def _on_activity_delta(self, event: ag.ActivityDeltaEvent) -> None:
        name = f"the activity {quoted(event.message_id)}"
        message = self._conversation.by_key.get(message_key("activity", event.message_id))
        if message is None:
            self._warn("patch-failed", f"A patch came for {name} before any ACTIVITY_SNAPSHOT of it")
            return
        patch = [to_wire(operation) for operation in event.patch]
        if message.document is None or message.document.current is not message.body:
            message.document = Document(message.body)
        document = message.document
        before = document.version
        try:
            document.apply(patch, self._copy_limit)
        except PatchFailed as error:
            self._report_failed_patch(name, error)
        else:
            if isinstance(document.current, dict):
                self._set_activity(event, document.current)
            else:
                document.go_back_to(before)
                self._warn("patch-failed", f"A patch would leave {name} without an object as its content")
        finally:
            # A patch that is taken back leaves the content in another object.
            message.body = document.current

    def _set_activity(self, event: ag.ActivitySnapshotEvent | ag.ActivityDeltaEvent, content: dict[str, Any]) -> None:
        message = self._message_for(event, "activity", event.message_id)
        message.body = content
        message.fields["activityType"] = event.activity_type
        if message.dropped:
            self._conversation.add(message)
        _add_metadata(message, event)
        self._conversation.changed(message)

    def _report_failed_patch(self, name: str, error: PatchFailed) -> None:
        self._warn("patch-failed", f"A patch did not apply to {name}: {one_line(str(error), _REASON_LIMIT)}")

    def _on_step_started(self, event: ag.StepStartedEvent) -> None:
        owner = self._conversation.subagent(event.subagent_run_id)
        step = Step(id=event.step_name, name=event.step_name, owner=owner)
        self._steps[step.name, event.subagent_run_id] = step
        self._begun[step] = None
        self._conversation.show(step)

    def _on_step_finished(self, event: ag.StepFinishedEvent) -> None:
        if step := self._steps.pop((event.step_name, event.subagent_run_id), None):
            step.status = "done"
            step.ended = self._conversation.now
            self._conversation.touch(step)

    def _on_subagent_started(self, event: ag.SubagentStartedEvent) -> None:
        conversation = self._conversation
        agent = conversation.subagents.get(event.subagent_run_id)
        if agent is None or agent.turn != conversation.turn:
            agent = self._add_subagent(event)
        agent.name = event.name
        agent.description = event.description or ""
        agent.status = "running"
        agent.ended = None
        self._begun[agent] = None
        call = conversation.calls.get(event.parent_tool_call_id or "")
        if call is not None and call.turn == conversation.turn:
            self._join(call, agent)
        elif event.parent_tool_call_id:
            self._early_agents.setdefault(event.parent_tool_call_id, []).append(agent)
        conversation.touch(agent)

    def _join(self, call: ToolCall, agent: Subagent) -> None:
        """Show a sub-agent in its call's card, unless the call has returned already and left it to work on."""
        if call.status not in ("done", "failed"):
            self._conversation.layout.join(call, agent, self._begun)

    def _add_subagent(self, event: ag.SubagentStartedEvent) -> Subagent:
        conversation = self._conversation
        parent_id = event.parent_subagent_run_id
        if parent_id == event.subagent_run_id:
            # It names itself as its parent, which it cannot be.
            parent_id = None
        agent = Subagent(id=event.subagent_run_id, name=event.name, owner=conversation.subagent(parent_id))
        conversation.subagents[agent.id] = agent
        conversation.show(agent)
        return agent

    def _on_subagent_finished(self, event: ag.SubagentFinishedEvent) -> None:
        suspended = isinstance(event.outcome, ag.SubagentFinishedSuspendedOutcome)
        status: WorkStatus = "waiting" if suspended else "done"
        self._end_subagent(event.subagent_run_id, status, contract.as_text(event.result))

    def _on_subagent_error(self, event: ag.SubagentErrorEvent) -> None:
        self._end_subagent(event.subagent_run_id, "failed", event.message)

    def _end_subagent(self, id: str, status: WorkStatus, result: str) -> None:
        if agent := self._conversation.subagent(id):
            agent.status = status
            agent.result = result
            agent.ended = self._conversation.now
            self._conversation.touch(agent)

    def _on_custom(self, event: ag.CustomEvent) -> None:
        """Apply our own two CUSTOM events: a notice, and a running tool's output."""
        value = event.value if isinstance(event.value, dict) else {}
        if event.name == NOTICE_EVENT:
            text = contract.as_text(value.get("text", event.value))
            self._conversation.notice(text, "warning" if value.get("level") == "warning" else "info")
        elif event.name == TOOL_OUTPUT_EVENT:
            call = self._conversation.calls.get(str(value.get("toolCallId")))
            if call is not None:
                call.add_output(contract.as_text(value.get("delta")))
                self._conversation.touch(call)

    def _check_contract(self, tool: str, read: Callable[[Any], object], data: Any) -> None:
        """Warn if `read` finds that the tool's widget cannot draw `data`."""
        try:
            read(data)
        except contract.Misfit as misfit:
            self._warn("tool-contract", f"{tool}: {misfit}")


def _may_be_corrected(call: ToolCall, name: str) -> bool:
    """Whether a repeated start, with this name, may change a call's card.

    A card that has a result or a question must go on showing what ran or was asked, unless the user edited the call.
    """
    if call.result is not None:
        return False
    question = call.question
    if question is None:
        return True
    if question.answer is None or question.denied:
        return False
    return question.answer.decision in ("edit", "custom") and name == call.name


def _result_message(event: ag.ToolCallResultEvent) -> Message:
    content = event.content
    body = TextBuffer(content) if isinstance(content, str) else [to_wire(part) for part in content]
    fields = {"toolCallId": event.tool_call_id, **_owner_fields(event)}
    result = Message(id=event.message_id, role="tool", body=body, fields=fields)
    _add_metadata(result, event)
    return result


def _owner_fields(event: Any) -> dict[str, Any]:
    """Return the wire fields that say which sub-agent a message of this event belongs to."""
    if event.subagent_run_id is None:
        return {}
    return {"subagentRunId": event.subagent_run_id}


def _add_metadata(item: Message | ToolCall, event: ag.BaseEvent) -> None:
    if event.metadata:
        item.fields["metadata"] = {**item.fields.get("metadata", {}), **event.metadata}
