"""LangGraph's graphs, and with them LangChain's `create_agent`, run by the official adapter, ag-ui-langgraph.

`_Run` prepares the adapter's request and mends its events. `_Feed` mends the LangChain events that the adapter reads.
"""

from __future__ import annotations

import asyncio
import copy
import inspect
import json
import sys
import traceback
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import cache, partial
from types import CellType, FunctionType
from typing import Any, ClassVar, get_origin

from gentui_host import events, history
from gentui_host.errors import HostError, describe
from gentui_host.events import Event
from gentui_host.framework import MAX_THREADS, Framework, Request, Source, is_instance, trace_exception
from gentui_host.history import Message
from gentui_host.imports import defer_package_init

_NOT_STATE = ("messages", "structured_response", "tools", "ag-ui", "copilotkit")
_TEXT_KEYS = ("input", "user_input", "question", "query", "prompt", "message", "request", "task", "topic", "text")
_WAITS_FOR_CLIENT = "gentui:frontend-tool"
_BREAKPOINT = "breakpoint-"
_NO_RESULT = "This call has no result. It was cancelled, or the run ended before it did."


class LangGraph(Framework):
    name = "LangGraph"
    agent_classes = ("langgraph.pregel.main.Pregel",)
    builder_classes = ("langgraph.graph.state.StateGraph",)
    adapter: ClassVar[dict[str, str]] = {"ag_ui_langgraph": "ag-ui-langgraph==0.0.47"}

    def __init__(self, source: Source) -> None:
        from langgraph.store.memory import InMemoryStore

        super().__init__(source)
        graph = source.agent
        if is_instance(graph, self.builder_classes):
            try:
                graph = graph.compile()
            except ValueError as error:
                raise HostError("The graph does not compile", str(error)) from error
        _adapter_class()
        self._graph = _ready_to_run(graph)
        if graph.store is None:
            self._graph.store = InMemoryStore()
        self._savers: dict[str, Any] = {}
        """Ours, one for each thread. The least recently used come first."""

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        graph = _with_frontend_tools(self._graph, request)
        graph.checkpointer = await _mended_saver(self._saver_for(request["threadId"]), request["threadId"])
        async with aclosing(_Run(graph, request).events()) as stream:
            async for event in stream:
                yield event

    def _saver_for(self, thread_id: str) -> Any:
        from langgraph.checkpoint.memory import InMemorySaver

        if not isinstance(self._graph.checkpointer, bool | None):
            return self._graph.checkpointer
        saver = self._savers.pop(thread_id, None) or InMemorySaver(serde=_AnyValueSerializer())
        self._savers[thread_id] = saver
        if len(self._savers) > MAX_THREADS:
            del self._savers[next(iter(self._savers))]
        # Every step has its own copy of all the messages, and only the newest is needed.
        written = [key for key in sorted(saver.blobs) if saver.blobs[key][0] != "empty"]
        newest = {key[:-1]: key for key in written}
        saver.blobs = {key: saver.blobs[key] for key in newest.values()}
        return saver


@cache
def _adapter_class() -> Any:
    """Return our subclass of the adapter. It and `_Feed._result` are all that use the adapter's private names."""
    defer_package_init("ag_ui_langgraph")
    from ag_ui.core import StateSnapshotEvent
    from ag_ui_langgraph.agent import LangGraphAgent

    class Adapter(LangGraphAgent):
        turn: _Run

        async def prepare_stream(self, input: Any, agent_state: Any, config: Any) -> Any:
            """Hide the stored thread, or the adapter would answer a new message by repeating an open question."""
            prepared = await super().prepare_stream(input, agent_state._replace(values={}, tasks=()), config)
            return {**prepared, "stream": self.turn.feed.read(prepared["stream"], self)}

        def get_stream_kwargs(self, input: Any, **options: Any) -> dict[str, Any]:
            return {**super().get_stream_kwargs(input, **options), **self.turn.stream_options(input)}

        def get_schema_keys(self, config: Any) -> dict[str, list[str]]:
            """Read the keys from the graph. The adapter builds JSON schemas, which is slow and fails for some types."""
            return {"input": _input_keys(self.graph), "output": _state_keys(self.graph)}

        def get_state_snapshot(self, state: Any) -> Any:
            return _as_data({key: state[key] for key in _state_keys(self.graph) if key in state})

        async def get_state_and_messages_snapshots(self, config: Any) -> AsyncGenerator[Any, None]:
            """Leave out the messages. The client would drop those of sub-agents and subgraphs, which they lack."""
            stored = await self.graph.aget_state(config)
            yield StateSnapshotEvent(snapshot=self.get_state_snapshot(stored.values))

        def _current_lane(self) -> str:
            """Keep each model call apart. With the adapter's one lane, the texts of parallel nodes are mixed."""
            return self.turn.feed.lane

        def _collect_interrupts(self, tasks: Any) -> list[Any]:
            return self.turn.questions(tasks)

        def _interrupts_to_agui(self, interrupts: Any) -> list[Any]:
            """Put back the whole question. The adapter drops its schema, and any key named `config` or `runtime`."""
            questions: list[Any] = super()._interrupts_to_agui(interrupts)
            for question, interrupt in zip(questions, interrupts, strict=True):
                value = interrupt.value
                schema = getattr(interrupt, "response_schema", None)
                if _is_call_approval(interrupt):
                    value = _as_batch_of_one(value, schema)
                    schema = None
                question.metadata["langgraph"]["raw"] = _as_data(value)
                question.response_schema = schema or question.response_schema
                question.tool_call_id = question.tool_call_id or self.turn.feed.askers.get(interrupt.id)
            return questions

    return Adapter


class _Run:
    """One request, which starts a turn or resumes a paused one."""

    def __init__(self, graph: Any, request: Request) -> None:
        self.feed = _Feed(request, shows_steps=not _is_agent(graph))
        self._graph = graph
        self._request = request
        self._props = request.get("forwardedProps") or {}
        self._config = {"configurable": {**self._props.get("configurable", {}), "thread_id": request["threadId"]}}
        self._state = request.get("state") or {}
        self._is_known = False
        self._is_resumed = False
        self._answers: dict[str, Any] = {}
        self._declined: set[str] = set()
        self._subagents: list[str] = []

    async def events(self) -> AsyncGenerator[Event, None]:
        from ag_ui.core import RunAgentInput

        stored = await self._graph.aget_state(self._config)
        resume = self._request.get("resume") or []
        open_ids = {question.id for question in self.questions(stored.tasks)}
        # A task that has failed keeps its first answer, and would use it again.
        has_failed = any(task.error for task in stored.tasks)
        if any(has_failed or entry["interruptId"] not in open_ids for entry in resume):
            for event in history.stale_answer(self._request):
                yield event
            return
        waits_for_client = any(_is_for_client(interrupt) for interrupt in stored.interrupts)
        self._is_resumed = bool(resume) or (waits_for_client and history.is_answer(self._request))
        self._is_known = stored.created_at is not None
        self._read_answers(resume, stored)
        messages = [] if self._is_resumed else await self._begin_turn(stored)
        # The thread has its state. Sent again, it would be added to itself by each reducer.
        prepared = self._request | {"messages": messages, "state": {}, "resume": None, "forwardedProps": {}}
        options = {"emit_raw_events": False, "enable_legacy_on_interrupt_event": False}
        adapter = _adapter_class()(name=self._graph.name, graph=self._graph, config=self._config, **options)
        adapter.turn = self
        async with aclosing(self.feed), aclosing(adapter.run(RunAgentInput.model_validate(prepared))) as stream:
            async for event in stream:
                while self.feed.warnings:
                    yield events.notice(self.feed.warnings.pop(0), "warning")
                for mended in self._mend(events.to_wire(event)):
                    yield mended

    def stream_options(self, graph_input: dict[str, Any]) -> dict[str, Any]:
        """Return what replaces the adapter's arguments to the graph.

        The adapter resumes without the interrupts' ids, and makes the thread's id the context, which no schema takes.
        """
        from langgraph.types import Command

        options: dict[str, Any] = {"stream_mode": "values", "subgraphs": False, "context": None}
        options["config"] = {**self._config, "callbacks": [_listener_class()(self.feed)]}
        if self._graph.context_schema is not None:
            options["context"] = _context(self._graph.context_schema, self._props.get("context", {}))
        if self._is_resumed:
            options["input"] = Command(resume=self._answers) if self._answers else None
        elif _is_function(self._graph):
            options["input"] = _argument_for(self._graph, self._request, is_known=self._is_known)
        elif "messages" not in _input_keys(self._graph):
            options["input"] = _fields_from_text(self._graph, history.text_of(self._request["messages"][-1]))
        return options

    def questions(self, tasks: Any) -> list[Any]:
        """Return the interrupts that the user can answer. A breakpoint is one, or the run would seem to be complete."""
        from langgraph.types import Interrupt

        interrupts = {each.id: each for task in tasks for each in task.interrupts}
        if tasks and not interrupts:
            names = ", ".join(dict.fromkeys(task.name for task in tasks))
            pause = Interrupt(f"The graph is at a breakpoint. Go on to {names}?", id=_BREAKPOINT + tasks[0].id)
            interrupts[pause.id] = pause
        return [each for each in interrupts.values() if each.id not in self._declined and not _is_for_client(each)]

    def _read_answers(self, resume: list[dict[str, Any]], stored: Any) -> None:
        """Sort the answers by interrupt id. A cancel never reaches the graph, which may read any value as a yes."""
        single_calls = {interrupt.id for interrupt in stored.interrupts if _is_call_approval(interrupt)}
        for entry in resume:
            question_id = entry["interruptId"]
            if entry["status"] != "resolved":
                self._declined.add(question_id)
            elif question_id in single_calls:
                (self._answers[question_id],) = entry["payload"]["decisions"]
            elif not question_id.startswith(_BREAKPOINT):
                self._answers[question_id] = _false_if_rejection(entry.get("payload"))
            elif entry.get("payload") != {"approved": True}:
                self._declined.add(question_id)
        self.feed.runs_graph = bool(self._answers) or not self._declined

    async def _begin_turn(self, stored: Any) -> list[Message]:
        """Return the messages that the thread lacks, and give a new thread the request's state."""
        if not self._is_known:
            await _store_state(self._graph, self._config, self._state)
        elif stored.tasks:
            # New input discards what the unfinished step has written, and a checkpoint's own config leaves that out.
            stored = await self._graph.aget_state(stored.config)
        sent = _whole_conversation(self._request)
        known = _messages_in(stored.values)
        has_reducer = not is_instance(self._graph.channels.get("messages"), ("langgraph.channels.LastValue",))
        if not known or not has_reducer:
            return sent
        known_ids = {message.id for message in known}
        known_up_to = [
            index for index, each in enumerate(sent) if each["role"] == "assistant" or each["id"] in known_ids
        ]
        newest = sent[max(known_up_to, default=-1) + 1 :]
        results = _results_in(sent)
        missing = [_result_for(call_id, results) for call_id in _open_calls(known)]
        return missing + [message for message in newest if message["role"] != "tool"]

    def _mend(self, event: Event) -> Iterator[Event]:
        """Add what the adapter leaves out: whose event it is, a tool's status, the result, and a failure's cause."""
        kind = event["type"]
        if kind == "RUN_ERROR" and (error := self.feed.error):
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
                yield event
        elif kind.startswith(("TEXT_", "REASONING_", "TOOL_")):
            if kind == "TOOL_CALL_RESULT":
                event = events.with_status(event, failed=event["toolCallId"] in self.feed.failed)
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
                    yield events.tool_result(call_id, _NO_RESULT, failed=True, agent=self.feed.calls[call_id].agent)
            yield events.notice("The graph did not go on.")
        elif not is_asking:
            result = self._result()
            if result is not None:
                event["result"] = result
        yield event

    def _result(self) -> Any:
        """Return the answer as data, or None if it is the messages that have been shown."""
        values = self.feed.values
        if _is_function(self._graph):
            return None if _messages_in(values) else _as_data(values)
        if "messages" in _input_keys(self._graph):
            return _as_data(values.get("structured_response"))
        return self._state


@dataclass
class _Call:
    name: str
    arguments: Any
    agent: str | None
    """The call inside which it was made. Work inside a tool is shown as a sub-agent."""


class _Feed:
    """Passes LangChain's events to the adapter, in the shapes that it reads without loss.

    It loses the text of a last chunk, the arguments of a call that comes whole, a chunk's second call, a failed tool,
    and whatever was not streamed. So it gets each text by itself, and each call and result once a node has returned it.
    """

    def __init__(self, request: Request, *, shows_steps: bool) -> None:
        self.runs_graph = True
        self.warnings: list[str] = []
        self.lane = ""
        self.agent: str | None = None
        """Whose event the adapter is reading."""
        self.values: Any = {}
        self.error: Exception | None = None
        self.usage: list[Event] = []
        self.is_closed = False
        self.call_of: dict[str, str] = {}
        """The call that each of LangChain's tool runs is for."""
        self.pooled: set[str] = set()
        """The calls that a ToolNode runs side by side in one task."""
        self.askers: dict[str, str] = {}
        """The call that has raised each interrupt."""
        self.calls: dict[str, _Call] = {}
        self.answered: set[str] = set()
        self.failed: set[str] = set()
        self._shows_steps = shows_steps
        self._stream: Any = None
        self._adapter: Any = None
        self._user_ids = {message["id"] for message in request["messages"] if message["role"] == "user"}
        self._texts: set[tuple[str | None, str]] = set()
        self._streamed: set[str] = set()
        self._parent_of: dict[str, str] = {}
        self._outcomes: dict[str, Any] = {}
        """What the tools have returned or raised. It is shown for a call that gets no result from its node."""
        self._tasks: dict[str, dict[str, str]] = {}
        """For each unfinished task, whether its calls are running or done."""
        for message in _this_turn(request):
            agent = message.get("subagentRunId")
            if message["role"] == "tool":
                self.answered.add(message["toolCallId"])
            elif message["role"] == "assistant":
                self._texts.add((agent, history.text_of(message)))
                for call in message.get("toolCalls") or ():
                    function = call["function"]
                    self.calls[call["id"]] = _Call(function["name"], _json_object(function["arguments"]), agent)

    async def read(self, stream: Any, adapter: Any) -> AsyncGenerator[Event, None]:
        self._stream = stream
        self._adapter = adapter
        try:
            while self.runs_graph and (event := await anext(stream, None)):
                for mended in self._mend(event):
                    yield mended
            self._check_questions()
        except Exception as error:
            self.error = error
            if not isinstance(error, HostError) and error not in self._outcomes.values():
                trace_exception(error)
        for mended in self._outcomes_of(list(self._outcomes)):
            yield mended
        if self.error is not None:
            yield {"event": "error", "data": {"message": type(self.error).__name__}}

    async def aclose(self) -> None:
        """End the graph's run, which the adapter leaves going when it is closed."""
        self.is_closed = True
        if self._stream is not None:
            await self._stream.aclose()

    def _mend(self, event: Event) -> Iterator[Event]:
        kind = event["event"]
        data = event["data"]
        metadata = event["metadata"]
        callers = [self.call_of[run] for run in event["parent_ids"] if run in self.call_of]
        self.agent = callers[-1] if callers else None
        self.lane = event["run_id"]
        is_node = event["name"] == metadata.get("langgraph_node") and "langsmith:hidden" not in event["tags"]
        if kind.startswith("on_chat_model"):
            yield from self._on_model(event)
        elif kind.startswith("on_tool"):
            yield from self._on_tool(event)
        elif kind == "on_custom_event":
            if event["name"] == "manually_emit_message":
                self._texts.add((self.agent, data["message"]))
            yield _fed(kind, data, name=event["name"])
        elif kind == "on_chain_stream" and not event["parent_ids"]:
            # The adapter would take any chain's output for the state, and so ignore the reducers.
            self.values = data["chunk"]
            step = self._adapter.active_run["node_name"]
            if isinstance(self.values, dict):
                yield _fed("on_chain_end", {"output": self.values}, metadata={"langgraph_node": step})
        elif kind == "on_chain_start" and is_node and self._shows_steps and len(event["parent_ids"]) == 1:
            yield _fed(kind, {}, metadata={"langgraph_node": event["name"]})
        elif kind == "on_chain_end" and is_node:
            yield from self._on_node_end(event)

    def _on_model(self, event: Event) -> Iterator[Event]:
        metadata = event["metadata"]
        is_silent = "nostream" in event["tags"] or "lc_internal_call" in metadata
        is_silent = is_silent or metadata.get("emit-messages") is False
        if event["event"] == "on_chat_model_start":
            # A node that has its own loop of model and tools may never return the results.
            calls = self._tasks.get(metadata.get("langgraph_checkpoint_ns"), {})
            yield from self._outcomes_of([call_id for call_id in calls if calls[call_id] == "done"])
        elif event["event"] == "on_chat_model_stream" and not is_silent:
            self._streamed.add(self.lane)
            yield from self._content(event["data"]["chunk"])
        elif event["event"] == "on_chat_model_end":
            message = event["data"]["output"]
            if not is_silent:
                self._texts.add((self.agent, message.text))
                if self.lane not in self._streamed:
                    yield from self._content(message)
            for call in getattr(message, "tool_calls", ()):
                self._parent_of[call["id"]] = self.lane
                # Some models give the same ids every time.
                self.calls.pop(call["id"], None)
                self.answered.discard(call["id"])
                self.failed.discard(call["id"])
            if tokens := getattr(message, "usage_metadata", None):
                self.usage.append({f"{kind}Tokens": tokens[f"{kind}_tokens"] for kind in ("input", "output", "total")})
            yield self._chunk(content="")
            yield event | {"metadata": {key: metadata.get(key) for key in ("ls_provider", "ls_model_name")}}

    def _on_tool(self, event: Event) -> Iterator[Event]:
        data = event["data"]
        calls = self._tasks.setdefault(event["metadata"].get("langgraph_checkpoint_ns", ""), {})
        if event["event"] == "on_tool_start":
            waiting = [key for key, call in self.calls.items() if call.agent == self.agent and key not in self.answered]
            same = _Call(event["name"], data["input"], self.agent)
            alike = [key for key in waiting if self.calls[key] == same and key not in calls]
            # A tool that is given only the arguments does not know its call.
            call_id = self.call_of.setdefault(self.lane, alike[0] if alike else self.lane)
            calls[call_id] = "running"
            if call_id in self.answered:
                self.warnings.append(f"{event['name']} is running again.")
            if call_id not in self.calls:
                yield from self._call({"id": call_id, "name": event["name"], "args": data["input"]})
            return
        call_id = self.call_of[self.lane]
        error = data.get("error")
        if is_instance(error, ("langgraph.errors.GraphInterrupt",)):
            for interrupt in error.args[0]:
                self.askers.setdefault(interrupt.id, call_id)
        elif not is_instance(error, ("langgraph.errors.GraphBubbleUp",)):
            calls[call_id] = "done"
            self._outcomes[call_id] = data.get("output") if error is None else error
            if isinstance(error, Exception):
                trace_exception(error)

    def _on_node_end(self, event: Event) -> Iterator[Event]:
        agent = self.agent
        messages = _messages_in(event["data"].get("output"))
        earlier = [index for index, message in enumerate(messages) if message.id in self._user_ids]
        for message in messages[max(earlier, default=-1) + 1 :]:
            self.agent = agent
            if message.type == "tool":
                yield from self._result(message.tool_call_id, message)
            elif message.type in ("ai", "AIMessageChunk"):
                yield from self._reply(message)
        yield from self._outcomes_of(list(self._tasks.pop(event["metadata"]["langgraph_checkpoint_ns"], ())))

    def _reply(self, message: Any) -> Iterator[Event]:
        self.lane = events.new_id()
        if message.text and (self.agent, message.text) not in self._texts:
            self._texts.add((self.agent, message.text))
            yield from self._content(message)
            yield self._chunk(content="")
            yield _fed("on_chat_model_end", {})
        for call in [*message.tool_calls, *message.invalid_tool_calls]:
            is_shown = self.calls.get(call["id"]) == _Call(call["name"], call["args"], self.agent)
            if call["id"] and not is_shown and call["id"] not in self.answered:
                yield from self._call(call)
        for call in message.invalid_tool_calls:
            yield from self._result(call["id"], ValueError(call.get("error") or "The arguments are not valid JSON."))

    def _content(self, message: Any) -> Iterator[Event]:
        for block in message.content_blocks:
            if block["type"] in ("text", "reasoning") and block.get(block["type"]):
                yield self._chunk(content=[block])

    def _call(self, call: dict[str, Any]) -> Iterator[Event]:
        self.calls[call["id"]] = _Call(call["name"], call["args"], self.agent)
        arguments = call["args"] if isinstance(call["args"], str) else events.to_json(call["args"])
        parent = self._parent_of.get(call["id"], self.lane)
        yield self._chunk(id=parent, tool_call_chunks=[{"id": call["id"], "name": call["name"] or "unnamed"}])
        yield self._chunk(tool_call_chunks=[{"args": arguments}])
        yield _fed("on_chat_model_end", {})

    def _outcomes_of(self, call_ids: list[str]) -> Iterator[Event]:
        for call_id in call_ids:
            if call_id in self._outcomes:
                outcome = self._outcomes[call_id]
                results = [each for each in _messages_in(outcome) if getattr(each, "tool_call_id", "") == call_id]
                yield from self._result(call_id, results[0] if results else outcome)

    def _result(self, call_id: str, result: Any) -> Iterator[Event]:
        from langchain_core.messages import ToolMessage

        if call_id in self.answered or call_id not in self.calls:
            return
        self.answered.add(call_id)
        has_raised = isinstance(result, BaseException) or isinstance(self._outcomes.get(call_id), BaseException)
        if has_raised or getattr(result, "status", "") == "error":
            self.failed.add(call_id)
        if isinstance(result, BaseException):
            content = f"{type(result).__name__}: {result}"
        elif isinstance(result, ToolMessage):
            content = result.content
        else:
            content = result if isinstance(result, str) else events.to_json(result)
        self.agent = self.calls[call_id].agent
        # Otherwise the adapter would show a call from before a pause again.
        self._adapter.active_run["streamed_tool_call_ids"].add(call_id)
        yield _fed("on_tool_end", {"output": ToolMessage(content, id=events.new_id(), tool_call_id=call_id)})

    def _chunk(self, **fields: Any) -> Event:
        return _fed("on_chat_model_stream", {"chunk": {"id": self.lane, **fields}})

    def _check_questions(self) -> None:
        """Check the tasks that wait for an answer. A task's calls share its answers, and they all run again."""
        for calls in self._tasks.values():
            asking = [call_id for call_id in calls if calls[call_id] == "running"]
            if len(asking) > 1 or self.pooled.intersection(asking):
                title = f"{self.calls[asking[0]].name} asked a question while its node was running another call."
                why = "LangGraph could give your answer to the wrong one, so Gentui has not asked."
                fix = "Add a plain ToolNode to the graph as a node of its own, or run one call at a time."
                raise HostError(title, why, fix)
            done = [self.calls[call_id].name for call_id in calls if calls[call_id] == "done"]
            if done:
                names = ", ".join(done)
                self.warnings.append(f"After any answer, LangGraph starts this node again, and so runs {names} again.")


def _fed(kind: str, data: Any, **fields: Any) -> Event:
    return {"event": kind, "data": data, **fields}


@cache
def _listener_class() -> Any:
    from langchain_core.callbacks import BaseCallbackHandler

    class Listener(BaseCallbackHandler):
        """Notes each tool's call, which the events lack. After a stop it ends the work in threads."""

        run_inline = True

        def __init__(self, feed: _Feed) -> None:
            self._feed = feed

        def on_tool_start(self, *_: Any, **run: Any) -> None:
            self.on_llm_new_token()
            if run.get("tool_call_id"):
                self._feed.call_of[str(run["run_id"])] = run["tool_call_id"]
                if _is_in_pool_of_calls():
                    self._feed.pooled.add(run["tool_call_id"])

        def on_llm_new_token(self, *_: Any, **run: Any) -> None:
            if self._feed.is_closed:
                raise asyncio.CancelledError

    return Listener


# Messages, state and input


def _messages_in(value: Any) -> list[Any]:
    """Return the messages in a state, or in what a node or a tool has returned."""
    from langchain_core.messages import BaseMessage, convert_to_messages
    from langgraph.types import Command

    if isinstance(value, BaseMessage):
        return [value]
    if isinstance(value, Command):
        return _messages_in(value.update)
    if isinstance(value, list):
        return [message for part in value for message in _messages_in(part)]
    written = value.get("messages", []) if isinstance(value, dict) else getattr(value, "messages", [])
    written = getattr(written, "value", written)  # Of an Overwrite.
    with suppress(ValueError, NotImplementedError):
        return list(convert_to_messages(written if isinstance(written, list) else [written]))
    return []


def _open_calls(messages: list[Any]) -> list[str]:
    """Return those of a stored thread's last calls that have no result. Models refuse such a history."""
    answered = set()
    for message in reversed(messages):
        if message.type != "tool":
            return [call["id"] for call in getattr(message, "tool_calls", ()) if call["id"] not in answered]
        answered.add(message.tool_call_id)
    return []


def _this_turn(request: Request) -> list[Message]:
    messages: list[Message] = request["messages"]
    users = [index for index, message in enumerate(messages) if message["role"] == "user"]
    return messages[max(users, default=-1) + 1 :]


def _results_in(messages: list[Message]) -> dict[str, Message]:
    return {message["toolCallId"]: message for message in messages if message["role"] == "tool"}


def _result_for(call_id: str, results: dict[str, Message]) -> Message:
    absent = {"id": events.new_id(), "role": "tool", "toolCallId": call_id, "content": _NO_RESULT, "error": _NO_RESULT}
    return results.get(call_id, absent)


def _is_function(graph: Any) -> bool:
    """Return whether the graph is an `@entrypoint`, which has one argument and no state."""
    return not hasattr(graph, "builder")


def _argument_for(function: Any, request: Request, *, is_known: bool) -> Any:
    """Return the one argument of an `@entrypoint`, going by its annotation."""
    from ag_ui.core import RunAgentInput
    from ag_ui_langgraph.utils import agui_messages_to_langchain

    annotation = function.InputType
    if (get_origin(annotation) or annotation) is list:
        (node,) = function.nodes.values()
        remembers = is_known and "previous" in getattr(node.bound, "func_accepts", ())
        messages = _whole_conversation(request)[-1:] if remembers else _whole_conversation(request)
        return agui_messages_to_langchain(RunAgentInput.model_validate({**request, "messages": messages}).messages)
    text = history.text_of(request["messages"][-1])
    if annotation is str:
        return text
    return _json_object(text) or text


def _whole_conversation(request: Request) -> list[Message]:
    """Return the request's messages in a form that models accept: with a result for each call, and no reasoning.

    Providers refuse reasoning that has lost its signature.
    """
    sent = [each for each in history.own_messages(request) if each["role"] not in ("reasoning", "activity")]
    return sent + [_result_for(call_id, {}) for call_id in history.unanswered_calls({"messages": sent})]


def _input_keys(graph: Any) -> list[str]:
    if _is_function(graph):
        return []
    return [key for key in graph.builder.schemas[graph.builder.input_schema] if key in graph.channels]


def _state_keys(graph: Any) -> list[str]:
    if _is_function(graph):
        return []
    keys = graph.output_channels if _is_agent(graph) else graph.stream_channels_list
    return [key for key in keys if key in graph.channels and key not in _NOT_STATE]


def _fields_from_text(graph: Any, text: str) -> dict[str, Any]:
    """Return the input of a graph without messages. The adapter would run it with none."""
    keys = _input_keys(graph)
    given = _json_object(text)
    if given and given.keys() <= set(keys):
        return given
    texts = [key for key in keys if graph.channels[key].ValueType in (str, str | None)]
    usual = [key for key in _TEXT_KEYS if key in texts]
    if given is None and (usual or len(texts) == 1):
        return {(usual or texts)[0]: text}
    fix = f"Send a JSON object with any of these keys: {', '.join(keys)}."
    raise HostError('This graph has no "messages", and your message does not fit its input.', fix=fix)


def _context(schema: Any, values: dict[str, Any]) -> Any:
    try:
        return schema(**values)
    except (TypeError, ValueError) as error:
        fix = 'Give its fields defaults, or send them in the forwarded props as {"context": {...}}.'
        raise HostError(f"The graph needs a {schema.__name__} as its context.", str(error), fix) from error


async def _store_state(graph: Any, config: Any, state: Any) -> None:
    """Begin a thread with the request's state. As the adapter's input, it would lose its types and some keys."""
    from langgraph.checkpoint.base import empty_checkpoint
    from pydantic import PydanticUserError, TypeAdapter

    checkpoint = empty_checkpoint()
    for key in set(_state_keys(graph)) & set(state):
        checkpoint["channel_values"][key] = state[key]
        checkpoint["channel_versions"][key] = graph.checkpointer.get_next_version(None, None)
        with suppress(PydanticUserError, ValueError):
            typed = TypeAdapter(graph.channels[key].ValueType).validate_python(state[key])
            if _as_data(typed) == state[key]:
                checkpoint["channel_values"][key] = typed
    if checkpoint["channel_values"]:
        at_root = {"configurable": {**config["configurable"], "checkpoint_ns": ""}}
        metadata = {"source": "update", "step": -1, "parents": {}}
        await graph.checkpointer.aput(at_root, checkpoint, metadata, checkpoint["channel_versions"])


def _json_object(text: str) -> dict[str, Any] | None:
    with suppress(ValueError):
        value = json.loads(text)
        if isinstance(value, dict):
            return value
    return None


def _as_data(value: Any) -> Any:
    from pydantic_core import to_json

    return json.loads(to_json(value, fallback=repr, bytes_mode="base64", inf_nan_mode="strings"))


def _is_call_approval(interrupt: Any) -> bool:
    """Return whether HumanInTheLoopMiddleware asks this in its `per_call` mode."""
    value = interrupt.value
    keys = {"type", "tool_call_id", "name", "args", "description"}
    return isinstance(value, dict) and value.keys() >= keys and value["type"] == "tool_approval"


def _as_batch_of_one(approval: dict[str, Any], schema: Any) -> dict[str, Any]:
    """Write such a question as the middleware's default mode does. In that form the client offers Edit."""
    decisions = [schema, *schema.get("$defs", {}).values()]
    allowed = [decision.get("properties", {}).get("type", {}).get("const") for decision in decisions]
    return {
        "action_requests": [{key: approval[key] for key in ("name", "args", "description")}],
        "review_configs": [{"action_name": approval["name"], "allowed_decisions": list(filter(None, allowed))}],
    }


# Checkpointers


class _Rejection(dict[str, Any]):
    """The answer `{"approved": false}`, which is a no to `if interrupt(...):` as well."""

    def __bool__(self) -> bool:
        return False


def _false_if_rejection(answer: Any) -> Any:
    return _Rejection(answer) if answer == {"approved": False} else answer


class _AnyValueSerializer:
    """LangGraph's serializer, which here keeps a value that it cannot write. The user never asked for checkpoints."""

    def __init__(self) -> None:
        from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

        self._serializer = JsonPlusSerializer()

    def dumps_typed(self, value: Any) -> Any:
        if not isinstance(value, _Rejection):
            with suppress(TypeError, ValueError):
                return self._serializer.dumps_typed(value)
        return ("object", value)

    def loads_typed(self, data: tuple[str, Any]) -> Any:
        kind, value = data
        return value if kind == "object" else self._serializer.loads_typed(data)


async def _mended_saver(saver: Any, thread_id: str) -> Any:
    """Return a copy of the saver that is asynchronous, as the adapter needs, and whose stored rejections stay false."""
    mended = copy.copy(saver)
    try:
        await saver.aget_tuple({"configurable": {"thread_id": thread_id, "checkpoint_id": events.new_id()}})
    except NotImplementedError:
        for name in ("get_tuple", "put", "put_writes", "get_delta_channel_history", "get_transcript"):
            if hasattr(saver, name):
                setattr(mended, f"a{name}", partial(asyncio.to_thread, getattr(saver, name)))
    read = mended.aget_tuple

    def restore(saved: Any) -> Any:
        for _, channel, answers in getattr(saved, "pending_writes", None) or ():
            if channel == "__resume__" and isinstance(answers, list):
                answers[:] = map(_false_if_rejection, answers)
        return saved

    async def aget_tuple(config: Any) -> Any:
        return restore(await read(config))

    mended.get_tuple = lambda config: restore(saver.get_tuple(config))
    mended.aget_tuple = aget_tuple
    return mended


# The inside of the user's graph. Only this part uses what LangGraph and LangChain keep private.


def _is_agent(graph: Any) -> bool:
    """Return whether `create_agent` has made the graph."""
    function = getattr(graph.nodes["model"].bound, "func", None) if "model" in graph.nodes else None
    return getattr(function, "__module__", "") == "langchain.agents.factory"


def _with_nodes(graph: Any, runnables: dict[str, Any]) -> Any:
    changed = copy.copy(graph)
    changed.nodes = dict(graph.nodes)
    for name, runnable in runnables.items():
        changed.nodes[name] = graph.nodes[name].copy({"bound": runnable})
    return changed


def _ready_to_run(graph: Any) -> Any:
    """Return a copy of the graph and its subgraphs that can be run asynchronously, with a task for each call.

    The calls of one task share one interrupt id, so an answer goes to whichever asks first, and all of them run again.
    `create_agent` gives each call a task by itself.
    """
    from langchain_core.runnables import RunnableLambda

    tool_node_class = getattr(sys.modules.get("langgraph.prebuilt.tool_node"), "ToolNode", None)
    runnables = {}
    for name, node in graph.nodes.items():
        if is_instance(node.bound, LangGraph.agent_classes):
            runnables[name] = _ready_to_run(node.bound)
        elif _is_agent(graph):
            if name in ("model", "tools") and _has_sync_middleware(node.bound):
                runnables[name] = copy.copy(node.bound)
                runnables[name].afunc = partial(asyncio.to_thread, node.bound.func)
        elif type(node.bound) is tool_node_class and sys.version_info >= (3, 11):
            runnables[name] = RunnableLambda(partial(_run_calls_as_tasks, node.bound), name="calls")
    return _with_nodes(graph, runnables)


def _has_sync_middleware(node: Any) -> bool:
    """Return whether a middleware wraps an agent's node with no async twin. The one that it inherits only raises."""
    from langchain.agents.middleware import AgentMiddleware

    inherited = (AgentMiddleware.awrap_model_call, AgentMiddleware.awrap_tool_call)
    wrapper = getattr(node, "_awrap_tool_call", node.afunc)
    return any(method.__func__ in inherited for method in _methods_behind(wrapper, set()))


def _methods_behind(value: Any, seen: set[Any]) -> Iterator[Any]:
    """Yield the methods that a function has in its closure, at any depth."""
    if inspect.ismethod(value):
        yield value
    elif inspect.isfunction(value) and value not in seen:
        seen.add(value)
        for cell in value.__closure__ or ():
            # A cell may be empty.
            with suppress(ValueError):
                yield from _methods_behind(cell.cell_contents, seen)


def _is_in_pool_of_calls() -> bool:
    """Return whether this is one of several calls of a ToolNode that is out of our reach, inside a node."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name in ("_run_one", "_arun_one") and frame.f_locals.get("input_type") in ("dict", "list"):
            calls, _ = frame.f_locals["self"]._parse_input(frame.f_locals["tool_runtime"].state)  # noqa: SLF001
            return len(calls) > 1
    return False


async def _run_calls_as_tasks(tool_node: Any, state: Any, config: Any) -> Any:
    from langgraph.errors import GraphInterrupt
    from langgraph.func import task
    from langgraph.types import Command

    calls, kind = tool_node._parse_input(state)  # noqa: SLF001
    if len(calls) < 2 or kind != "dict":
        return await tool_node.ainvoke(state, config)

    @task
    async def tool_call(index: int) -> Any:
        return await tool_node.ainvoke({"__type": "tool_call_with_context", "tool_call": calls[index], "state": state})

    interrupts = []
    updates = []
    for outcome in await asyncio.gather(*map(tool_call, range(len(calls))), return_exceptions=True):
        if isinstance(outcome, GraphInterrupt):
            interrupts += outcome.args[0]
        elif isinstance(outcome, BaseException):
            raise outcome
        else:
            updates += outcome if isinstance(outcome, list) else [outcome]
    if interrupts:
        raise GraphInterrupt(interrupts)
    return [update if isinstance(update, Command) else Command(update=update) for update in updates]


def _with_frontend_tools(graph: Any, request: Request) -> Any:
    """Return a copy of the graph. If `create_agent` has made it, its model is also offered the client's tools.

    The adapter only puts them in the state. An agent keeps its tools nowhere but in its model node's closure.
    """
    if not request.get("tools") or not _is_agent(graph):
        return copy.copy(graph)
    tool_node = graph.nodes["tools"].bound if "tools" in graph.nodes else None
    own_names = tool_node.tools_by_name if tool_node else {}
    tools = {tool["name"]: tool for tool in request["tools"] if tool["name"] not in own_names}
    schemas = [{"type": "function", "function": tool} for tool in tools.values()]
    model_node = copy.copy(graph.nodes["model"].bound)
    if isinstance(model_node.afunc, partial):
        model_node.afunc = partial(asyncio.to_thread, _with_more_tools(model_node.func, schemas))
    else:
        model_node.afunc = _with_more_tools(model_node.afunc, schemas)
    runnables = {"model": model_node}
    if tool_node:
        runnables["tools"] = _waiting_for_client(tool_node, set(tools), _results_in(_this_turn(request)))
    return _with_nodes(graph, runnables)


def _with_more_tools(function: Any, schemas: list[dict[str, Any]]) -> Any:
    """Return a copy of the function of an agent's model node."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__, strict=True))
    if "default_tools" not in cells:
        raise HostError("Gentui cannot add frontend tools in this version of LangChain.", fix="Switch them off.")
    cells["default_tools"] = CellType([*cells["default_tools"].cell_contents, *schemas])
    return FunctionType(function.__code__, function.__globals__, closure=tuple(cells.values()))


def _waiting_for_client(tool_node: Any, names: set[str], results: dict[str, Message]) -> Any:
    """Return an agent's tool node, which now pauses at a call to one of `names` until a request has its result."""
    from langchain_core.messages import ToolMessage
    from langchain_core.runnables import RunnableLambda
    from langgraph.types import interrupt

    def route(node_input: Any) -> Any:
        (call,), _ = tool_node._parse_input(node_input)  # noqa: SLF001
        if call["name"] not in names:
            return tool_node
        if call["id"] not in results:
            interrupt(_WAITS_FOR_CLIENT)
        result = _result_for(call["id"], results)
        status = "error" if result.get("error") else "success"
        message = ToolMessage(history.text_of(result), tool_call_id=call["id"], name=call["name"], status=status)
        return {"messages": [message]}

    return RunnableLambda(route, name="calls")


def _is_for_client(interrupt: Any) -> bool:
    return isinstance(interrupt.value, str) and interrupt.value == _WAITS_FOR_CLIENT
