"""Applies one run's normalised events to a conversation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import ag_ui.core as ag

from gentui_core import contract
from gentui_core.approvals.conventions import HELPER_TOOLS, is_held_back, is_helper
from gentui_core.conversation.arguments import ReopenedArguments
from gentui_core.conversation.conversation import Conversation, message_key
from gentui_core.conversation.items import LIVE_OUTPUT_CHARACTERS, Message, Step, Subagent, TextBuffer, ToolCall
from gentui_core.conversation.snapshot import apply_snapshot, merge
from gentui_core.protocol.patch import Patcher, PatchFailed
from gentui_core.protocol.rules import Warn
from gentui_core.protocol.wire import NOTICE_EVENT, TOOL_OUTPUT_EVENT, to_wire
from gentui_core.text import one_line


class Fold:
    """The method for an event is named after its type. Events that change nothing here have none."""

    def __init__(self, conversation: Conversation, warn: Warn) -> None:
        self._conversation = conversation
        self._warn = warn
        self._streaming: set[Message] = set()
        self._steps: dict[tuple[str, str | None], Step] = {}
        self._begun: list[Step | Subagent] = []
        self._patcher = Patcher()
        self._repeats: dict[str, tuple[ag.ToolCallStartEvent, TextBuffer]] = {}
        """Calls that have started again. Their cards stay as they are until it is clear what the backend means."""
        self._reopened: dict[ToolCall, ReopenedArguments] = {}
        self._unreadable: dict[ToolCall, None] = {}
        """Calls that have ended without whole arguments. The backend may yet reopen them to send the rest."""
        self._helpers: list[ToolCall] = []

    def apply(self, event: ag.BaseEvent) -> None:
        handler: Callable[[Any], None] | None = getattr(self, f"_on_{event.type.value.lower()}", None)
        if handler:
            handler(event)

    def close(self, completed: bool) -> None:
        """End what the backend left open."""
        conversation = self._conversation
        for call in list(self._unreadable):
            self._report_unreadable(call)
        for message in list(self._streaming):
            self._end(message)
        for item in self._begun:
            if item.status == "running":
                item.status, item.ended = "done" if completed else "stopped", conversation.now
                conversation.touch(item)

    def _on_run_started(self, event: ag.RunStartedEvent) -> None:
        for message in event.input.messages if event.input else ():
            if message_key(message.role, message.id) not in self._conversation.by_key:
                merge(self._conversation, to_wire(message))

    def _on_text_message_start(self, event: ag.TextMessageStartEvent) -> None:
        message = self._start(event, event.role or "assistant")
        if event.name is not None:
            message.fields["name"] = event.name

    def _on_reasoning_message_start(self, event: ag.ReasoningMessageStartEvent) -> None:
        self._start(event, "reasoning")

    def _on_text_message_content(self, event: ag.TextMessageContentEvent) -> None:
        self._append(event, "assistant")

    def _on_reasoning_message_content(self, event: ag.ReasoningMessageContentEvent) -> None:
        self._append(event, "reasoning")

    def _on_text_message_end(self, event: ag.TextMessageEndEvent) -> None:
        self._end(_annotate(self._message(event, "assistant"), event))

    def _on_reasoning_message_end(self, event: ag.ReasoningMessageEndEvent) -> None:
        self._end(_annotate(self._message(event, "reasoning"), event))

    def _message(self, event: Any, role: str, id: str | None = None) -> Message:
        conversation = self._conversation
        id = event.message_id if id is None else id
        message = conversation.by_key.get(message_key(role, id))
        if message is None:
            owner = conversation.subagent(event.subagent_run_id)
            return conversation.add(Message(id=id, role=role, owner=owner, fields=_tag(event)))
        return message

    def _start(self, event: Any, role: str) -> Message:
        message = self._message(event, role)
        if message.dropped:
            self._conversation.add(message)
        elif message.turn != self._conversation.turn and message.shown:
            self._warn("reused-id", f'The message id "{one_line(message.id, 60)}" belongs to an earlier turn')
            self._conversation.continue_below(message)
        if not isinstance(message.body, TextBuffer):
            message.body = TextBuffer(message.text)
        message.streaming, message.ended = True, None
        self._streaming.add(message)
        self._conversation.touch(_annotate(message, event))
        return message

    def _append(self, event: Any, role: str) -> None:
        message = self._message(event, role)
        if message.dropped or not isinstance(message.body, TextBuffer):
            # A snapshot has removed or replaced it in mid-stream.
            self._start(event, role)
        assert isinstance(message.body, TextBuffer)
        message.body.append(event.delta)
        _annotate(message, event)
        if event.delta and not event.delta.isspace():
            self._conversation.changed(message)
        elif event.delta or event.metadata:
            self._conversation.touch(message)

    def _end(self, message: Message) -> None:
        self._streaming.discard(message)
        message.streaming, message.ended = False, self._conversation.now
        self._conversation.touch(message)

    def _on_tool_call_start(self, event: ag.ToolCallStartEvent) -> None:
        call = self._conversation.calls.get(event.tool_call_id)
        if call is not None and call.turn == self._conversation.turn:
            self._repeats[call.id] = (event, TextBuffer())
            return
        if call is not None:
            self._warn("reused-id", f'The tool call id "{one_line(call.id, 60)}" belongs to an earlier turn')
        self._add_call(event)

    def _end_repeat(self, id: str) -> None:
        """Apply a repeated TOOL_CALL_START, which repeats, corrects or continues a call that has no answer yet."""
        if id not in self._repeats:
            return
        (start, buffer), call = self._repeats.pop(id), self._conversation.calls[id]
        name, arguments, question = start.tool_call_name or call.name, str(buffer), call.question
        answer = None if question is None or question.denied else question.answer
        edited = answer is not None and answer.decision in ("edit", "custom")
        undecided = call.result is None and (question is None or (edited and name == call.name))
        if undecided or not call.name:
            call.name = name
            self._add_arguments(call, arguments)
        elif not call.repeats(name, arguments or call.arguments):
            if call.result is not None:
                self._warn("reused-id", f'The tool call id "{one_line(id, 60)}" was given to two different calls')
            if call.status in ("streaming", "running", "waiting"):
                call.status = "no result"
                self._conversation.touch(call)
            self._add_call(start.model_copy(update={"tool_call_name": name})).buffer = buffer
            return
        if call.result is None and call.status != "rejected":
            call.status = "streaming"
        _annotate(call, start)

    def _add_arguments(self, call: ToolCall, piece: str) -> None:
        reopened = self._reopened.get(call)
        if reopened is None or reopened.text != call.arguments:
            reopened = self._reopened[call] = ReopenedArguments(call.arguments)
        reopened.add(piece)
        call.buffer = TextBuffer(reopened.text)

    def _add_call(self, event: ag.ToolCallStartEvent) -> ToolCall:
        conversation, id = self._conversation, event.tool_call_id
        parent = self._message(event, "assistant", event.parent_message_id or id)
        if parent.role != "assistant":
            parent = self._message(event, "assistant", id)
        if id in conversation.calls and any(call.id == id for call in parent.calls):
            parent = self._message(event, "assistant", f"{id}-{len(conversation.items)}")
        if parent.dropped:
            conversation.add(parent)
        owner = conversation.subagent(event.subagent_run_id) or (
            parent.owner if parent.turn == conversation.turn else None
        )
        call = ToolCall(id=id, name=event.tool_call_name, owner=owner)
        conversation.attach(_annotate(call, event), parent)
        if call.name in HELPER_TOOLS:
            self._helpers.append(call)
        return call

    def _on_tool_call_args(self, event: ag.ToolCallArgsEvent) -> None:
        call = self._conversation.calls[event.tool_call_id]
        (self._repeats[call.id][1] if call.id in self._repeats else call.buffer).append(event.delta)
        self._conversation.touch(_annotate(call, event))

    def _on_tool_call_end(self, event: ag.ToolCallEndEvent) -> None:
        conversation = self._conversation
        self._end_repeat(event.tool_call_id)
        call = _annotate(conversation.calls[event.tool_call_id], event)
        if call.status == "streaming":
            call.status = "running"
        if is_helper(call, conversation.calls):
            call.hidden = True
            conversation.hide(call)
        conversation.touch(call)
        args = call.args
        if args is None:
            self._unreadable[call] = None
        elif call.name in contract.ARGUMENT_READERS:
            self._check(call.name, contract.ARGUMENT_READERS[call.name], args)

    def _report_unreadable(self, call: ToolCall) -> None:
        del self._unreadable[call]
        if call.args is None:
            self._warn("arguments-not-json", f"The arguments of {one_line(call.name, 60)} are not one JSON object")

    def _on_tool_call_result(self, event: ag.ToolCallResultEvent) -> None:
        conversation = self._conversation
        self._end_repeat(event.tool_call_id)
        content = event.content
        body = TextBuffer(content) if isinstance(content, str) else [to_wire(part) for part in content]
        fields = {"toolCallId": event.tool_call_id, **_tag(event)}
        result = _annotate(Message(id=event.message_id, role="tool", body=body, fields=fields), event)
        call = conversation.calls.get(event.tool_call_id)
        if call is None:
            self._warn(
                "unknown-target", f'A result came for the unknown tool call "{one_line(event.tool_call_id, 60)}"'
            )
            call = ToolCall(id=event.tool_call_id, name="", owner=conversation.subagent(event.subagent_run_id))
            conversation.calls[call.id] = call
            conversation.show(call)
        if call.result is not None and (call.result.local or call.result.id == result.id):
            # A model's API takes one result for a call, and the real one says more than our "accepted".
            conversation.remove(call.result, "replaced")
        conversation.add(result, after=call.parent)
        if call in self._unreadable:
            self._report_unreadable(call)
        if is_held_back(call, self._helpers):
            call.output = result.text[-LIVE_OUTPUT_CHARACTERS:]
            conversation.touch(call)
            return
        failed = isinstance(event.raw_event, dict) and event.raw_event.get("status") == "error"
        conversation.set_result(call, result, failed)
        if call.status == "done" and call.name in contract.RESULT_READERS:
            self._check(call.name, contract.RESULT_READERS[call.name], result.text)

    def _on_reasoning_encrypted_value(self, event: ag.ReasoningEncryptedValueEvent) -> None:
        conversation = self._conversation
        keys = [message_key(role, event.entity_id) for role in ("reasoning", "assistant", "tool")]
        message = next(filter(None, map(conversation.by_key.get, keys)), None)
        target = conversation.calls.get(event.entity_id) if event.subtype == "tool-call" else message
        if target is None:
            self._warn(
                "unknown-target", f'An encrypted value came for the unknown id "{one_line(event.entity_id, 60)}"'
            )
            return
        target.fields["encryptedValue"] = event.encrypted_value
        conversation.touch(target)

    def _on_messages_snapshot(self, event: ag.MessagesSnapshotEvent) -> None:
        apply_snapshot(self._conversation, [to_wire(message) for message in event.messages])

    def _on_state_snapshot(self, event: ag.StateSnapshotEvent) -> None:
        self._conversation.set_state(event.snapshot)

    def _on_state_delta(self, event: ag.StateDeltaEvent) -> None:
        patch = [to_wire(operation) for operation in event.delta]
        state, applied = self._patched("the state", self._conversation.state, patch)
        if applied:
            self._conversation.set_state(state, patch)

    def _on_activity_snapshot(self, event: ag.ActivitySnapshotEvent) -> None:
        known = message_key("activity", event.message_id) in self._conversation.by_key
        if not known or event.replace is not False:
            self._set_activity(event, event.content)

    def _on_activity_delta(self, event: ag.ActivityDeltaEvent) -> None:
        name = f'the activity "{one_line(event.message_id, 60)}"'
        message = self._conversation.by_key.get(message_key("activity", event.message_id))
        if message is None:
            self._warn("patch-failed", f"A patch came for {name}, which has had no snapshot")
            return
        content, applied = self._patched(name, message.body, [to_wire(operation) for operation in event.patch])
        if applied and isinstance(content, dict):
            self._set_activity(event, content)
        elif applied:
            self._warn("patch-failed", f"A patch would leave {name} without an object as its content")

    def _set_activity(self, event: Any, content: dict[str, Any]) -> None:
        message = self._message(event, "activity")
        message.body, message.fields["activityType"] = content, event.activity_type
        if message.dropped:
            self._conversation.add(message)
        self._conversation.changed(_annotate(message, event))

    def _patched(self, name: str, document: Any, patch: list[dict[str, Any]]) -> tuple[Any, bool]:
        try:
            return self._patcher.apply(document, patch), True
        except PatchFailed as error:
            self._warn("patch-failed", f"A patch did not apply to {name}: {one_line(str(error), 160)}")
            return document, False

    def _on_step_started(self, event: ag.StepStartedEvent) -> None:
        owner = self._conversation.subagent(event.subagent_run_id)
        step = Step(id=event.step_name, name=event.step_name, owner=owner)
        self._steps[step.name, event.subagent_run_id] = step
        self._begun.append(step)
        self._conversation.show(step)

    def _on_step_finished(self, event: ag.StepFinishedEvent) -> None:
        if step := self._steps.pop((event.step_name, event.subagent_run_id), None):
            step.status, step.ended = "done", self._conversation.now
            self._conversation.touch(step)

    def _on_subagent_started(self, event: ag.SubagentStartedEvent) -> None:
        conversation, id = self._conversation, event.subagent_run_id
        agent = conversation.subagents.get(id)
        if agent is None or agent.turn != conversation.turn:
            parent = event.parent_subagent_run_id
            agent = Subagent(id=id, name=event.name, owner=conversation.subagent(None if parent == id else parent))
            conversation.subagents[id] = agent
            conversation.show(agent)
        agent.name, agent.description, agent.status, agent.ended = event.name, event.description or "", "running", None
        self._begun.append(agent)
        if call := conversation.calls.get(event.parent_tool_call_id or ""):
            call.delegated = True
        conversation.touch(agent)

    def _on_subagent_finished(self, event: ag.SubagentFinishedEvent) -> None:
        suspended = isinstance(event.outcome, ag.SubagentFinishedSuspendedOutcome)
        self._end_subagent(event.subagent_run_id, "waiting" if suspended else "done", contract.as_text(event.result))

    def _on_subagent_error(self, event: ag.SubagentErrorEvent) -> None:
        self._end_subagent(event.subagent_run_id, "failed", event.message)

    def _end_subagent(self, id: str, status: Any, result: str) -> None:
        if agent := self._conversation.subagent(id):
            agent.status, agent.result, agent.ended = status, result, self._conversation.now
            self._conversation.touch(agent)

    def _on_custom(self, event: ag.CustomEvent) -> None:
        value = event.value if isinstance(event.value, dict) else {}
        if event.name == NOTICE_EVENT:
            text = contract.as_text(value.get("text", event.value))
            self._conversation.notice(text, "warning" if value.get("level") == "warning" else "info")
        elif event.name == TOOL_OUTPUT_EVENT and (call := self._conversation.calls.get(str(value.get("toolCallId")))):
            output = call.output + contract.as_text(value.get("delta"))
            call.output = output[-LIVE_OUTPUT_CHARACTERS:]
            call.output_cut |= len(output) > LIVE_OUTPUT_CHARACTERS
            self._conversation.touch(call)

    def _check(self, tool: str, read: Callable[[Any], object], data: Any) -> None:
        try:
            read(data)
        except contract.Misfit as misfit:
            self._warn("tool-contract", f"{tool}: {misfit}")


def _tag(event: Any) -> dict[str, Any]:
    return {} if event.subagent_run_id is None else {"subagentRunId": event.subagent_run_id}


def _annotate(item: Any, event: ag.BaseEvent) -> Any:
    if event.metadata:
        item.fields["metadata"] = {**item.fields.get("metadata", {}), **event.metadata}
    return item
