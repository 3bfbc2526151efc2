"""The OpenAI Agents SDK. It has no AG-UI adapter, so its runs are translated here.

Each run, and each run that it starts, reports to a `_Transcript` through the SDK's hooks. The main run is also
streamed. The user's agents are neither copied nor changed, since their hooks may compare them by identity.
"""

from __future__ import annotations

import asyncio
import dataclasses
import inspect
import json
import typing
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from contextvars import Context, ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ClassVar

from gentui_host import events, history
from gentui_host.errors import HostError, describe, sole_error
from gentui_host.events import Event
from gentui_host.framework import Framework, Request, Source, trace_exception
from gentui_host.history import Message

Item = dict[str, Any]
"""An input or output item of the Responses API, which the SDK uses for every model."""

_MAX_THREADS = 256
# The SDK cannot change the arguments of a call that waits, so no edit is offered.
_ANSWER_SCHEMA = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "reason": {"type": "string"}},
    "required": ["approved"],
}
# Keys in the metadata of a tool's result, which comes back with each request.
_HANDED_TO = "handedTo"
_MODEL_WAS_TOLD = "modelWasTold"
_TEXT_DELTAS = ("response.output_text.delta", "response.refusal.delta")
_REASONING_DELTAS = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")
_RESULT_FIELDS = ("error", "output", "outputs", "results", "result", "tools")
_BOOKKEEPING_FIELDS = ("id", "call_id", "type", "name", "status", "provider_data")

_current: ContextVar[_Transcript | None] = ContextVar("gentui_transcript", default=None)


class OpenAIAgents(Framework):
    name = "OpenAI Agents SDK"
    agent_classes = ("agents.agent.Agent",)

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        _instrument_sdk()
        _observe_inner_runs()
        self._agents = _reachable(source.agent, _members)
        self._context_class = _context_class(self._agents)
        self._servers = _McpServers()
        self._turns: dict[str, _Turn] = {}
        """The last turn of each thread, if it succeeded or is paused. The least recently used come first."""

    @classmethod
    def members_of(cls, agent: Any) -> list[Any]:
        return _members(agent)

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        thread_id = request["threadId"]
        # Until this run has ended well, the thread is unknown. So an answer counts once, and a failure rebuilds.
        last = self._turns.pop(thread_id, None)
        if last is not None and last.is_answered_by(request):
            turn = last
            turn.take_answers(request)
        elif request.get("resume") or (history.is_answer(request) and history.unanswered_calls(request)):
            for event in history.stale_answer(request):
                yield event
            return
        else:
            turn = self._next_turn(request, last)

        yield events.run_started(request)
        try:
            async with aclosing(turn.stream()) as stream:
                async for event in stream:
                    yield event
        except Exception as error:
            trace_exception(error)
            code = "AGENT_ERROR" if isinstance(error, HostError) else type(sole_error(error)).__name__
            yield events.run_error(_explain(error), code, turn.take_usage())
            return
        self._turns[thread_id] = turn
        if len(self._turns) > _MAX_THREADS:
            del self._turns[next(iter(self._turns))]
        yield events.run_finished(request, interrupts=turn.interrupts(), usage=turn.take_usage(), result=turn.answer)

    async def aclose(self) -> None:
        await self._servers.aclose()

    def _next_turn(self, request: Request, last: _Turn | None) -> _Turn:
        """Go on from the SDK's own history if it is whole. It holds more than the request, such as reasoning."""
        messages = history.own_messages(request)
        state = request.get("state") or {}
        if last is not None and last.is_followed_by(messages) and last.context.state == state:
            items = [*last.input, *_input_items(messages[-1:])]
            return _Turn(request, last.agent, items, last.context, self._servers)

        name = _last_handoff(messages)
        holders = [agent for agent in _reachable(self.source.agent, _handoff_targets) if agent.name == name]
        agent = holders[0] if holders else self.source.agent
        turn = _Turn(request, agent, _input_items(messages), _Context(self._context_class, state), self._servers)
        if name is not None and not holders:
            turn.emit(events.notice(f"{name} had the conversation, but cannot be found. {agent.name} goes on with it."))
        return turn


class _Turn:
    """What one message of the user's sets off. It takes one more run for each time that it pauses."""

    def __init__(
        self, request: Request, agent: Any, items: list[Item], context: _Context, servers: _McpServers
    ) -> None:
        self.agent = agent
        """The agent that has the conversation."""
        self.input: Any = items
        """The history, or the SDK's RunState while the turn is paused."""
        self.context = context
        self.servers = servers
        self.answer: Any = None
        """The final output, unless it is just the model's text."""
        self.frontend = _FrontendTools(request.get("tools") or [])
        self.main = _Transcript(self)
        self.subagents: list[_Transcript] = []
        self.loop = asyncio.get_running_loop()
        self._user_ids = _user_ids(history.own_messages(request))
        self._was_handed_off = _last_handoff(history.own_messages(request)) is not None
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._usage: list[Event] = []
        self._questions: dict[str, tuple[Any, _Call]] = {}
        """The SDK's approval items and their calls, by the id of the interrupt."""
        self._frontend_calls: list[Any] = []

    @property
    def is_paused(self) -> bool:
        return bool(self._questions or self._frontend_calls)

    def is_followed_by(self, messages: list[Message]) -> bool:
        """Return whether `messages` are this turn's, and one more from the user."""
        if self.is_paused or not messages or messages[-1]["role"] != "user":
            return False
        return _user_ids(messages[:-1]) == self._user_ids

    def is_answered_by(self, request: Request) -> bool:
        if not self.is_paused or not history.is_answer(request):
            return False
        answered = {entry["interruptId"] for entry in request.get("resume") or ()}
        return answered <= self._questions.keys() and _user_ids(history.own_messages(request)) == self._user_ids

    def take_answers(self, request: Request) -> None:
        """Tell the SDK what may run. A question that has no plain yes is rejected."""
        entries = {entry["interruptId"]: entry for entry in request.get("resume") or ()}
        for interrupt_id, (approval, _) in self._questions.items():
            entry = entries.get(interrupt_id, {})
            payload = entry.get("payload")
            if entry.get("status") != "resolved" or not isinstance(payload, dict):
                self.input.reject(approval)
            elif payload.get("approved") is True and "editedArgs" not in payload:
                self.input.approve(approval)
            elif payload.get("reason"):
                self.input.reject(approval, rejection_message=f"The user rejected this call: {payload['reason']}")
            else:
                self.input.reject(approval)

        self.frontend.read_results(request["messages"])
        for approval in self._frontend_calls:
            if approval.call_id in self.frontend.results:
                self.main.calls[approval.call_id].has_result = True
                self.input.approve(approval)
        self._questions = {}
        self._frontend_calls = []

    async def stream(self) -> AsyncGenerator[Event, None]:
        """Run the agent until it ends or pauses. Yield all that comes between the run's first and last event."""
        task = asyncio.create_task(self._run())
        task.add_done_callback(lambda task: self.emit(None))
        try:
            while (event := await self._events.get()) is not None:
                yield event
            task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])

    def emit(self, event: Event | None) -> None:
        # A synchronous tool may run another agent, in its own thread.
        self.loop.call_soon_threadsafe(self._events.put_nowait, event)

    def show_state(self) -> None:
        if self.context.update_state():
            self.emit(events.state(self.context.state))

    def count(self, model: str | None, usage: Any) -> None:
        """Add a model call's tokens. A provider that reported none must not seem to have used none."""
        if usage is None or not (usage.input_tokens or usage.output_tokens):
            return
        counts = {
            "model": model,
            "inputTokens": usage.input_tokens,
            "outputTokens": usage.output_tokens,
            "totalTokens": usage.total_tokens,
            "cachedInputTokens": getattr(usage.input_tokens_details, "cached_tokens", None),
            "reasoningTokens": getattr(usage.output_tokens_details, "reasoning_tokens", None),
        }
        self._usage.append({name: value for name, value in counts.items() if value})

    def take_usage(self) -> list[Event]:
        usage = self._usage
        self._usage = []
        return usage

    def interrupts(self) -> list[Event]:
        return [call.interrupt(interrupt_id, approval) for interrupt_id, (approval, call) in self._questions.items()]

    async def _run(self) -> None:
        from agents import Runner

        _current.set(self.main)
        if self._was_handed_off or self.main.has_handed_off:
            self.main.start_step(self.agent.name)
        result = Runner.run_streamed(self.agent, self.input, context=self.context.value, hooks=self.main.hooks)
        try:
            # Nothing is awaited in this loop, so it sees each piece of a response before a hook sees the whole.
            async for event in result.stream_events():
                self.main.show_stream_event(event)
        except asyncio.CancelledError:
            result.cancel()
            await asyncio.wait([result.run_loop_task])
            raise
        finally:
            self.main.show_remainder()
        self.main.end_step()
        if not result.interruptions and result.run_loop_task.cancelled():
            raise HostError("The agent's own code cancelled the run.")

        self.agent = result.last_agent
        if result.interruptions:
            self.input = result.to_state()
            self._ask(result.interruptions)
            return
        self.input = result.to_input_list()
        if not isinstance(result.final_output, str) or self.agent.tool_use_behavior != "run_llm_again":
            self.answer = json.loads(json.dumps(result.final_output, default=_as_data_or_text))

    def _ask(self, approvals: list[Any]) -> None:
        for approval in approvals:
            call = self._call_of(approval)
            if call.subagent is None and self.frontend.was_offered(approval.agent, call.name):
                self._frontend_calls.append(approval)
            else:
                self._questions[events.new_id()] = (approval, call)

    def _call_of(self, approval: Any) -> _Call:
        """Return the card that shows exactly what is asked about. Two agents may have given their calls one id."""
        item = _as_item(approval.raw_item)
        taken = [call for _, call in self._questions.values()]
        for transcript in (self.main, *self.subagents):
            call = transcript.calls.get(approval.call_id)
            if call is None or call.has_result or call in taken:
                continue
            if (call.name, call.arguments) == (_name_of(item), _arguments_of(item)):
                return call
        raise HostError(f"The agent asked to run {approval.name}, but its model was not seen to make that call.")


@dataclass(eq=False)
class _Call:
    """A tool call's card."""

    id: str
    name: str
    subagent: str | None
    arguments: str = ""
    is_whole: bool = False
    has_result: bool = False
    has_failed: bool = False
    error: str = ""
    """What the tool raised. By default the SDK keeps that from the model."""

    def event(self, type: str, **fields: Any) -> Event:
        return _owned_by(self.subagent, {"type": type, "toolCallId": self.id, **fields})

    def interrupt(self, id: str, approval: Any) -> Event:
        name = approval.qualified_name or self.name
        server = _as_item(approval.raw_item).get("server_label")
        message = f"Run {name} on {server}?" if server else f"Run {name}?"
        question = {"id": id, "reason": "tool_call", "message": message, "responseSchema": _ANSWER_SCHEMA}
        return _owned_by(self.subagent, {**question, "toolCallId": self.id})


class _Transcript:
    """Turns what one agent does into events. Its `on_` methods are the SDK's run hooks.

    A handoff stays in the same transcript, as a step. An agent that runs inside another has its own, as a sub-agent.
    """

    def __init__(self, turn: _Turn, subagent: str | None = None) -> None:
        self.turn = turn
        self.subagent = subagent
        self.hooks = _run_hooks(self)
        self.calls: dict[str, _Call] = {}
        """By the model's id for each."""
        self.has_handed_off = False
        self.paused_in: _Call | None = None
        """The call that started this sub-agent, while the sub-agent waits for an approval."""
        self._step: str | None = None
        self._begin_response(None)

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, items: list[Any]) -> None:
        self.show_results(items)
        model = getattr(agent.model, "model", agent.model)
        self._begin_response(model if isinstance(model, str) else None)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        self.turn.count(self._model, response.usage)
        streamed = set(self._streamed)
        for index, output in enumerate(response.output):
            item = _as_item(output)
            if item["type"] == "message" and events.text not in streamed:
                parts = [part.get("text") or part.get("refusal") or "" for part in item["content"]]
                self._say(events.text, index, "".join(parts))
            elif item["type"] == "reasoning" and events.reasoning not in streamed:
                parts = [part["text"] for part in item.get("summary") or item.get("content") or ()]
                self._say(events.reasoning, index, "\n\n".join(parts))
            else:
                self._show_item(item)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: Any) -> None:
        """Show a function's result at once. The SDK streams it only when the slowest call beside it has ended."""
        from agents import FunctionTool, ItemHelpers

        call = self.calls.get(getattr(context, "tool_call_id", ""))
        if call is not None and isinstance(tool, FunctionTool):
            call.has_failed |= isinstance(result, str) and result in _sdk_failure_messages(tool, context)
            output = ItemHelpers.tool_call_output_item(context.tool_call, result)["output"]
            self._show_result(call, _output_text(output))
        self.turn.show_state()

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        from agents import Handoff

        names = [getattr(each, "tool_name", None) or Handoff.default_tool_name(each) for each in from_agent.handoffs]
        # Of several handoffs in one response, the SDK takes the first.
        for call in self._open_calls():
            if call.name in names:
                self._show_result(call, json.dumps({"assistant": to_agent.name}), {_HANDED_TO: to_agent.name})
                break
        self.has_handed_off = True
        self.start_step(to_agent.name)
        self.turn.show_state()

    def show_stream_event(self, event: Any) -> None:
        if event.type == "raw_response_event":
            self._show_model_event(event.data)
        elif event.type == "run_item_stream_event" and event.name in ("tool_output", "mcp_approval_response"):
            self.show_results([event.item.raw_item])

    def show_results(self, items: list[Any]) -> None:
        """Give the open calls their results from among `items`, the newest first."""
        for each in reversed(items):
            if not self._open_calls():
                return
            self._show_output(_as_item(each))

    def note_failure(self, context: Any, error: BaseException | None = None) -> None:
        call = self.calls.get(getattr(context, "tool_call_id", ""))
        if call is None:
            return
        call.has_failed = True
        if error is not None:
            trace_exception(error)
            call.error = f"{type(sole_error(error)).__name__}: {_explain(error)}"

    def start_step(self, name: str) -> None:
        self.end_step()
        self._step = name
        self.turn.emit(_owned_by(self.subagent, {"type": "STEP_STARTED", "stepName": name}))

    def end_step(self) -> None:
        if self._step is not None:
            self.turn.emit(_owned_by(self.subagent, {"type": "STEP_FINISHED", "stepName": self._step}))
        self._step = None

    def show_remainder(self) -> None:
        """Show the state as a run has left it, and the failure of a tool that ended the run and so has no result."""
        for call in self._open_calls():
            if call.error:
                self._show_result(call, "")
        self.turn.show_state()

    def _begin_response(self, model: str | None) -> None:
        self._model = model
        self._message_id = events.new_id()
        """The assistant message to which the response's calls belong."""
        self._saying: tuple[object, int] | None = None
        self._saying_id = ""
        self._streamed: set[object] = set()
        self._streaming_calls: dict[int, _Call] = {}
        """By their place in the response. With Chat Completions, all items have the same id."""
        self._seen: set[str] = set()

    def _show_model_event(self, event: Any) -> None:
        if event.type in _TEXT_DELTAS:
            self._say(events.text, event.output_index, event.delta)
        elif event.type in _REASONING_DELTAS:
            self._say(events.reasoning, event.output_index, event.delta)
        elif event.type == "response.reasoning_summary_part.added" and event.summary_index:
            self._say(events.reasoning, event.output_index, "\n\n")
        elif event.type == "response.output_item.added" and event.item.type == "function_call":
            if event.item.call_id and event.item.name:
                self._streaming_calls[event.output_index] = self._start_call(_as_item(event.item))
        elif event.type == "response.function_call_arguments.delta" and event.output_index in self._streaming_calls:
            self._add_arguments(self._streaming_calls[event.output_index], event.delta)
        elif event.type == "response.output_item.done" and event.item.type != "function_call":
            self._show_item(_as_item(event.item))
        elif event.type == "response.created":
            self._model = event.response.model or self._model
        elif event.type in ("response.incomplete", "response.failed"):
            self.turn.count(self._model, event.response.usage)

    def _say(self, make_event: Callable[[str, str, str | None], Event], index: int, delta: str) -> None:
        """Add text or reasoning to the response's item at `index`."""
        if not delta:
            return
        if self._saying != (make_event, index):
            self._saying = (make_event, index)
            self._saying_id = events.new_id()
        if make_event is events.text:
            self._message_id = self._saying_id
        self._streamed.add(make_event)
        self.turn.emit(make_event(self._saying_id, delta, self.subagent))

    def _show_item(self, item: Item) -> None:
        """Show a whole item of a response, if it is a call or the result of a hosted tool."""
        kind = item["type"]
        if kind.endswith("_output"):
            self._show_output(item)
        elif kind.endswith("_call") or kind in ("mcp_approval_request", "program"):
            call = self.calls.get(item.get("approval_request_id", "")) or self._show_call(item)
            is_hosted = kind.endswith("_call") and "call_id" not in item
            if is_hosted:
                call.has_failed = _has_failed(item)
                self._show_result(call, _result_of(item))

    def _show_call(self, item: Item) -> _Call:
        call = self._start_call(item)
        if call.is_whole:
            return call
        arguments = _arguments_of(item)
        name = _name_of(item)
        if name != call.name or not arguments.startswith(call.arguments):
            # The pieces were not what will run. A second start corrects the card.
            self.turn.emit(call.event("TOOL_CALL_END"))
            self.turn.emit(call.event("TOOL_CALL_START", toolCallName=name, parentMessageId=self._message_id))
            call.name = name
            call.arguments = ""
        self._add_arguments(call, arguments.removeprefix(call.arguments))
        call.is_whole = True
        self.turn.emit(call.event("TOOL_CALL_END"))
        return call

    def _start_call(self, item: Item) -> _Call:
        """Return the card of one of this response's calls, and start it if it is new."""
        call_id = item.get("call_id") or item["id"]
        if call_id not in self._seen:
            self._seen.add(call_id)
            # Some providers number the calls of each conversation from zero.
            card_id = call_id if self.subagent is None else f"{self.subagent}:{call_id}"
            call = _Call(card_id, _name_of(item), self.subagent)
            self.calls[call_id] = call
            self.turn.emit(call.event("TOOL_CALL_START", toolCallName=call.name, parentMessageId=self._message_id))
        return self.calls[call_id]

    def _add_arguments(self, call: _Call, delta: str) -> None:
        if delta:
            call.arguments += delta
            self.turn.emit(call.event("TOOL_CALL_ARGS", delta=delta))

    def _show_output(self, item: Item) -> None:
        """Show an item, if it is the result of an open call."""
        kind = item.get("type", "")
        call = self.calls.get(item.get("call_id") or item.get("approval_request_id", ""))
        if call is None or call.has_result:
            return
        if kind.endswith("_output"):
            # A function that ran has had its result from `on_tool_end`. So this one was rejected, blocked or ignored.
            call.has_failed = kind == "function_call_output" or _has_failed(item)
            self._show_result(call, _result_of(item))
        elif kind == "mcp_approval_response" and not item["approve"]:
            call.has_failed = True
            self._show_result(call, item.get("reason") or "The call was not approved.")

    def _show_result(self, call: _Call, text: str, metadata: dict[str, str] | None = None) -> None:
        if call.has_result:
            return
        call.has_result = True
        if call.error and text:
            metadata = {_MODEL_WAS_TOLD: text}
            text = f"{call.error}\nThe model was told: {text}"
        event = events.tool_result(call.id, text or call.error, failed=call.has_failed, agent=self.subagent)
        if metadata:
            event["metadata"] = metadata
        self.turn.emit(event)

    def _open_calls(self) -> list[_Call]:
        return [call for call in self.calls.values() if not call.has_result]


class _InnerRun:
    """Shows a run inside another as a sub-agent. `as_tool` starts one, and so may a tool or a guardrail."""

    def __init__(self, parent: _Transcript, agent: Any, options: dict[str, Any]) -> None:
        turn = parent.turn
        self._call = parent.calls.get(getattr(options.get("context"), "tool_call_id", ""))
        paused = [each for each in turn.subagents if each.paused_in is not None and each.paused_in is self._call]
        if paused:
            self._transcript = paused[0]
            self._transcript.paused_in = None
        else:
            self._transcript = _Transcript(turn, events.new_id())
            turn.subagents.append(self._transcript)
        self._id = str(self._transcript.subagent)
        self.options = {**options, "hooks": _run_hooks(self._transcript, options.get("hooks"))}
        call_id = self._call.id if self._call else None
        turn.emit(events.subagent_started(self._id, agent.name, call_id=call_id, parent=parent.subagent))

    @contextmanager
    def as_current(self) -> Iterator[None]:
        token = _current.set(self._transcript)
        try:
            yield
        except BaseException as error:
            self._fail(error)
            raise
        finally:
            _current.reset(token)

    def finish(self, result: Any) -> None:
        self._transcript.show_results([item.raw_item for item in result.new_items])
        self._transcript.show_remainder()
        self._transcript.end_step()
        if result.interruptions:
            self._transcript.paused_in = self._call
        self._transcript.turn.emit(events.subagent_finished(self._id, suspended=bool(result.interruptions)))

    def finish_streamed(self, result: Any, task: asyncio.Task[Any]) -> None:
        error = asyncio.CancelledError() if task.cancelled() else task.exception()
        if error is None:
            self.finish(result)
        else:
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self._transcript.show_remainder()
        self._transcript.end_step()
        failure = {"type": "SUBAGENT_ERROR", "subagentRunId": self._id, "message": _explain(error)}
        # The parent hides secrets in what is marked as a failure.
        self._transcript.turn.emit(events.with_status(failure, failed=True))


class _ObservingRunner:
    """Stands in front of the SDK's runner, through which every run goes."""

    def __init__(self, runner: Any) -> None:
        self._runner = runner

    async def run(self, starting_agent: Any, input: Any, **options: Any) -> Any:
        parent = _current.get()
        if parent is None:
            return await self._runner.run(starting_agent, input, **options)
        inner = _InnerRun(parent, starting_agent, options)
        with inner.as_current():
            result = await self._runner.run(starting_agent, input, **inner.options)
        inner.finish(result)
        return result

    def run_sync(self, starting_agent: Any, input: Any, **options: Any) -> Any:
        parent = _current.get()
        if parent is None:
            return self._runner.run_sync(starting_agent, input, **options)
        inner = _InnerRun(parent, starting_agent, options)
        with inner.as_current():
            result = self._runner.run_sync(starting_agent, input, **inner.options)
        inner.finish(result)
        return result

    def run_streamed(self, starting_agent: Any, input: Any, **options: Any) -> Any:
        parent = _current.get()
        if parent is None or options.get("hooks") is parent.hooks:
            return self._runner.run_streamed(starting_agent, input, **options)
        inner = _InnerRun(parent, starting_agent, options)
        with inner.as_current():
            result = self._runner.run_streamed(starting_agent, input, **inner.options)
        result.run_loop_task.add_done_callback(partial(inner.finish_streamed, result))
        return result


class _FrontendTools:
    """The client's tools. Each pauses the run as an approval does, and then returns what the client has sent."""

    def __init__(self, declarations: list[dict[str, Any]]) -> None:
        self.results: dict[str, str] = {}
        self._declarations = declarations
        self._offered: set[tuple[int, str]] = set()

    def offer(self, agent: Any, own_tools: list[Any]) -> list[Any]:
        """Return those for whose names `agent` has no tool of its own."""
        from agents import FunctionTool

        taken = {getattr(tool, "name", None) for tool in (*agent.tools, *own_tools)}
        tools = []
        for declared in self._declarations:
            name = declared["name"]
            if name in taken:
                self._offered.discard((id(agent), name))
                continue
            self._offered.add((id(agent), name))
            schema = declared.get("parameters") or {"type": "object", "properties": {}}
            description = declared.get("description", "")
            tool = FunctionTool(name, description, schema, self._invoke, strict_json_schema=False, needs_approval=True)
            tools.append(tool)
        return tools

    def was_offered(self, agent: Any, name: str) -> bool:
        return (id(agent), name) in self._offered

    def read_results(self, messages: list[Message]) -> None:
        self.results = {}
        for message in messages:
            if message["role"] == "user":
                self.results = {}
            elif message["role"] == "tool":
                self.results[message["toolCallId"]] = history.text_of(message)

    async def _invoke(self, context: Any, arguments: str) -> str:
        return self.results[context.tool_call_id]


class _McpServers:
    """Connects the MCP servers that the user's `main` would have connected, and keeps them until `aclose`."""

    _connections: ClassVar[dict[int, _McpConnection]] = {}
    """By the server's identity. The agents that a factory makes may share one."""

    async def connect(self, server: Any) -> None:
        connection = self._connections.get(id(server))
        if connection is None or connection.task.done():
            if connection is None and getattr(server, "session", True) is not None:
                return
            connection = _McpConnection(server)
            self._connections[id(server)] = connection
        connection.users.add(self)
        await connection.wait_until_open()

    async def disconnect(self, server: Any) -> None:
        if connection := self._connections.get(id(server)):
            await connection.aclose()

    async def aclose(self) -> None:
        for connection in list(self._connections.values()):
            connection.users.discard(self)
        unused = [key for key, connection in self._connections.items() if not connection.users]
        await asyncio.gather(*(self._connections.pop(key).aclose() for key in unused))


class _McpConnection:
    """Keeps a server connected, in a task of its own. The MCP client must be closed by the task that opened it."""

    def __init__(self, server: Any) -> None:
        self.users: set[_McpServers] = set()
        self._server = server
        self._has_tried = asyncio.Event()
        self._error: BaseException | None = None
        self._is_closing = False
        # It outlives the turn that starts it, so it takes none of that turn's context.
        self.task = Context().run(asyncio.create_task, self._keep_open())
        self.task.add_done_callback(lambda task: self._has_tried.set())

    async def wait_until_open(self) -> None:
        await self._has_tried.wait()
        if self._error is not None:
            # A server's default name is its URL, which may hold a key.
            raise HostError("One of the agent's MCP servers did not connect", describe(self._error)) from self._error

    async def aclose(self) -> None:
        if not self._is_closing:
            self._is_closing = True
            self.task.cancel()
        await asyncio.wait([self.task])

    async def _keep_open(self) -> None:
        try:
            await self._server.connect()
            self._has_tried.set()
            await asyncio.Event().wait()
        except (Exception, asyncio.CancelledError) as error:
            self._error = error
        finally:
            await self._server.cleanup()


class _Context:
    """The run context, and the state that stands for it.

    The state of an object has only the fields that were changed and that JSON can hold. So a key or a connection
    among its defaults stays out of the journal, and a default that the user edits takes effect at a reload.
    """

    def __init__(self, context_class: type | None, state: Any) -> None:
        self.state = state
        if context_class is None:
            self.value = json.loads(json.dumps(state))
            self._defaults = {}
        else:
            self.value = _make_context(context_class, state)
            self._defaults = {name: data for name, data in self._fields().items() if name not in state}

    def update_state(self) -> bool:
        """Bring `state` up to date, and return whether it has changed."""
        before = self.state
        if isinstance(self.value, dict) or hasattr(self.value, "__dict__") or dataclasses.is_dataclass(self.value):
            fields = self._fields()
            self._defaults = {name: data for name, data in self._defaults.items() if fields.get(name) == data}
            self.state = {name: data for name, data in fields.items() if name not in self._defaults}
        return bool(self.state != before)

    def _fields(self) -> dict[str, Any]:
        fields = {}
        for name, value in _fields_of(self.value).items():
            with suppress(TypeError, ValueError, RuntimeError):
                fields[str(name)] = json.loads(json.dumps(value, default=_as_data, allow_nan=False))
        return fields


def _make_context(context_class: type, state: dict[str, Any]) -> Any:
    from pydantic import BaseModel, TypeAdapter

    try:
        if issubclass(context_class, BaseModel):
            return context_class.model_validate(state, by_name=True)
        hints = _type_hints(context_class)
        values = {name: TypeAdapter(hints.get(name, Any)).validate_python(data) for name, data in state.items()}
        parameters = inspect.signature(context_class).parameters
        context = context_class(**{name: value for name, value in values.items() if name in parameters})
        for name in values.keys() - parameters.keys():
            setattr(context, name, values[name])
        return context
    except Exception as error:
        title = f"Gentui cannot make the agent's context, a {context_class.__name__}"
        fix = "Give each of its fields a default. If its fields have changed, start a new thread."
        raise HostError(title, describe(error), fix) from error


def _context_class(agents: list[Any]) -> type | None:
    """Return the class that `Agent[...]` or a `RunContextWrapper[...]` names, or None if a dict will do."""
    from agents import RunContextWrapper

    annotations = [agent.__orig_class__ for agent in agents if hasattr(agent, "__orig_class__")]
    for agent in agents:
        functions = [agent.instructions, *(getattr(tool, "__wrapped__", None) for tool in agent.tools)]
        functions += [guardrail.guardrail_function for guardrail in (*agent.input_guardrails, *agent.output_guardrails)]
        for function in filter(callable, functions):
            for hint in _type_hints(function).values():
                origin = typing.get_origin(hint)
                if isinstance(origin, type) and issubclass(origin, RunContextWrapper):
                    annotations.append(hint)
    for annotation in annotations:
        for named in typing.get_args(annotation)[:1]:
            # It may be `Context | None`, or a generic class with its parameters.
            for option in (typing.get_origin(named), named, *typing.get_args(named)[:1]):
                if isinstance(option, type) and issubclass(option, dict | typing.Mapping):
                    break
                if isinstance(option, type) and option.__module__ not in ("builtins", "types", "typing"):
                    return option
    return None


def _type_hints(subject: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(subject)
    except (NameError, TypeError):
        return {}


def _fields_of(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return {name: field for name, field in dict(vars(value)).items() if not name.startswith("_")}


def _as_data(value: Any) -> Any:
    """Convert a value for `json.dumps`. Pydantic alone would use up a cursor, and write `***` for a secret."""
    from pydantic_core import to_jsonable_python

    if isinstance(value, Iterator) or hasattr(value, "get_secret_value"):
        raise TypeError(f"{type(value).__name__} is not data")
    if dataclasses.is_dataclass(value):
        return _fields_of(value)
    return to_jsonable_python(value)


def _as_data_or_text(value: Any) -> Any:
    try:
        return _as_data(value)
    except (TypeError, ValueError):
        return str(value)


def _input_items(messages: list[Message]) -> list[Item]:
    """Convert a request's messages. Reasoning is left out: a provider takes back only its own, with its own id."""
    items: list[Item] = []
    for message in messages:
        role = message["role"]
        text = history.text_of(message)
        if role == "tool":
            output = (message.get("metadata") or {}).get(_MODEL_WAS_TOLD, text)
            items.append({"type": "function_call_output", "call_id": message["toolCallId"], "output": output})
        elif role == "user" and isinstance(message["content"], list):
            items.append({"role": role, "content": [_input_part(part) for part in message["content"]]})
        elif role == "user" or (text and role in ("assistant", "system", "developer")):
            items.append({"role": role, "content": text})
        for call in message.get("toolCalls") or ():
            function = {"name": call["function"]["name"], "arguments": call["function"]["arguments"] or "{}"}
            items.append({"type": "function_call", "call_id": call["id"], **function})
    return items


def _input_part(part: dict[str, Any]) -> Item:
    source = part.get("source") or {}
    if part["type"] == "image" and source.get("type") == "url":
        return {"type": "input_image", "image_url": source["value"], "detail": "auto"}
    if part["type"] == "image" and source.get("type") == "data":
        url = f"data:{source['mimeType']};base64,{source['value']}"
        return {"type": "input_image", "image_url": url, "detail": "auto"}
    return {"type": "input_text", "text": history.text_of({"content": [part]})}


def _user_ids(messages: list[Message]) -> list[str]:
    return [message["id"] for message in messages if message["role"] == "user"]


def _last_handoff(messages: list[Message]) -> str | None:
    """Return the name of the agent to which the conversation was last handed."""
    for message in reversed(messages):
        if name := (message.get("metadata") or {}).get(_HANDED_TO):
            return str(name)
    return None


def _as_item(item: Any) -> Item:
    if isinstance(item, dict):
        return item
    fields: Item = item.model_dump(mode="json", exclude_none=True, warnings=False)
    return fields


def _name_of(call: Item) -> str:
    return str(call.get("name") or call["type"].removesuffix("_call"))


def _arguments_of(call: Item) -> str:
    """Return a call's arguments as JSON. Those of a shell, a patch or a hosted tool are fields of the call itself."""
    if isinstance(call.get("arguments"), str):
        return str(call["arguments"] or "{}")
    left_out = (*_BOOKKEEPING_FIELDS, *_RESULT_FIELDS)
    return events.to_json({name: value for name, value in call.items() if name not in left_out and value is not None})


def _result_of(item: Item) -> str:
    if item["type"] in ("image_generation_call", "computer_call_output") and not _has_failed(item):
        return "[image]"
    for name in _RESULT_FIELDS:
        if item.get(name) is not None:
            return _output_text(item[name])
    return str(item.get("status", "completed"))


def _has_failed(item: Item) -> bool:
    return bool(item.get("error")) or item.get("status") in ("failed", "incomplete")


def _output_text(output: Any) -> str:
    if isinstance(output, str):
        return output
    if isinstance(output, list) and output and all(_is_input_part(part) for part in output):
        return "\n".join(part.get("text", f"[{part['type'].removeprefix('input_')}]") for part in output)
    return events.to_json(output)


def _is_input_part(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in ("input_text", "input_image", "input_file")


def _owned_by(subagent: str | None, event: Event) -> Event:
    if subagent is None:
        return event
    return {**event, "subagentRunId": subagent}


def _explain(error: BaseException) -> str:
    """Describe a failure. The SDK's own words for a tripwire name neither the guardrail nor what it found."""
    import agents

    if isinstance(error, agents.InputGuardrailTripwireTriggered | agents.OutputGuardrailTripwireTriggered):
        tripped = error.guardrail_result
    elif isinstance(error, agents.ToolInputGuardrailTripwireTriggered | agents.ToolOutputGuardrailTripwireTriggered):
        tripped = error
    else:
        return describe(error)
    line = f"The guardrail {tripped.guardrail.get_name()} stopped the run."
    found = tripped.output.output_info
    if found is None:
        return line
    return f"{line}\nIt reported: {_output_text(found)}"


def _run_hooks(*listeners: Any) -> Any:
    """Return run hooks that call each listener's method of the same name, if it has one."""
    from agents.lifecycle import RunHooksBase

    async def call_each(name: str, *arguments: Any, **options: Any) -> None:
        for listener in listeners:
            if hasattr(listener, name):
                await getattr(listener, name)(*arguments, **options)

    hooks = RunHooksBase()
    for name in vars(RunHooksBase):
        if name.startswith("on_"):
            setattr(hooks, name, partial(call_each, name))
    return hooks


def _reachable(agent: Any, neighbours: Callable[[Any], list[Any]]) -> list[Any]:
    """Return `agent` and all that it leads to, the nearest first."""
    found = [agent]
    for each in found:
        for neighbour in neighbours(each):
            if not any(neighbour is known for known in found):
                found.append(neighbour)
    return found


# All that follows relies on names that the SDK does not promise to keep.


def _handoff_targets(agent: Any) -> list[Any]:
    """Return the agents that `agent` can hand off to. A Handoff that was not made by `handoff` does not tell."""
    from agents import Agent

    targets = []
    for handoff in agent.handoffs:
        reference = getattr(handoff, "_agent_ref", None)
        targets.append(reference() if reference else handoff)
    return [target for target in targets if isinstance(target, Agent)]


def _members(agent: Any) -> list[Any]:
    as_tools = [getattr(tool, "_agent_instance", None) for tool in agent.tools]
    return _handoff_targets(agent) + [member for member in as_tools if member is not None]


def _sdk_failure_messages(tool: Any, context: Any) -> list[str]:
    """Return what the SDK gives as a result when a tool has timed out, or has cancelled itself."""
    from agents.tool import default_tool_error_function, default_tool_timeout_error_message

    messages = [default_tool_error_function(context, Exception())]
    if tool.timeout_seconds is not None:
        messages.append(default_tool_timeout_error_message(tool_name=tool.name, timeout_seconds=tool.timeout_seconds))
    return messages


def _observe_inner_runs() -> None:
    """Put our runner in front. The user's module may have set its own, at each reload."""
    from agents.run import get_default_agent_runner, set_default_agent_runner

    runner = get_default_agent_runner()
    if not isinstance(runner, _ObservingRunner):
        set_default_agent_runner(_ObservingRunner(runner))


@cache
def _instrument_sdk() -> None:
    """Wrap three functions of the SDK, for which it has no hook. Outside a turn of ours, they do what they did."""
    import agents.tool
    from agents import Agent
    from agents.mcp import MCPUtil

    get_own_tools = Agent.get_all_tools
    handle_failure = agents.tool.maybe_invoke_function_tool_failure_error_function
    read_mcp_result = getattr(MCPUtil, "_extract_custom_data", None)

    async def get_all_tools(agent: Any, run_context: Any) -> Any:
        """Connect an agent's MCP servers when it first needs them, and add the client's tools."""
        transcript = _current.get()
        if transcript is None or transcript.turn.loop is not asyncio.get_running_loop():
            return await get_own_tools(agent, run_context)
        turn = transcript.turn
        for server in agent.mcp_servers:
            await turn.servers.connect(server)
        try:
            tools = await get_own_tools(agent, run_context)
        except Exception:
            # A server may have died. The next turn then starts it again.
            for server in agent.mcp_servers:
                await turn.servers.disconnect(server)
            raise
        if transcript is not turn.main:
            return tools
        return [*tools, *turn.frontend.offer(agent, tools)]

    async def note_failure(**call: Any) -> Any:
        """See what a tool has raised, before the SDK turns it into a result like any other."""
        if transcript := _current.get():
            transcript.note_failure(call["context"], call["error"])
        return await handle_failure(**call)

    async def note_mcp_failure(**call: Any) -> Any:
        """See an MCP result's error flag, which the SDK drops. Version 2 of the MCP package has renamed it."""
        has_failed = getattr(call["result"], "is_error", None) or getattr(call["result"], "isError", None)
        if has_failed and (transcript := _current.get()):
            transcript.note_failure(call["context"])
        assert read_mcp_result is not None
        return await read_mcp_result(**call)

    Agent.get_all_tools = get_all_tools
    agents.tool.maybe_invoke_function_tool_failure_error_function = note_failure
    MCPUtil._extract_custom_data = staticmethod(note_mcp_failure)  # noqa: SLF001
