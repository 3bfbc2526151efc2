"""Google's Agent Development Kit, through its official adapter, ag-ui-adk.

The adapter runs the agent, keeps its session and translates its events. `_Observer` stands between it and ADK's
Runner. It adds what the adapter leaves out, and hands it the events in a form that it translates correctly.
"""

from __future__ import annotations

import asyncio
import json
import sys
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple

from gentui_host import events, history, imports
from gentui_host.errors import HostError, describe, sole_error
from gentui_host.events import Event
from gentui_host.framework import MAX_THREADS, Framework, Request, Source, is_instance, trace_exception
from gentui_host.history import Message

_APP = "google.adk.apps.app.App"
_LLM_AGENT = "google.adk.agents.llm_agent.LlmAgent"
_RUNNER = "google.adk.runners.Runner"
_WORKFLOW_AGENTS = (
    "google.adk.agents.loop_agent.LoopAgent",
    "google.adk.agents.parallel_agent.ParallelAgent",
    "google.adk.agents.sequential_agent.SequentialAgent",
)
_SERVICES = ("session_service", "artifact_service", "memory_service", "credential_service")
_ASK_CONFIRMATION = "adk_request_confirmation"
_ASK_INPUT = "adk_request_input"
_ASK_CREDENTIAL = "adk_request_credential"
_ADAPTER_STATE_KEYS = ("_ag_ui_", "pending_tool_calls", "lro_tool_call_id_remap")
_USER_ID = "user"
_MAX_TOOL_THREADS = 64

# The call whose tool is running in this task.
_running_call: ContextVar[str | None] = ContextVar("gentui_adk_running_call", default=None)


class Adk(Framework):
    name = "Google ADK"
    agent_classes = ("google.adk.agents.base_agent.BaseAgent", "google.adk.workflow.Workflow")
    team_classes = (_APP,)
    builder_classes = (_RUNNER,)
    adapter: ClassVar[dict[str, str]] = {"ag_ui_adk": "ag-ui-adk>=0.11,<0.12"}

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        _import_adapter()
        self._app = _app_for(source.agent)
        self._threads: dict[str, _Thread] = {}
        """The least recently used come first."""

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        thread = self._threads.pop(request["threadId"], None) or self._new_thread()
        messages = history.own_messages(request)
        if not messages:
            raise HostError("The request has no message from the user.")
        # The result of a client's tool need not come last, since a parallel agent may have spoken after the call.
        is_new_turn = messages[-1]["role"] == "user" and not history.is_answer(request)
        if is_new_turn and (thread.waiting or not thread.is_whole):
            thread = self._new_thread()
        self._threads[request["threadId"]] = thread
        if len(self._threads) > MAX_THREADS:
            del self._threads[next(iter(self._threads))]
        answers = {} if is_new_turn else thread.answers_in(request)
        if not is_new_turn and (refusal := thread.refusal_of(request, answers)):
            for event in refusal:
                yield event
            return
        async with aclosing(_Run(self._app, thread, request, answers).stream()) as stream:
            async for event in stream:
                yield event

    async def aclose(self) -> None:
        from google.adk.runners import Runner

        await Runner(app=self._app, **self._new_thread().services).close()

    def _new_thread(self) -> _Thread:
        """Without a Runner of the user's, a thread has its own services, so that no `user:` state leaks to another."""
        if is_instance(self.source.agent, (_RUNNER,)):
            return _Thread({name: getattr(self.source.agent, name) for name in _SERVICES})
        from google.adk.artifacts import InMemoryArtifactService
        from google.adk.auth.credential_service.in_memory_credential_service import InMemoryCredentialService
        from google.adk.memory import InMemoryMemoryService

        classes = (_session_store_class(), InMemoryArtifactService, InMemoryMemoryService, InMemoryCredentialService)
        return _Thread({name: service() for name, service in zip(_SERVICES, classes, strict=True)})


@cache
def _import_adapter() -> None:
    """Import what a run needs, without the web server, A2UI's catalogs and OAuth, which together take a second."""
    a2ui_functions = ("heal_json_arg", "normalize_catalog_dict", "render_catalog_instructions")
    imports.defer_package_init("ag_ui_adk")
    imports.defer_package_init("fastapi")
    with imports.pause_collector():
        with imports.defer_model_builds():
            import_module("ag_ui.core")
            import_module("fastapi.openapi.models")
        with (
            imports.defer_import("ag_ui_adk.a2ui_google_sdk", *a2ui_functions),
            imports.defer_import("authlib.integrations.requests_client", "OAuth2Session"),
            imports.defer_import("authlib.oauth2.rfc6749", "OAuth2Token"),
        ):
            import_module("ag_ui_adk.adk_agent")
            # ADK 2 would import this at the first message. ADK 1 has no such class.
            with suppress(ImportError):
                from google.adk.workflow import Workflow  # noqa: F401


def _app_for(target: Any) -> Any:
    """Return the App to run, which is never the user's own object."""
    from google.adk.apps import App, ResumabilityConfig

    if is_instance(target, (_RUNNER,)):
        app = target.app.model_copy(update={"name": target.app_name, "plugins": list(target.plugin_manager.plugins)})
    elif is_instance(target, (_APP,)):
        app = target.model_copy()
    else:
        # An agent's name need not be a valid name for an App.
        app = App.model_construct(name=target.name, root_agent=target)
    if app.resumability_config is None and is_instance(app.root_agent, _WORKFLOW_AGENTS):
        # Otherwise only the agent that asked would go on after an answer.
        app.resumability_config = ResumabilityConfig.model_construct(is_resumable=True)
    return app


def _resumes_alone(app: Any, name: str) -> bool:
    """Return whether the agent of this name is in a workflow agent that ADK cannot carry on after an answer."""
    root = app.root_agent
    is_resumable = app.resumability_config and app.resumability_config.is_resumable
    if not hasattr(root, "find_agent") or (is_resumable and not is_instance(root, (_LLM_AGENT,))):
        return False
    agent = root.find_agent(name)
    while agent is not None and not is_instance(agent, _WORKFLOW_AGENTS):
        agent = agent.parent_agent
    return agent is not None


class _Call(NamedTuple):
    name: str
    subagent: str | None


class _Waiting(NamedTuple):
    """One of ADK's function calls that waits for the client, and the event that made it."""

    call: Any
    event: Any


@dataclass
class _Thread:
    """One conversation's services, and what it has left open."""

    services: dict[str, Any]
    is_whole: bool = False
    """Whether the session holds the whole conversation, with no run that was cut short."""
    open_calls: dict[str, _Call] = field(default_factory=dict)
    """The calls that have no result."""
    waiting: dict[str, _Waiting] = field(default_factory=dict)

    def answers_in(self, request: Request) -> dict[str, Any]:
        """Return the answers by their calls' ids, with the results of the client's tools. A cancel is None."""
        answers: dict[str, Any] = {}
        for message in request["messages"]:
            if message["role"] == "tool" and message["toolCallId"] in self.waiting:
                text = history.text_of(message)
                answers[message["toolCallId"]] = _parsed(text) or text
        for entry in request.get("resume") or ():
            answers[entry["interruptId"]] = entry.get("payload") if entry.get("status") == "resolved" else None
        return answers

    def refusal_of(self, request: Request, answers: dict[str, Any]) -> list[Event]:
        """Return the whole run for answers that must not reach the agent, or nothing if they may."""
        if not self.is_whole or not answers or not answers.keys() <= self.waiting.keys():
            return history.stale_answer(request)
        if all(call.name == _ASK_CONFIRMATION or answers.get(call.id) is not None for call, _ in self.waiting.values()):
            return []
        # ADK has no way to decline a request for input, and a node might take any value for a yes.
        self.is_whole = False
        run = [events.run_started(request)]
        for call_id in history.unanswered_calls(request):
            run.append(events.tool_result(call_id, {"error": "The user cancelled the turn."}, failed=True))
        return [*run, {**events.run_finished(request), "outcome": {"type": "cancelled"}}]

    def messages_for(self, answers: dict[str, Any]) -> list[Message]:
        """Return the waiting calls and then all their answers. The adapter acts only on answers that stand together."""
        calls = []
        results = []
        for call, _ in self.waiting.values():
            content = events.to_json(_response_to(call, answers.get(call.id)))
            calls.append({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": "{}"}})
            results.append({"id": events.new_id(), "role": "tool", "toolCallId": call.id, "content": content})
        return [{"id": events.new_id(), "role": "assistant", "toolCalls": calls}, *results]


def _response_to(call: Any, answer: Any) -> Any:
    """Return the answer to a waiting call. Only a plain yes confirms, and it sends the payload that was shown."""
    if call.name != _ASK_CONFIRMATION:
        return answer
    if not isinstance(answer, dict) or answer.get("confirmed") is not True:
        return {"confirmed": False}
    return {"confirmed": True, "payload": answer.get("payload", call.args["toolConfirmation"].get("payload"))}


def _interrupt_for(call: Any) -> Event:
    """Return the question that a waiting call stands for. The adapter has one only for a confirmation."""
    from ag_ui_adk.event_translator import confirmation_interrupt

    if call.name == _ASK_CONFIRMATION:
        return events.to_wire(confirmation_interrupt(call))
    args = call.args or {}
    interrupt = {"id": call.id, "reason": "input_required"}
    if call.name == _ASK_INPUT:
        schema = args.get("response_schema") or {"type": "string"}
        interrupt.update(message=args.get("message") or "The agent needs your input.", responseSchema=schema)
        if args.get("payload") is not None:
            interrupt["metadata"] = {"payload": args["payload"]}
        return interrupt
    schema = {"type": "string", "title": "Result"}
    if call.name == "get_user_choice" and args.get("options"):
        schema["enum"] = args["options"]
    message = f"{call.name} waits for its result. What is it?"
    return {**interrupt, "toolCallId": call.id, "message": message, "responseSchema": schema}


class _Run:
    """One run through an adapter of its own. It prepares the request, and mends the events."""

    def __init__(self, app: Any, thread: _Thread, request: Request, answers: dict[str, Any]) -> None:
        self._app = app
        self._thread = thread
        self._request = request
        self._answers = answers
        self._observer = _Observer(app, thread, request)

    async def stream(self) -> AsyncGenerator[Event, None]:
        self._thread.is_whole = False
        run_input = await self._input()
        adapter = self._new_adapter()
        try:
            async with aclosing(adapter.run(run_input)) as stream:
                async for event in stream:
                    for mended in self._mend(event.wire if event.type is None else events.to_wire(event)):
                        yield mended
        finally:
            # After a stop, the adapter would let the agent go on in its background task.
            if task := self._observer.task:
                task.cancel()
                await asyncio.gather(task, return_exceptions=True)
            await adapter.close()

    def _new_adapter(self) -> Any:
        from google.adk.agents.run_config import ToolThreadPoolConfig

        # The first plugin to return a value hides the callback from the rest.
        plugins = [_plugin_class()(self._observer), *self._app.plugins]
        adapter = _adapter_class().from_app(
            self._app.model_copy(update={"plugins": plugins}),
            **self._thread.services,
            user_id=_USER_ID,
            use_in_memory_services=False,
            use_thread_id_as_session_id=True,
            allow_scoped_state_keys=True,
            execution_timeout_seconds=sys.maxsize,
            session_timeout_seconds=sys.maxsize,
        )
        adapter.observer = self._observer
        adapter.tool_pool = ToolThreadPoolConfig(max_workers=_MAX_TOOL_THREADS)
        return adapter

    async def _input(self) -> Any:
        """Return what the session lacks. The adapter makes a new session from the messages before the last."""
        from ag_ui.core import RunAgentInput

        key = {"app_name": self._app.name, "user_id": _USER_ID, "session_id": self._request["threadId"]}
        session = await self._thread.services["session_service"].get_session(**key)
        messages = history.own_messages(self._request)
        state = self._request.get("state")
        if not isinstance(state, dict):
            state = {}
        if session is not None:
            instructions = [message for message in messages[:1] if message["role"] == "system"]
            messages = instructions + (self._thread.messages_for(self._answers) if self._answers else messages[-1:])
            # What the client has not changed stays as it is in the session, where it need not be JSON.
            known = json.loads(events.to_json(_without_adapter_keys(session.state)))
            state = {name: value for name, value in state.items() if name not in known or known[name] != value}
        tools = self._request.get("tools") if _declares_client_tools(self._app.root_agent) else None
        changes = {"messages": messages, "state": state, "tools": tools or [], "resume": None}
        return RunAgentInput.model_validate({**self._request, **changes})

    def _mend(self, event: Event) -> Iterator[Event]:
        waiting = self._thread.waiting.get(event.get("toolCallId", ""))
        if waiting is not None and waiting.call.name in (_ASK_INPUT, _ASK_CREDENTIAL):
            # No model made this call.
            return
        if event["type"] == "TOOL_CALL_START" and event["toolCallId"] in self._observer.message_ids:
            # The adapter gives each call a message of its own, and a rebuilt session would then differ.
            yield {**event, "parentMessageId": self._observer.message_ids[event["toolCallId"]]}
        elif event["type"] == "TOOL_CALL_RESULT":
            yield events.with_status(event, failed=self._has_failed(event))
        elif event["type"] == "STATE_SNAPSHOT":
            if state := _without_adapter_keys(event["snapshot"]):
                yield events.state(state)
        elif event["type"] == "RUN_FINISHED":
            yield self._last_event()
        else:
            yield event

    def _has_failed(self, result: Event) -> bool:
        """Look for the ways in which ADK, its guide for tools and MCP each report a failure."""
        content = _parsed(result["content"])
        if not isinstance(content, dict):
            content = {}
        says_so = content.get("error") or content.get("status") == "error" or content.get("isError")
        return bool(says_so) or result["toolCallId"] in self._observer.failed_calls

    def _last_event(self) -> Event:
        observer = self._observer
        waiting = [call for call, _ in self._thread.waiting.values()]
        if failure := observer.failures.get(None) or self._dead_end(waiting):
            return events.run_error(failure.message, failure.code, observer.usage)
        self._thread.is_whole = True
        interrupts = [_interrupt_for(call) for call in waiting if call.id not in observer.client_calls]
        result = None if waiting else observer.result
        return events.run_finished(self._request, interrupts=interrupts, usage=observer.usage, result=result)

    def _dead_end(self, waiting: list[Any]) -> _Failure | None:
        """Return why the turn cannot go on, although ADK has reported no error."""
        if any(call.name == _ASK_CREDENTIAL for call in waiting):
            fix = "Give the tool a credential that needs no sign-in, such as an API key or a token."
            return _Failure(f"A tool asks you to sign in, which Gentui cannot do.\n{fix}")
        skipped = [call.name for id, call in self._thread.open_calls.items() if id in self._observer.approved]
        if skipped and not waiting:
            return _Failure(f"ADK ended the turn without running {', '.join(skipped)}, which you approved.")
        return None


class _Failure(NamedTuple):
    message: str
    code: str | None = "AGENT_ERROR"


class _Speaker(NamedTuple):
    """Where an event comes from. `subagent` is the id of the call that runs it, if it is called like a tool."""

    branch: str | None
    subagent: str | None


class _Observer:
    """Follows ADK's events for one run, and is what the adapter takes for its Runner."""

    def __init__(self, app: Any, thread: _Thread, request: Request) -> None:
        self.request = request
        self.offered = [] if _declares_client_tools(app.root_agent) else request.get("tools") or []
        """The client's tools that every agent gets."""
        self.runner: Any = None
        self.task: asyncio.Task[Any] | None = None
        self.queue: asyncio.Queue[Any] = asyncio.Queue()
        """Becomes the adapter's own, so that what we add stays in order with its events."""
        self.agents: dict[str, Any] = {}
        """Those that have begun to run, by name."""
        self.tool_errors: dict[str, Exception] = {}
        self.failed_calls: set[str] = set()
        self.approved: set[str] = set()
        self.client_calls: set[str] = set()
        self.message_ids: dict[str, str] = {}
        """For each call that a model made, the id of its response."""
        self.failures: dict[str | None, _Failure] = {}
        """For the main agent and each sub-agent, the error that it has reported, until it gets past that."""
        self.usage: list[Event] = []
        self.result: Any = None
        self._app = app
        self._thread = thread
        self._step: str | None = None
        self._subagents: set[str] = set()
        self._streamed: dict[_Speaker, list[Any]] = {}
        self._translators: dict[_Speaker, Any] = {}

    async def run_async(self, **arguments: Any) -> AsyncGenerator[Any, None]:
        """Run the Runner, and yield the events that the adapter is to translate.

        The calls that wait come last, in one event. At the first of them the adapter would abandon the run, and it
        loses both a later one with the same name and the other calls in its event.
        """
        from google.genai.types import Part

        await self._take_answers(arguments)
        try:
            async with aclosing(self.runner.run_async(**arguments)) as stream:
                async for event in stream:
                    for piece in await self.observe(event):
                        yield piece
        except Exception as error:
            trace_exception(error)
            self.failures[None] = _Failure(describe(error), type(sole_error(error)).__name__)
        for speaker in list(self._streamed):
            for piece in await self._route([_event_with([Part(text="")])], speaker):
                yield piece
        self._end_calls()
        self._end_step()
        if self._thread.waiting and None not in self.failures:
            calls = [Part(function_call=call) for call, _ in self._thread.waiting.values()]
            invocation_id = next(iter(self._thread.waiting.values())).event.invocation_id
            yield _event_with(calls, long_running_tool_ids=set(self._thread.waiting), invocation_id=invocation_id)

    async def observe(self, event: Any, outer_call: str | None = None) -> list[Any]:
        """Take note of an event, and return what the adapter is to see of it. `outer_call` is that of an AgentTool."""
        speaker = _Speaker(event.branch, self._caller_of(event) or outer_call)
        parts = (event.content and event.content.parts) or []
        if event.author == "user":
            parts = [part for part in parts if part.function_response]
        if any(not part.function_response for part in parts) or getattr(event, "output", None) is not None:
            self._announce(event, speaker)
        pieces = self._text_events(event, parts, speaker)
        if not event.partial:
            pieces.append(_event_with(self._shown_calls(event, parts, speaker, outer_call), actions=event.actions))
            self._note_outcome(event, parts, speaker)
        return await self._route(pieces, speaker)

    async def _take_answers(self, arguments: dict[str, Any]) -> None:
        """Close what the message answers. ADK gives it to one branch, so the others' answers go into the session."""
        from google.adk.events import Event as AdkEvent
        from google.genai.types import Content

        by_branch: dict[str | None, Any] = {}
        for part in arguments["new_message"].parts:
            if part.function_response:
                call, asked = self._thread.waiting[part.function_response.id]
                if _resumes_alone(self._app, asked.author):
                    fix = "To go on with the rest, make that agent the root, or use a Workflow."
                    line = f"ADK resumes {asked.author} alone, without the workflow agent around it. {fix}"
                    self._send(events.notice(line, "warning"))
                place = asked.model_dump(include={"invocation_id", "branch", "isolation_scope"})
                by_branch.setdefault(
                    asked.branch, AdkEvent(author="user", content=Content(role="user", parts=[]), **place)
                )
                by_branch[asked.branch].content.parts.append(part)
                if call.name == _ASK_CONFIRMATION and part.function_response.response["confirmed"]:
                    self.approved.add(call.args["originalFunctionCall"]["id"])
        if by_branch:
            *others, last = by_branch.values()
            arguments["new_message"] = last.content
            store = self.runner.session_service
            key = {"app_name": self.runner.app_name, "user_id": _USER_ID, "session_id": arguments["session_id"]}
            for event in others:
                await store.append_event(await store.get_session(**key), event)
        for entry in self.request.get("resume") or ():
            if entry["interruptId"] in self._thread.open_calls:
                self._send(events.tool_result(entry["interruptId"], entry["payload"]))
        while self._thread.waiting:
            call_id, _ = self._thread.waiting.popitem()
            self._thread.open_calls.pop(call_id, None)

    async def _route(self, pieces: list[Any], speaker: _Speaker) -> list[Any]:
        """Return the events of the main branch. Any other gets a translator of its own, or their texts would mix."""
        from ag_ui_adk.event_translator import EventTranslator

        if speaker == (None, None):
            return pieces
        if speaker not in self._translators:
            self._translators[speaker] = EventTranslator()
        for piece in pieces:
            async for event in self._translators[speaker].translate(piece, "", self.request["runId"]):
                wire = events.to_wire(event)
                if speaker.subagent and wire["type"] != "STATE_DELTA":
                    wire["subagentRunId"] = speaker.subagent
                self._send(wire)
        return []

    def _send(self, wire: Event) -> None:
        self.queue.put_nowait(SimpleNamespace(type=None, wire=wire))

    def _text_events(self, event: Any, parts: list[Any], speaker: _Speaker) -> list[Any]:
        """Return a response's text as partial events and then an empty one, which ends it.

        ADK repeats a streamed response whole. Given that, the adapter would repeat the reasoning, leave it open
        before a call, and miss a reply that a callback has replaced.
        """
        from google.genai.types import Part

        thoughts = [part for part in parts if part.text and part.thought]
        reply = _reply_in(parts)
        if event.partial:
            self._streamed.setdefault(speaker, []).extend(parts)
            return [_event_with([*thoughts, Part(text=reply)], partial=True)]
        if all(part.function_response for part in parts):
            return []
        streamed = self._streamed.pop(speaker, [])
        if any(part.thought for part in streamed):
            thoughts = []
        end = _event_with([Part(text="")])
        if reply.startswith(_reply_in(streamed)):
            return [_event_with([*thoughts, Part(text=reply.removeprefix(_reply_in(streamed)))], partial=True), end]
        if reply.split() == _reply_in(streamed).split():
            return [end]
        return [end, _event_with([Part(text=reply)], partial=True), end]

    def _shown_calls(self, event: Any, parts: list[Any], speaker: _Speaker, outer_call: str | None) -> list[Any]:
        """Return the event's calls and results, without the calls that wait and the results that only say so."""
        from google.genai.types import Part

        shown = []
        held = {**event.actions.requested_tool_confirmations, **event.actions.requested_auth_configs}
        for part in parts:
            if call := part.function_call:
                is_asking = call.name in (_ASK_CONFIRMATION, _ASK_INPUT, _ASK_CREDENTIAL)
                if not is_asking:
                    self._thread.open_calls[call.id] = _Call(call.name, speaker.subagent)
                    self.message_ids[call.id] = event.id
                if outer_call is not None and is_asking:
                    fix = "Put it in sub_agents with mode='single_turn'."
                    self.failures[outer_call] = _Failure(f"{event.author} cannot ask from inside an AgentTool. {fix}")
                elif outer_call is None and call.id in (event.long_running_tool_ids or ()):
                    self._thread.waiting[call.id] = _Waiting(call, event)
                else:
                    shown.append(part)
            elif (result := part.function_response) and result.id in self._thread.open_calls and result.id not in held:
                if waiting := self._thread.waiting.pop(result.id, None):
                    shown.append(Part(function_call=waiting.call))
                self._end_call(result.id)
                shown.append(part)
        return shown

    def _end_call(self, call_id: str) -> None:
        self._start_subagent(self._thread.open_calls.pop(call_id).subagent)
        if error := self.tool_errors.pop(call_id, None):
            trace_exception(error)
            self.failed_calls.add(call_id)
        if call_id in self._subagents:
            self._end_calls(call_id)
            self._end_subagent(call_id, self.failures.pop(call_id, None))

    def _end_calls(self, subagent: str | None = None) -> None:
        """End what an agent leaves open. ADK gives no result to a call whose exception has ended its agent."""
        for call_id, call in list(self._thread.open_calls.items()):
            if call.subagent != subagent:
                continue
            if call_id in self._subagents:
                self._end_calls(call_id)
                self._end_subagent(call_id, self.failures.get(None))
            if error := self.tool_errors.pop(call_id, None):
                content = {"error": f"{type(error).__name__}: {error}"}
                self._start_subagent(subagent)
                self._send(events.tool_result(call_id, content, agent=subagent))

    def _caller_of(self, event: Any) -> str | None:
        """Return the call that runs the event's agent. ADK gives such an agent a branch that is named `agent@call`.

        An agent in task mode has one too, but it talks with the user.
        """
        if getattr(self.agents.get(event.author), "mode", None) == "task":
            return None
        callers = [call_id for call_id in self._thread.open_calls if f"@{call_id}." in f"{event.branch}."]
        return callers[-1] if callers else None

    def _announce(self, event: Any, speaker: _Speaker) -> None:
        """Say who speaks: a sub-agent, or else a step with the name of the agent or of the Workflow's node."""
        if failure := self.failures.pop(speaker.subagent, None):
            self._send(events.notice(failure.message, "warning"))
        self._start_subagent(speaker.subagent)
        name = event.author
        if name not in self.agents and hasattr(event, "node_info"):
            name = event.node_info.name or name
        if (
            speaker.subagent is None
            and speaker not in self._streamed
            and name != (self._step or self._app.root_agent.name)
        ):
            self._end_step()
            self._step = name
            self._send({"type": "STEP_STARTED", "stepName": name})

    def _end_step(self) -> None:
        if self._step is not None:
            self._send({"type": "STEP_FINISHED", "stepName": self._step})

    def _start_subagent(self, call_id: str | None) -> None:
        if call_id is None or call_id in self._subagents or call_id not in self._thread.open_calls:
            return
        call = self._thread.open_calls[call_id]
        self._start_subagent(call.subagent)
        self._subagents.add(call_id)
        self._send(events.subagent_started(call_id, call.name, call_id=call_id, parent=call.subagent))

    def _end_subagent(self, call_id: str, failure: _Failure | None) -> None:
        self._subagents.remove(call_id)
        if failure is None:
            self._send(events.subagent_finished(call_id, suspended=call_id in self._thread.open_calls))
        else:
            self.failed_calls.add(call_id)
            self._send({"type": "SUBAGENT_ERROR", "subagentRunId": call_id, "message": failure.message})

    def _note_outcome(self, event: Any, parts: list[Any], speaker: _Speaker) -> None:
        """Keep the usage, an error and the structured answer. The adapter takes a model's refusal for a success."""
        if event.usage_metadata is not None:
            self.usage.append(_usage_of(event.usage_metadata))
        if event.error_code or event.error_message:
            code = getattr(event.error_code, "value", event.error_code)
            reason = ": ".join(part for part in (code, event.error_message) if part)
            self.failures[speaker.subagent] = _Failure(f"{event.author} stopped with {reason}", code)
        if speaker.subagent is not None:
            return
        if getattr(event, "output", None) is not None:
            is_root_output = any("/" not in path for path in event.node_info.output_for or ())
            self.result = event.output if is_root_output else None
        elif reply := _reply_in(parts):
            self.result = _parsed(reply) if getattr(self.agents.get(event.author), "output_schema", None) else None


@cache
def _adapter_class() -> Any:
    from ag_ui_adk.adk_agent import ADKAgent

    class Adapter(ADKAgent):
        """Lets the observer in. It overrides private names, so `Adk.adapter` allows one minor version."""

        observer: _Observer
        tool_pool: Any

        async def _run_adk_in_background(self, **arguments: Any) -> None:
            self.observer.task = asyncio.current_task()
            self.observer.queue = arguments["event_queue"]
            await super()._run_adk_in_background(**arguments)

        def _create_runner(self, **arguments: Any) -> _Observer:
            """The observer has no `close`, with which each run would close the toolsets that other threads use."""
            self.observer.runner = super()._create_runner(**arguments)
            return self.observer

        def _history_seed_events(self, thread_id: str, author: str, messages: list[Any], **options: Any) -> list[Any]:
            """Give each event of a rebuilt session to the agent that made it. ADK goes on with the last one."""
            seeded: list[Any] = super()._history_seed_events(thread_id, author, messages, **options)
            for event in seeded:
                if event.author != "user":
                    event.author = author
                for call in event.get_function_calls():
                    if call.name == "transfer_to_agent":
                        author = call.args.get("agent_name") or author
            return seeded

        def _default_run_config(self, input: Any) -> Any:
            """Without a pool, a synchronous tool would hold up every other thread."""
            return super()._default_run_config(input).model_copy(update={"tool_thread_pool_config": self.tool_pool})

    return Adapter


@cache
def _plugin_class() -> Any:
    from ag_ui.core import Tool
    from ag_ui_adk.client_proxy_tool import ClientProxyTool
    from google.adk.models.llm_response import LlmResponse
    from google.adk.plugins.base_plugin import BasePlugin

    class Plugin(BasePlugin):
        """Offers the client's tools, and tells the observer what the Runner's stream leaves out."""

        def __init__(self, observer: _Observer) -> None:
            super().__init__(name="gentui")
            self._observer = observer
            self._session_id = observer.request["threadId"]
            self._paused: set[tuple[str, str | None]] = set()
            """The agents that have called a tool of the client's."""

        async def before_agent_callback(self, *, agent: Any, callback_context: Any) -> None:
            self._observer.agents[agent.name] = agent

        async def before_model_callback(self, *, callback_context: Any, llm_request: Any) -> Any:
            if _agent_key(callback_context) in self._paused:
                # A call beside the client's has its result, and ADK would send the model that one alone.
                return LlmResponse()
            if callback_context.session.id == self._session_id and _takes_more_tools(llm_request):
                new = [Tool(**tool) for tool in self._observer.offered if tool["name"] not in llm_request.tools_dict]
                # The calls reach the adapter with the others that wait, so nothing reads this queue.
                llm_request.append_tools([ClientProxyTool(tool, asyncio.Queue()) for tool in new])
            return None

        async def before_tool_callback(self, *, tool: Any, tool_args: Any, tool_context: Any) -> None:
            _running_call.set(tool_context.function_call_id)
            if isinstance(tool, ClientProxyTool):
                self._observer.client_calls.add(tool_context.function_call_id)
                self._paused.add(_agent_key(tool_context))

        async def on_tool_error_callback(self, *, tool: Any, tool_args: Any, tool_context: Any, error: Any) -> None:
            if isinstance(error, Exception):
                self._observer.tool_errors[tool_context.function_call_id] = error

        async def on_event_callback(self, *, invocation_context: Any, event: Any) -> None:
            # An AgentTool has a Runner and a session of its own.
            if invocation_context.session.id != self._session_id and (call_id := _running_call.get()):
                await self._observer.observe(event, call_id)

    return Plugin


@cache
def _session_store_class() -> Any:
    from google.adk.sessions import InMemorySessionService
    from google.adk.sessions.base_session_service import GetSessionConfig

    class SessionStore(InMemorySessionService):
        """Hands out its events without a deep copy. The adapter reads the session about ten times in a turn."""

        async def get_session(self, *, app_name: str, user_id: str, session_id: str, config: Any = None) -> Any:
            key = {"app_name": app_name, "user_id": user_id, "session_id": session_id}
            session = await super().get_session(**key, config=config or GetSessionConfig(num_recent_events=0))
            if session is not None and config is None:
                session.events = list(self.sessions[app_name][user_id][session_id].events)
            return session

    return SessionStore


def _declares_client_tools(agent: Any) -> bool:
    """Return whether the user has placed the adapter's AGUIToolset, and so chosen who gets the client's tools."""
    if any(is_instance(tool, ("ag_ui_adk.agui_toolset.AGUIToolset",)) for tool in getattr(agent, "tools", ())):
        return True
    return any(_declares_client_tools(member) for member in getattr(agent, "sub_agents", ()))


def _takes_more_tools(llm_request: Any) -> bool:
    """Return whether functions can be added. Gemini may refuse them beside an output schema or a built-in tool."""
    config = llm_request.config
    return config.response_schema is None and all(tool.function_declarations for tool in config.tools or ())


def _agent_key(context: Any) -> tuple[str, str | None]:
    """Return what tells a running agent from the others. Older versions of ADK give no branch."""
    return context.agent_name, getattr(context, "branch", None)


def _event_with(parts: list[Any], **fields: Any) -> Any:
    """Return an event for the adapter. It names no agent, since the adapter hides one that has an output schema."""
    from google.adk.events import Event as AdkEvent
    from google.genai.types import Content

    # The adapter skips the state of an event without parts, unless its turn is incomplete.
    return AdkEvent(author="", content=Content(role="model", parts=parts), turn_complete=False, **fields)


def _reply_in(parts: list[Any]) -> str:
    """Return the text of a reply, with the code and the files that the adapter would drop."""
    pieces = []
    for part in parts:
        if part.text and not part.thought:
            pieces.append(part.text)
        elif part.executable_code:
            pieces.append(f"\n```python\n{part.executable_code.code}\n```\n")
        elif part.code_execution_result:
            pieces.append(f"\n```\n{part.code_execution_result.output or ''}\n```\n")
        elif file := part.inline_data or part.file_data:
            pieces.append(f"[{file.mime_type or 'file'}]")
    return "".join(pieces)


def _usage_of(usage: Any) -> Event:
    input_tokens = (usage.prompt_token_count or 0) + (usage.tool_use_prompt_token_count or 0)
    # Some models count their thoughts among the candidates' tokens and some do not, so the total decides.
    total = usage.total_token_count or input_tokens + (usage.candidates_token_count or 0)
    return {"inputTokens": input_tokens, "outputTokens": max(total - input_tokens, 0), "totalTokens": total}


def _without_adapter_keys(state: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in state.items() if not key.startswith(_ADAPTER_STATE_KEYS)}


def _parsed(text: str) -> Any:
    """Return the value of JSON text, or None if it is no JSON."""
    try:
        return json.loads(text)
    except ValueError:
        return None
