"""Runs one conversation with a workflow."""

from __future__ import annotations

import copy
import inspect
from collections.abc import AsyncGenerator
from types import SimpleNamespace
from typing import Any, get_type_hints

from agent_framework import AgentExecutorRequest, AgentResponse, Message, RunContext
from pydantic import TypeAdapter

from gentui_host import events, history, inputs
from gentui_host.errors import HostError
from gentui_host.events import Event
from gentui_host.framework import is_instance
from gentui_host.runners.agent_framework import private_api
from gentui_host.runners.agent_framework.content import contents_of, restore_content, text_in_place_of
from gentui_host.runners.agent_framework.private_api import (
    FUNCTIONAL_WORKFLOW,
    HANDOFF_REQUEST,
    WORKFLOW,
    WORKFLOW_AGENT,
    WORKFLOW_DEFINITION,
)
from gentui_host.runners.agent_framework.run import Run, the_run
from gentui_host.runners.agent_framework.thread import Thread, events_of
from gentui_host.runners.agent_framework.workflow_questions import input_interrupt, review_field
from gentui_host.runners.agent_framework.workflow_state import WorkflowState


class WorkflowThread(Thread):
    def __init__(self, workflow: Any) -> None:
        super().__init__(_name_of(workflow))
        self._workflow = workflow
        self._state = WorkflowState(workflow)
        stand_in = copy.copy(workflow)
        stand_in.run = self._run_workflow
        if is_instance(workflow, (FUNCTIONAL_WORKFLOW,)):
            # This is where the adapter looks for open questions, and only a graph has it.
            vars(stand_in)["_runner_context"] = SimpleNamespace(get_pending_request_info_events=self._open_requests)
        self._adapter = private_api.WorkflowAdapter(stand_in)
        self._requests: dict[str, Any] = {}
        """The event with which the workflow has asked each of its questions."""
        self._has_output = False
        self._handoff_id: str | None = None
        """The request with which a handoff waits for the user's next message."""

    def is_reply_of(self, agent: Any) -> bool:
        executors = getattr(self._workflow, "executors", {})
        members = [id for id, executor in executors.items() if getattr(executor, "agent", None) is agent]
        return any(self._workflow.is_terminal_executor(id) for id in members)

    def share_state(self, session: Any) -> None:
        self._state.copy_to(session)

    def report_state(self) -> None:
        for event in self._state.changes():
            the_run().emit(event)

    async def take_turn(self) -> AsyncGenerator[Event, None]:
        run = the_run()
        request = self.adapter_input(run.request)
        if any(entry["status"] != "resolved" for entry in request["resume"] or ()):
            # After a cancel the adapter would run the workflow again. The open questions make the next turn a rebuild.
            yield events.notice("The workflow's question got no answer, so it does not go on from there.")
            yield events.run_finished(request)
            return
        if self._handoff_id is not None:
            # In an answer, the adapter reads files only in the framework's own form.
            message = Message("user", contents_of(request["messages"][-1])).to_dict()
            answer = {"interruptId": self._handoff_id, "status": "resolved", "payload": [message]}
            request["resume"] = [*(request["resume"] or ()), answer]
        self._handoff_id = None
        self._has_output = False
        self.questions = {}
        for notice in self._state.take(request):
            yield notice
        request.pop("state", None)
        async for event in events_of(self._adapter, request):
            if event["type"] == "RUN_FINISHED" and "outcome" in event:
                event = events.run_finished(request, interrupts=self._mend_interrupts(event["outcome"]["interrupts"]))
            if not self._is_bookkeeping(event):
                yield event
        self.report_state()
        if not self._has_output and not self._requests and run.error is None:
            yield events.notice("The workflow ended without an output. `ctx.yield_output` gives one.", "warning")

    def _safe_answer(self, entry: Event) -> Event:
        """Turn a yes or no to a review into the framework's response. A no without a reason has no such form."""
        field = review_field(self._requests[entry["interruptId"]].response_type)
        if field is None:
            return super()._safe_answer(entry)
        payload = entry.get("payload")
        if entry["status"] != "resolved" or not isinstance(payload, dict):
            payload = {}
        if payload.get("approved") is True:
            return {**entry, "payload": {field: []}}
        if payload.get("reason"):
            return {**entry, "payload": {field: [{"role": "user", "content": str(payload["reason"])}]}}
        return {**entry, "status": "cancelled"}

    def _mend_interrupts(self, interrupts: list[Event]) -> list[Event]:
        """Leave out a handoff's wait, and offer no edit: a member runs the call that it has stored."""
        mended = []
        for interrupt in interrupts:
            if interrupt["reason"] == "tool_call":
                interrupt["responseSchema"]["properties"] = {"approved": {"type": "boolean"}}
                mended.append(interrupt)
            elif interrupt["id"] != self._handoff_id:
                mended.append(input_interrupt(self._requests[interrupt["id"]], interrupt))
        return mended

    def _is_bookkeeping(self, event: Event) -> bool:
        """Return whether an event only repeats a step or a question. No model made the call to `request_info`."""
        if event["type"] == "ACTIVITY_SNAPSHOT":
            return bool(event["activityType"] == "executor")
        if event["type"] in ("TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END"):
            return event["toolCallId"] in (*self.questions, self._handoff_id)
        return bool(event.get("stepName", "").startswith("superstep:"))

    async def _run_workflow(self, message: list[Any] | None = None, **options: Any) -> AsyncGenerator[Any, None]:
        """Run the workflow for the adapter, and yield the events that it is to translate."""
        run = the_run()
        self._requests = {}
        listeners: set[str] = set()
        try:
            first_input = None if message is None else self._first_input(message, run)
            async with self._workflow.run(first_input, **options) as stream:
                async for event in stream:
                    self._take_note(event)
                    # A member that is only told what another has said takes no step.
                    if event.type == "executor_invoked" and getattr(event.data, "should_respond", True) is False:
                        listeners.add(event.executor_id)
                    elif event.type == "executor_completed" and event.executor_id in listeners:
                        listeners.remove(event.executor_id)
                    elif replies := _several_replies_in(event):
                        for reply in replies:
                            run.emit(events.text(events.new_id(), reply))
                    elif not run.has_shown(event.data):
                        yield event
        except Exception as error:
            # The adapter would say only that the workflow failed.
            run.error = error
            raise

    async def _open_requests(self) -> dict[str, Any]:
        return self._requests

    def _take_note(self, event: Any) -> None:
        if event.type == "output":
            self._has_output = True
        elif event.type == "request_info":
            self._requests[event.request_id] = event
            if is_instance(event.data, (HANDOFF_REQUEST,)):
                self._handoff_id = event.request_id
            else:
                self.questions[event.request_id] = event.data

    def _first_input(self, messages: list[Any], run: Run) -> Any:
        """Return the messages as a type that the workflow starts with. The adapter knows only a list of them."""
        restore_content(messages, run.request)
        types = _input_types(self._workflow)
        if list[Message] in types or list[str | Message] in types:
            return messages
        if AgentExecutorRequest in types:
            return AgentExecutorRequest(messages)
        if len(messages) > 1:
            run.emit(
                events.notice("The workflow starts afresh: it takes one message, and cannot be given earlier ones.")
            )
        if Message in types:
            return messages[-1]
        reason = "The workflow starts with a value that holds no file. Let its first executor take a Message."
        for file in inputs.files_of(history.own_messages(run.request)[-1]):
            if text_in_place_of(file) is None:
                for notice in inputs.file_notice(run.request, file, reason):
                    run.emit(notice)
        if not types or any(kind in (str, Any, object) for kind in types):
            return messages[-1].text
        try:
            return TypeAdapter(types[0]).validate_json(messages[-1].text)
        except Exception as error:
            fix = "Send that as JSON, or begin the workflow with an executor that takes a str."
            name = types[0].__name__ if isinstance(types[0], type) else types[0]
            raise HostError(f"The workflow starts with a value of type {name}.", str(error), fix) from error


def _name_of(workflow: Any) -> str:
    """Return a workflow's name, unless that is the random one which its builder has made up."""
    name: str = workflow.name or ""
    return name if name and not name.startswith("WorkflowBuilder-") else "Workflow"


def _several_replies_in(event: Any) -> list[str]:
    """Return the replies of an output that gathers those of several members. The adapter shows only the last."""
    if event.type != "output" or not isinstance(event.data, AgentResponse):
        return []
    replies = [message.text for message in event.data.messages if message.role == "assistant" and message.text]
    return replies if len(replies) > 1 else []


def workflow_in(target: Any) -> Any:
    if is_instance(target, (WORKFLOW_DEFINITION,)):
        return target.build()
    return target.workflow if is_instance(target, (WORKFLOW_AGENT,)) else target


def _input_types(workflow: Any) -> list[Any]:
    if is_instance(workflow, (WORKFLOW,)):
        return list(workflow.input_types)
    hints = get_type_hints(inspect.unwrap(workflow))
    return [hint for name, hint in hints.items() if name != "return" and hint is not RunContext]
