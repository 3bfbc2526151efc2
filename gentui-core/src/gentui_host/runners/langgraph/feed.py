"""Stands between the graph's events and the adapter."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage

from gentui_host import events, history
from gentui_host.errors import HostError
from gentui_host.events import Event
from gentui_host.framework import Request, is_instance, trace_exception
from gentui_host.json_text import to_json
from gentui_host.runners.langgraph.files import result_parts
from gentui_host.runners.langgraph.inputs import json_object
from gentui_host.runners.langgraph.messages import messages_in, this_turn
from gentui_host.runners.langgraph.nodes import is_in_pool_of_calls
from gentui_host.runners.langgraph.span_fields import is_from_cache
from gentui_host.runners.langgraph.spans import SpanHandler

_LATE_CALL_SECONDS = 1


@dataclass
class _Call:
    name: str
    arguments: Any
    agent: str | None
    """The call inside which it was made. Work inside a tool is shown as a sub-agent."""


class Feed:
    """Passes LangChain's events to the adapter, in the shapes that it reads without loss.

    It loses the text of a last chunk, the arguments of a call that comes whole, a chunk's second call, a failed tool,
    and whatever was not streamed. So it gets each text by itself, and each call and result once a node has returned it.
    """

    def __init__(self, request: Request, spans: SpanHandler, *, shows_steps: bool) -> None:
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
        self.started: dict[str, set[str]] = {}
        """The calls that each task has started. It has those that began too late to be among the events."""
        self.askers: dict[str, str] = {}
        """The call that has raised each interrupt."""
        self.calls: dict[str, _Call] = {}
        self.answered: set[str] = set()
        self.failed: set[str] = set()
        self.result_parts: dict[str, list[Event] | None] = {}
        """The content of each result that has a file, which the adapter cannot carry."""
        self._spans = spans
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
        for message in this_turn(request):
            agent = message.get("subagentRunId")
            if message["role"] == "tool":
                self.answered.add(message["toolCallId"])
            elif message["role"] == "assistant":
                self._texts.add((agent, history.text_of(message)))
                for call in message.get("toolCalls") or ():
                    function = call["function"]
                    self.calls[call["id"]] = _Call(function["name"], json_object(function["arguments"]), agent)

    async def read(self, stream: Any, adapter: Any) -> AsyncGenerator[Event, None]:
        self._stream = stream
        self._adapter = adapter
        try:
            while self.runs_graph and (event := await anext(stream, None)):
                for mended in self._mend(event):
                    yield mended
            await self._wait_for_late_calls()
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
            yield self._chunk(content="")
            if is_from_cache(message):
                # It still has the counts of the call that was stored.
                yield _fed("on_chat_model_end", {})
                return
            if tokens := getattr(message, "usage_metadata", None):
                self.usage.append({f"{kind}Tokens": tokens[f"{kind}_tokens"] for kind in ("input", "output", "total")})
            yield event | {"metadata": {key: metadata.get(key) for key in ("ls_provider", "ls_model_name")}}

    def _on_tool(self, event: Event) -> Iterator[Event]:
        data = event["data"]
        calls = self._tasks.setdefault(event["metadata"].get("langgraph_checkpoint_ns", ""), {})
        if event["event"] == "on_tool_start":
            waiting = [key for key, call in self.calls.items() if call.agent == self.agent and key not in self.answered]
            same = _Call(event["name"], data["input"], self.agent)
            alike = [key for key in waiting if self.calls[key] == same and key not in calls]
            # A tool that is given only the arguments does not know its call.
            if self.lane not in self.call_of:
                self.call_of[self.lane] = alike[0] if alike else self.lane
                self._spans.note_card(self.lane, self.call_of[self.lane])
            call_id = self.call_of[self.lane]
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
        messages = messages_in(event["data"].get("output"))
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
        arguments = call["args"] if isinstance(call["args"], str) else to_json(call["args"])
        parent = self._parent_of.get(call["id"], self.lane)
        yield self._chunk(id=parent, tool_call_chunks=[{"id": call["id"], "name": call["name"] or "unnamed"}])
        yield self._chunk(tool_call_chunks=[{"args": arguments}])
        yield _fed("on_chat_model_end", {})

    def _outcomes_of(self, call_ids: list[str]) -> Iterator[Event]:
        for call_id in call_ids:
            if call_id in self._outcomes:
                outcome = self._outcomes[call_id]
                results = [each for each in messages_in(outcome) if getattr(each, "tool_call_id", "") == call_id]
                yield from self._result(call_id, results[0] if results else outcome)

    def _result(self, call_id: str, result: Any) -> Iterator[Event]:
        if call_id in self.answered or call_id not in self.calls:
            return
        self.answered.add(call_id)
        has_raised = isinstance(result, BaseException) or isinstance(self._outcomes.get(call_id), BaseException)
        if has_raised or getattr(result, "status", "") == "error":
            self.failed.add(call_id)
        if isinstance(result, BaseException):
            content = f"{type(result).__name__}: {result}"
        elif isinstance(result, ToolMessage):
            self.result_parts[call_id] = result_parts(result)
            # The adapter fails on bytes, in which Bedrock takes its images.
            content = json.loads(to_json(result.content, bytes_as_size=True))
        else:
            content = result if isinstance(result, str) else to_json(result)
        self.agent = self.calls[call_id].agent
        # Otherwise the adapter would show a call from before a pause again.
        self._adapter.active_run["streamed_tool_call_ids"].add(call_id)
        yield _fed("on_tool_end", {"output": ToolMessage(content, id=events.new_id(), tool_call_id=call_id)})

    def _chunk(self, **fields: Any) -> Event:
        return _fed("on_chat_model_stream", {"chunk": {"id": self.lane, **fields}})

    async def _wait_for_late_calls(self) -> None:
        """Let the calls begin that a node had gathered. One can ask before the thread of another starts."""
        started = {call_id for call_ids in list(self.started.values()) for call_id in list(call_ids)}
        if not self.askers or not set(self.calls) - self.answered - started:
            return
        tasks = [task for task in asyncio.all_tasks() if getattr(task.get_coro(), "__name__", "") == "ainvoke"]
        if tasks:
            await asyncio.wait(tasks, timeout=_LATE_CALL_SECONDS)

    def _check_questions(self) -> None:
        """Check the tasks that wait for an answer. A task's calls share its answers, and they all run again."""
        for task, calls in self._tasks.items():
            asking = [call_id for call_id in calls if calls[call_id] == "running"]
            has_late_call = bool(asking and self.started.get(task, set()) - set(calls))
            if len(asking) > 1 or has_late_call or self.pooled.intersection(asking):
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


class Listener(BaseCallbackHandler):
    """Notes each tool's call, which the events lack. After a stop it ends the work in threads."""

    run_inline = True

    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    def on_tool_start(self, *_: Any, **run: Any) -> None:
        self.on_llm_new_token()
        if run.get("tool_call_id"):
            self._feed.call_of[str(run["run_id"])] = run["tool_call_id"]
            task = (run.get("metadata") or {}).get("langgraph_checkpoint_ns", "")
            self._feed.started.setdefault(task, set()).add(run["tool_call_id"])
            if is_in_pool_of_calls():
                self._feed.pooled.add(run["tool_call_id"])

    def on_llm_new_token(self, *_: Any, **run: Any) -> None:
        if self._feed.is_closed:
            raise asyncio.CancelledError
