"""Starts or resumes a turn through the adapter, and mends its events."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any

from ag_ui.core import RunAgentInput
from langgraph.types import Command, Interrupt

from gentui_host import events, history, inputs
from gentui_host.errors import HostError, describe
from gentui_host.events import Event
from gentui_host.framework import Request, is_instance
from gentui_host.history import Message
from gentui_host.inputs import StateEdits
from gentui_host.runners.langgraph.adapter import Adapter
from gentui_host.runners.langgraph.feed import Feed, Listener
from gentui_host.runners.langgraph.files import file_notices
from gentui_host.runners.langgraph.frontend_tools import is_for_client
from gentui_host.runners.langgraph.inputs import (
    argument_for,
    as_data,
    editable_keys,
    fields_from_text,
    is_function,
    state_keys,
    takes_messages,
)
from gentui_host.runners.langgraph.messages import (
    NO_RESULT,
    messages_in,
    open_calls,
    result_for,
    results_in,
    whole_conversation,
)
from gentui_host.runners.langgraph.nodes import is_agent
from gentui_host.runners.langgraph.questions import false_if_rejection, is_call_approval
from gentui_host.runners.langgraph.settings import Settings
from gentui_host.runners.langgraph.spans import SpanHandler
from gentui_host.runners.langgraph.state import ThreadState, store_edits

_BREAKPOINT = "breakpoint-"
_NO_KEY = "The graph's state has no such key that can be set. Add it to the state's schema."


class Run:
    """One request, which starts a turn or resumes a paused one."""

    def __init__(self, graph: Any, request: Request, thread: ThreadState) -> None:
        self._spans = SpanHandler()
        self.feed = Feed(request, self._spans, shows_steps=not is_agent(graph))
        self._graph = graph
        self._request = request
        self._thread = thread
        self._settings = Settings(graph, request)
        self._config = self._settings.config()
        self._notices: list[Event] = []
        self._state = request.get("state") or {}
        self._is_known = False
        self._is_resumed = False
        self._answers: dict[str, Any] = {}
        self._declined: set[str] = set()
        self._subagents: list[str] = []

    async def events(self) -> AsyncGenerator[Event, None]:
        stored = await self._graph.aget_state(self._config)
        resume = self._request.get("resume") or []
        open_ids = {question.id for question in self.questions(stored.tasks)}
        # A task that has failed keeps its first answer, and would use it again.
        has_failed = any(task.error for task in stored.tasks)
        if any(has_failed or entry["interruptId"] not in open_ids for entry in resume):
            for event in history.stale_answer(self._request):
                yield event
            return
        waits_for_client = any(is_for_client(interrupt) for interrupt in stored.interrupts)
        self._is_resumed = bool(resume) or (waits_for_client and history.is_answer(self._request))
        self._is_known = stored.created_at is not None
        self._read_answers(resume, stored)
        self._notices += inputs.shape_notices(self._request) + self._settings.notices()
        self._notices += file_notices(self._request, takes_messages=takes_messages(self._graph))
        await self._edit_state(stored)
        messages = [] if self._is_resumed else await self._begin_turn(stored)
        # The thread has its state. Sent again, it would be added to itself by each reducer.
        prepared: Request = self._request | {"messages": messages, "state": {}, "resume": None, "forwardedProps": {}}
        options = {"emit_raw_events": False, "enable_legacy_on_interrupt_event": False}
        adapter = Adapter(name=self._graph.name, graph=self._graph, config=self._config, **options)
        adapter.turn = self
        async with aclosing(self.feed), aclosing(adapter.run(RunAgentInput.model_validate(prepared))) as stream:
            async for event in stream:
                while self.feed.warnings:
                    yield events.notice(self.feed.warnings.pop(0), "warning")
                for mended in self._mend(events.to_wire(event)):
                    yield mended
        self._thread.client_state.mark_run_ended()

    def stream_options(self, graph_input: dict[str, Any]) -> dict[str, Any]:
        """Return what replaces the adapter's arguments to the graph.

        The adapter resumes without the interrupts' ids, and makes the thread's id the context, which no schema takes.
        """
        options: dict[str, Any] = {"stream_mode": "values", "subgraphs": False}
        options["config"] = {**self._config, "callbacks": [Listener(self.feed)], "run_id": self._spans.run_id}
        self._spans.listen()
        options["context"] = self._settings.runtime_context()
        if self._is_resumed:
            options["input"] = Command(resume=self._answers) if self._answers else None
        elif is_function(self._graph):
            options["input"] = argument_for(self._graph, self._request, is_known=self._is_known)
        elif takes_messages(self._graph):
            options["input"] = {**self._settings.graph_input(), **graph_input}
        else:
            fields = fields_from_text(self._graph, inputs.as_plain_text(self._request["messages"][-1]))
            context = {key: graph_input[key] for key in self._settings.adapter_state({}) if key in graph_input}
            options["input"] = {**self._settings.graph_input(), **context, **fields}
        return options

    def questions(self, tasks: Any) -> list[Any]:
        """Return the interrupts that the user can answer. A breakpoint is one, or the run would seem to be complete."""
        interrupts = {each.id: each for task in tasks for each in task.interrupts}
        if tasks and not interrupts:
            names = ", ".join(dict.fromkeys(task.name for task in tasks))
            pause = Interrupt(f"The graph is at a breakpoint. Go on to {names}?", id=_BREAKPOINT + tasks[0].id)
            interrupts[pause.id] = pause
        return [each for each in interrupts.values() if each.id not in self._declined and not is_for_client(each)]

    def _read_answers(self, resume: list[dict[str, Any]], stored: Any) -> None:
        """Sort the answers by interrupt id. A cancel never reaches the graph, which may read any value as a yes."""
        single_calls = {interrupt.id for interrupt in stored.interrupts if is_call_approval(interrupt)}
        for entry in resume:
            question_id = entry["interruptId"]
            if entry["status"] != "resolved":
                self._declined.add(question_id)
            elif question_id in single_calls:
                (self._answers[question_id],) = entry["payload"]["decisions"]
            elif not question_id.startswith(_BREAKPOINT):
                self._answers[question_id] = false_if_rejection(entry.get("payload"))
            elif entry.get("payload") != {"approved": True}:
                self._declined.add(question_id)
        self.feed.runs_graph = bool(self._answers) or not self._declined

    async def _edit_state(self, stored: Any) -> None:
        """Give the thread its first state, or what the user has changed in it."""
        values = {key: stored.values[key] for key in state_keys(self._graph) if key in stored.values}
        edits = self._thread.client_state.take_edits(self._request, as_data(values) if self._is_known else None)
        keys = editable_keys(self._graph)
        lost = {key: value for key, value in edits.changed.items() if key not in keys}
        self._notices += inputs.keys_notice(self._request, "state", lost, _NO_KEY)
        changed = {key: value for key, value in edits.changed.items() if key in keys}
        if self._is_resumed:
            changed.update(self._settings.adapter_state(stored.values))
        removed = [key for key in edits.removed if key in keys]
        await store_edits(self._graph, stored, StateEdits(changed, removed), self._thread)

    async def _begin_turn(self, stored: Any) -> list[Message]:
        """Return the messages that the thread lacks."""
        if stored.tasks:
            # New input discards what the unfinished step has written, and a checkpoint's own config leaves that out.
            stored = await self._graph.aget_state(stored.config)
        sent = whole_conversation(self._request)
        known = messages_in(stored.values)
        has_reducer = not is_instance(self._graph.channels.get("messages"), ("langgraph.channels.LastValue",))
        if not known or not has_reducer:
            return sent
        known_ids = {message.id for message in known}
        known_up_to = [
            index for index, each in enumerate(sent) if each["role"] == "assistant" or each["id"] in known_ids
        ]
        newest = sent[max(known_up_to, default=-1) + 1 :]
        results = results_in(sent)
        missing = [result_for(call_id, results) for call_id in open_calls(known)]
        return missing + [message for message in newest if message["role"] != "tool"]

    def _mend(self, event: Event) -> Iterator[Event]:
        """Add what the adapter leaves out: whose event it is, a tool's status, the result, and a failure's cause."""
        kind = event["type"]
        if kind == "RUN_STARTED":
            yield event
            yield from self._notices
        elif kind == "RUN_ERROR" and (error := self.feed.error):
            code = "AGENT_ERROR" if isinstance(error, HostError) else type(error).__name__
            yield events.run_error(describe(error), code, self.feed.usage)
        elif kind == "RUN_FINISHED":
            yield from self._finish(event)
        elif kind == "STEP_FINISHED" and self.feed.error:
            # The adapter would show the node that failed as done.
            return
        elif kind == "STATE_SNAPSHOT":
            if event["snapshot"] != self._state:
                self._state = event["snapshot"]
                self._thread.client_state.mark_sent(self._state)
                yield event
        elif kind.startswith(("TEXT_", "REASONING_", "TOOL_")):
            if kind == "TOOL_CALL_RESULT":
                event = events.with_status(event, failed=event["toolCallId"] in self.feed.failed)
                if parts := self.feed.result_parts.pop(event["toolCallId"], None):
                    event = events.with_parts(event, parts)
                if event["toolCallId"] in self._subagents:
                    self._subagents.remove(event["toolCallId"])
                    yield events.subagent_finished(event["toolCallId"])
            yield from self._start_subagent(self.feed.agent)
            yield {**event, "subagentRunId": self.feed.agent} if self.feed.agent else event
        else:
            yield event

    def _start_subagent(self, agent: str | None) -> Iterator[Event]:
        if agent is not None and agent not in self._subagents:
            call = self.feed.calls[agent]
            yield from self._start_subagent(call.agent)
            self._subagents.append(agent)
            yield events.subagent_started(agent, call.name, call_id=agent, parent=call.agent)

    def _finish(self, event: Event) -> Iterator[Event]:
        for agent in reversed(self._subagents):
            yield events.subagent_finished(agent, suspended=True)
        is_asking = "outcome" in event
        if self._declined and not is_asking:
            for call_id in history.unanswered_calls(self._request):
                if call_id not in self.feed.answered:
                    yield events.tool_result(call_id, NO_RESULT, failed=True, agent=self.feed.calls[call_id].agent)
            yield events.notice("The graph did not go on.")
        elif not is_asking:
            result = self._result()
            if result is not None:
                event["result"] = result
        yield event

    def _result(self) -> Any:
        """Return the answer as data, or None if it is the messages that have been shown."""
        values = self.feed.values
        if is_function(self._graph):
            return None if messages_in(values) else as_data(values)
        if takes_messages(self._graph):
            return as_data(values.get("structured_response"))
        return self._state
