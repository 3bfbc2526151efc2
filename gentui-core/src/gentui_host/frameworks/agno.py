"""Agno's Agent and Team. Agno's AG-UI adapter reads each request, resolves each answer and translates each event.

Its `run_entity` is slow to import, since it needs a web server. So `_Thread` calls the modules that it would call.
"""

from __future__ import annotations

import asyncio
import copy
import inspect
import json
import logging
import sys
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import AsyncExitStack, aclosing
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

from gentui_host import events, history
from gentui_host.errors import HostError, describe
from gentui_host.events import Event
from gentui_host.framework import Framework, Request, Source, is_instance, trace_exception
from gentui_host.history import Message
from gentui_host.imports import defer_package_init

_AGENT = ("agno.agent.agent.Agent",)
_TEAM = ("agno.team.team.Team",)
_WORKFLOW = ("agno.workflow.workflow.Workflow",)
_AGENT_OS = ("agno.os.app.AgentOS",)
_DEFAULT_HISTORY_RUNS = 3
# Agno keeps these in the session's state while a run lasts.
_RUN_IDS = ("current_session_id", "current_user_id", "current_run_id")
_JSON_TYPES = {int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}

_logged_errors: ContextVar[list[BaseException]] = ContextVar("gentui_agno_errors")
_tool_tasks: ContextVar[list[asyncio.Task[Any]]] = ContextVar("gentui_agno_tasks")


class Agno(Framework):
    name = "Agno"
    agent_classes = _AGENT
    # A workflow is listed so that it gets its own error, and one of its steps is not run in its place.
    team_classes = _TEAM + _WORKFLOW
    builder_classes = _AGENT_OS
    adapter: ClassVar[dict[str, str]] = {"ag_ui": "ag-ui-protocol>=1.0,<2"}

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._agent = _agent_to_run(source.agent)
        self._threads: dict[str, _Thread] = {}
        """The least recently used come first."""
        self._connections = AsyncExitStack()
        self._connecting = asyncio.Lock()
        for package in ("agno.os", "agno.os.interfaces", "agno.os.interfaces.agui"):
            defer_package_init(package)
        for module in ("input", "resume", "handlers"):
            import_module(f"agno.os.interfaces.agui.{module}")
        for logger in ("agno", "agno-team"):
            logging.getLogger(logger).addFilter(_trace_logged_error)
        loop = asyncio.get_running_loop()
        if loop.get_task_factory() is None:
            loop.set_task_factory(_make_task)

    @classmethod
    def members_of(cls, agent: Any) -> list[Any]:
        # A team may have a function that makes its members at each run.
        members = getattr(agent, "members", None)
        return members if isinstance(members, list) else []

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        thread = self._thread_for(request)
        questions = thread.take_questions(request)
        if history.is_answer(request) and not questions:
            for event in history.stale_answer(request):
                yield event
            return
        yield events.run_started(request)
        async with self._connecting:
            for notice in await self._connect_servers(self._agent):
                yield notice
        tasks: list[asyncio.Task[Any]] = []
        _tool_tasks.set(tasks)
        _logged_errors.set([])
        try:
            async with aclosing(thread.run(request, questions)) as run:
                async for event in run:
                    yield event
        finally:
            while running := [task for task in tasks if task.cancel()]:
                await asyncio.wait(running)

    async def aclose(self) -> None:
        await self._connections.aclose()

    def _thread_for(self, request: Request) -> _Thread:
        # `threads` imports this file.
        from gentui_host.threads import MAX_THREADS

        thread_id = request["threadId"]
        thread = self._threads.pop(thread_id, None) or _Thread(self._agent, thread_id)
        self._threads[thread_id] = thread
        if len(self._threads) > MAX_THREADS:
            del self._threads[next(iter(self._threads))]
        return thread

    async def _connect_servers(self, agent: Any) -> list[Event]:
        """Connect MCP servers for good, as AgentOS does. Otherwise a run would close them under another thread."""
        notices = []
        tools = getattr(agent, "tools", None)
        for toolkit in tools if isinstance(tools, list) else ():
            if is_instance(toolkit, ("agno.tools.mcp.mcp.MCPTools",)) and not toolkit.initialized:
                await toolkit.connect()
                if toolkit.initialized:
                    self._connections.push_async_callback(toolkit.close)
                else:
                    line = "An MCP server did not connect, so the agent lacks its tools. The inspector has the cause."
                    notices.append(events.notice(line, "warning"))
        for member in self.members_of(agent):
            notices += await self._connect_servers(member)
        return notices


def _agent_to_run(target: Any) -> Any:
    """Return the Agent or Team that a target stands for."""
    if is_instance(target, _AGENT_OS):
        served = target.workflows or target.teams or target.agents or []
        if len(served) != 1 or not is_instance(served[0], _AGENT + _TEAM + _WORKFLOW):
            fix = "Give one agent or team a name at the top level of the file, and add it to the target: FILE:NAME."
            raise HostError("Gentui cannot tell what to run in this AgentOS", fix=fix)
        target = served[0]
    if is_instance(target, _WORKFLOW):
        fix = "Name one of its agents, or add `def chat(text): return workflow.run(text).content` and run FILE:chat."
        raise HostError("Gentui cannot run an Agno Workflow by itself", fix=fix)
    return target


class _Thread:
    """One conversation: a copy of the user's agent, and its session."""

    def __init__(self, original: Any, id: str) -> None:
        self._original = original
        self._id = id
        self._agent: Any = None
        self._turn = _Turn()

    def take_questions(self, request: Request) -> list[_Call]:
        """Close and return the open questions if the request answers them, so that no second request can."""
        questions = self._turn.questions
        if not history.is_answer(request) or not any(_answer_to(call, request) for call in questions):
            return []
        self._turn.questions = []
        return questions

    async def run(self, request: Request, questions: list[_Call]) -> AsyncGenerator[Event, None]:
        """Continue the turn that asked `questions` or, with none, begin one."""
        if questions:
            for call in questions:
                _resolve(call, request)
            start = partial(self._agent.acontinue_run, self._turn.output)
        else:
            arguments = await self._begin_turn(request)
            start = partial(self._agent.arun, **arguments)
            limit = self._agent.num_history_runs
            if limit == _DEFAULT_HISTORY_RUNS and len(_user_messages(request)) == limit + 2:
                yield events.notice(f"Agno sends the model only the last {limit} turns. Set num_history_runs for more.")
        streaming = {"stream": True, "stream_events": True, "yield_run_output": True}
        stream = start(session_id=self._id, run_context=self._turn.context, **streaming)
        translator = _Translator(self._turn, request)
        async with aclosing(stream):
            async for item in stream:
                for event in translator.read(item):
                    yield event
        for event in translator.close(parses_reply=self._agent.parse_response):
            yield event

    async def _begin_turn(self, request: Request) -> dict[str, Any]:
        """Return the arguments of `arun`. The adapter ignores history, so a session that lacks it is rebuilt."""
        from ag_ui.core import RunAgentInput
        from agno.os.interfaces.agui import input as adapter
        from agno.run.base import RunContext

        user_messages = _user_messages(request)
        if not user_messages:
            raise HostError("The request has no message from the user.")
        *earlier, newest = user_messages
        last_turn = self._turn
        self._turn = _Turn()
        if last_turn.context is not None and (not earlier or last_turn.has_answered(earlier[-1])):
            state = _merged_state(last_turn.context.session_state, request)
        else:
            messages = history.own_messages(request)
            state = await self._open_session(messages[: messages.index(newest)], request)
        given = RunAgentInput.model_validate({**request, "messages": [newest]})
        tools = adapter.parse_client_tools(given.tools)
        context = RunContext(run_id=events.new_id(), session_id=self._id, session_state=state, client_tools=tools)
        self._turn = _Turn(newest["id"], context)
        images, audio, videos, files = adapter.extract_media(given.messages)
        arguments = {"input": adapter.extract_user_input(given.messages), "run_id": context.run_id}
        arguments.update(images=images or None, audio=audio or None, videos=videos or None, files=files or None)
        # In the RunContext, where `run_entity` puts them, they would replace the agent's own.
        if dependencies := adapter.extract_context(given.context):
            arguments.update(dependencies=dependencies, add_dependencies_to_context=True)
        return arguments

    async def _open_session(self, earlier: list[Message], request: Request) -> dict[str, Any]:
        """Make the agent and its session, and return the state. A session in the user's own db is left as it is."""
        from agno.db.in_memory import InMemoryDb

        agent = _copy_of(self._original)
        self._agent = agent
        agent.set_id()
        # An agent that asks for history keeps its own limit, even Agno's default.
        if not agent.add_history_to_context and agent.num_history_runs == _DEFAULT_HISTORY_RUNS:
            agent.num_history_runs = None
        agent.add_history_to_context = True
        if agent.db is None:
            agent.db = InMemoryDb()
            # Otherwise each turn would parse all those before it.
            agent.cache_session = True
        elif stored := await agent.aget_session(self._id):
            return _merged_state((stored.session_data or {}).get("session_state"), request)
        state = _merged_state(copy.deepcopy(agent.session_state), request)
        if earlier:
            await self._store_history(earlier, state)
        return state

    async def _store_history(self, messages: list[Message], state: dict[str, Any]) -> None:
        """Save a session with a finished run for each turn of `messages`."""
        from agno.run.agent import RunOutput
        from agno.run.base import RunStatus
        from agno.run.team import TeamRunOutput
        from agno.session import AgentSession, TeamSession

        agent = self._agent
        is_team = is_instance(agent, _TEAM)
        session_class = TeamSession if is_team else AgentSession
        run_class = TeamRunOutput if is_team else RunOutput
        ids = {"session_id": self._id, "user_id": agent.user_id, "team_id" if is_team else "agent_id": agent.id}
        if agent.introduction:
            messages = [{"role": "assistant", "content": agent.introduction}, *messages]
        runs: list[Any] = []
        for message in _agno_messages(messages):
            if message.role == "user" or not runs:
                runs.append(run_class(run_id=events.new_id(), status=RunStatus.completed, messages=[], **ids))
            runs[-1].messages.append(message)
        session = session_class(**ids, session_data={"session_state": state}, created_at=int(time.time()))
        await agent.asave_session(session)
        if self._original.db is None:
            cached = await agent.aget_session(self._id)
            cached.runs = runs
            return
        for index, run in enumerate(runs):
            saving = agent.db.upsert_run(run=run, session_id=self._id, user_id=agent.user_id, run_index=index)
            if inspect.isawaitable(saving):
                await saving


def _copy_of(original: Any) -> Any:
    """Return a copy that a run may change. Agno's `deep_copy` would also copy the user's tools and dependencies."""
    agent = copy.copy(original)
    for name, value in vars(original).items():
        if type(value) in (list, dict):
            vars(agent)[name] = value.copy()
    if members := Agno.members_of(agent):
        agent.members = [_copy_of(member) for member in members]
    if is_instance(agent, _TEAM):
        agent.stream_member_events = True
    return agent


def _user_messages(request: Request) -> list[Message]:
    return [message for message in history.own_messages(request) if message["role"] == "user"]


def _agno_messages(messages: list[Message]) -> Iterator[Any]:
    from agno.models.message import Message as AgnoMessage

    tool_names: dict[str, str] = {}
    for message in messages:
        role = message["role"]
        text = history.text_of(message)
        if role in ("user", "assistant"):
            calls = message.get("toolCalls") or []
            tool_names.update({call["id"]: call["function"]["name"] for call in calls})
            yield AgnoMessage(role=role, content=text or None, tool_calls=calls or None)
        elif role == "tool" and message["toolCallId"] in tool_names:
            call_id = message["toolCallId"]
            yield AgnoMessage(role=role, content=text, tool_call_id=call_id, tool_name=tool_names[call_id])


def _shown_state(state: dict[str, Any] | None) -> Any:
    return json.loads(events.to_json({key: value for key, value in (state or {}).items() if key not in _RUN_IDS}))


def _merged_state(known: dict[str, Any] | None, request: Request) -> dict[str, Any]:
    """Return `known` with what the client has changed. The other values stay the objects that they are, not JSON."""
    merged = dict(known or {})
    shown = _shown_state(merged)
    sent = request.get("state")
    if isinstance(sent, dict):
        merged.update({key: value for key, value in sent.items() if key not in shown or shown[key] != value})
    return merged


@dataclass(eq=False)
class _Speaker:
    """The main agent, whose id is None, or one run of a member."""

    id: str | None = None
    name: str = ""
    parent: _Speaker | None = None
    delegation: _Call | None = None
    """The call that started it."""
    is_paused: bool = False


@dataclass(eq=False)
class _Call:
    id: str
    """Its id for the client. Some models give many calls one id, and a question must not go to another's card."""
    tool: Any
    speaker: _Speaker
    requirement: Any = None
    """What it waits for, if the run has paused at it."""
    is_for_frontend: bool = False
    is_open: bool = True


@dataclass
class _Turn:
    """What lasts through the pauses of one turn."""

    message_id: str = ""
    context: Any = None
    output: Any = None
    main: _Speaker = field(default_factory=_Speaker)
    members: dict[str, _Speaker] = field(default_factory=dict)
    calls: list[_Call] = field(default_factory=list)
    questions: list[_Call] = field(default_factory=list)
    is_complete: bool = False

    def has_answered(self, message: Message) -> bool:
        """Return whether this turn began with `message` and ended well. Agno leaves any other out of the history."""
        return self.is_complete and message["id"] == self.message_id

    def open_calls(self, speaker: _Speaker) -> list[_Call]:
        return [call for call in self.calls if call.is_open and call.speaker is speaker]

    def speaker_of(self, event: Any) -> _Speaker:
        """Return whose event this is. A member's events do not name the call that started it."""
        if event.run_id in (self.context.run_id, None):
            return self.main
        if event.run_id not in self.members:
            parent = self.members.get(event.parent_run_id, self.main)
            member_id = getattr(event, "agent_id", None) or getattr(event, "team_id", "")
            name = getattr(event, "agent_name", None) or getattr(event, "team_name", None) or member_id
            calls = self.open_calls(parent)
            if len(calls) > 1:
                taken = [member.delegation for member in self.members.values()]
                calls = [call for call in calls if (call.tool.tool_args or {}).get("member_id") == member_id]
                calls = [call for call in calls if call not in taken]
            self.members[event.run_id] = _Speaker(event.run_id, name, parent, calls[0] if calls else None)
        return self.members[event.run_id]


def _interrupt(call: _Call) -> Event:
    """Ask about a paused call. The adapter only leaves it without a result, which does not say what it waits for."""
    asked = {"id": call.requirement.id, "toolCallId": call.id}
    if form := _form(call.requirement):
        message = f"{call.tool.tool_name} needs your input."
        schema = {"type": "object", "properties": form, "required": list(form)}
        return {**asked, "reason": "input_required", "message": message, "responseSchema": schema}
    fields = {"approved": {"type": "boolean"}, "reason": {"type": "string"}}
    if call.requirement.pause_type == "confirmation":
        fields["editedArgs"] = {"type": "object"}
    schema = {"type": "object", "properties": fields, "required": ["approved"]}
    return {**asked, "reason": "tool_call", "message": f"Run {call.tool.tool_name}?", "responseSchema": schema}


def _form(requirement: Any) -> dict[str, Any]:
    """Return the schema of each value that the user must give. A question of yes or no has none."""
    form: dict[str, Any] = {}
    if requirement.needs_external_execution:
        form["result"] = {"type": "string", "description": "This tool runs outside the agent. Give its result."}
    for question in requirement.user_feedback_schema or ():
        choice: dict[str, Any] = {"type": "string"}
        if question.options:
            choice["enum"] = [option.label for option in question.options]
        form[question.question] = {"type": "array", "items": choice} if question.multi_select else choice
    for entry in requirement.user_input_schema or ():
        if entry.value is None:
            # The client would show `confirm: false` as a rejection, though the tool runs.
            key = f"{entry.name}_value" if entry.field_type is bool else entry.name
            form[key] = {"type": _JSON_TYPES.get(entry.field_type, "string"), "title": entry.name}
            if entry.description:
                form[key]["description"] = entry.description
    return form


def _answer_to(call: _Call, request: Request) -> dict[str, Any]:
    """Return the tool message of a frontend call, the resume entry of any other, or nothing."""
    if call.is_for_frontend:
        return next((item for item in reversed(request["messages"]) if item.get("toolCallId") == call.id), {})
    return next((item for item in request.get("resume") or () if item["interruptId"] == call.requirement.id), {})


def _resolve(call: _Call, request: Request) -> None:
    """Give the adapter one call's answer, as a tool message. One that is missing, cancelled or unreadable is a no."""
    from ag_ui.core import ToolMessage
    from agno.os.interfaces.agui.resume import ensure_requirements_resolved, resolve_requirements_from_tool_messages

    answer = _answer_to(call, request)
    payload = answer.get("payload")
    if answer.get("status") != "resolved" or not isinstance(payload, dict):
        payload = {}
    if call.is_for_frontend and answer:
        content = history.text_of(answer)
        call.is_open = False
    else:
        reply = _acceptance(call, payload) or _refusal(call, payload.get("reason"))
        content = reply.get("result", reply)
    if not isinstance(content, str):
        content = events.to_json(content)
    message = ToolMessage(id=call.id, tool_call_id=call.tool.tool_call_id, content=content, error=answer.get("error"))
    resolve_requirements_from_tool_messages([call.requirement], [message])
    ensure_requirements_resolved([call.requirement])


def _acceptance(call: _Call, payload: dict[str, Any]) -> dict[str, Any] | None:
    """Return a yes in the adapter's words, or None if `payload` is not one. The adapter would ignore an edit."""
    form = _form(call.requirement)
    if not form:
        if payload.get("approved") is not True or not isinstance(payload.get("editedArgs", {}), dict):
            return None
        call.tool.tool_args = payload.get("editedArgs", call.tool.tool_args)
        call.tool.answered = True
        return {"accepted": True}
    values = {schema.get("title", key): payload.get(key) for key, schema in form.items()}
    if None in values.values():
        return None
    if call.requirement.needs_external_execution:
        return values
    if call.requirement.needs_user_feedback:
        return {"selections": {key: value if isinstance(value, list) else [value] for key, value in values.items()}}
    return {"values": values}


def _refusal(call: _Call, reason: Any) -> dict[str, Any]:
    """Return a no in the adapter's words. It can reject only a confirmation, so any other pause is made into one."""
    call.tool.requires_confirmation = True
    call.tool.requires_user_input = False
    call.tool.external_execution_required = False
    call.tool.user_feedback_schema = None
    call.tool.answered = True
    note = "The user rejected this call."
    if reason:
        note += f" Their reason: {reason}"
    return {"accepted": False, "note": note}


class _Translator:
    """Passes one run through the adapter's handlers, and mends what comes out.

    The adapter has one StreamState for a run, and so shows a member's words as the team's. Here each speaker has one.
    """

    def __init__(self, turn: _Turn, request: Request) -> None:
        from agno.os.interfaces.agui import handlers

        self._handlers = handlers
        self._turn = turn
        self._request = request
        self._streams = {turn.main: handlers.StreamState()}
        """Those of the main agent, and of the members that are at work."""
        self._announced = {turn.main}
        self._state = request.get("state") or {}
        self._usage: list[Event] = []
        self._words: list[str] = []
        self._failure: Event | None = None

    def read(self, item: Any) -> Iterator[Event]:
        if is_instance(item, ("agno.run.agent.RunOutput", "agno.run.team.TeamRunOutput")):
            self._turn.output = item
        elif is_instance(item, ("agno.run.agent.BaseAgentRunEvent", "agno.run.team.BaseTeamRunEvent")):
            speaker = self._turn.speaker_of(item)
            yield from self._announce(speaker)
            if speaker in self._streams:
                yield from self._translate(item, speaker)

    def close(self, *, parses_reply: bool) -> Iterator[Event]:
        """End the run. The adapter's own end has no usage or result, and gives Agno's note on a pause as a reply."""
        turn = self._turn
        output = turn.output
        if output is not None and self._failure is None:
            yield from self._paused_calls(output.active_requirements if output.is_paused else [])
            yield from self._unreported_results(output.messages or [])
        for speaker in reversed(list(self._streams)):
            yield from self._end(speaker)
        yield from self._state_change()
        if self._failure is not None or output is None:
            yield self._failure or events.run_error("Agno ended the run without an output.", usage=self._usage)
        elif output.is_paused:
            interrupts = [_interrupt(call) for call in turn.questions if not call.is_for_frontend]
            yield events.run_finished(self._request, interrupts=interrupts, usage=self._usage)
        elif isinstance(output.content, str) and turn.context.output_schema and parses_reply:
            yield events.run_error("The reply does not fit the agent's output_schema.", usage=self._usage)
        else:
            turn.is_complete = True
            result = output.content
            # A hook may have changed the reply since it was streamed.
            if isinstance(result, str) and "".join(self._words).rstrip().endswith(result.strip()):
                result = None
            yield events.run_finished(self._request, usage=self._usage, result=result)

    def _translate(self, event: Any, speaker: _Speaker) -> Iterator[Event]:
        match event.event.removeprefix("Team"):
            case "RunContent":
                # The adapter drops a model's own reasoning, and opens a message even for no text.
                if event.reasoning_content:
                    yield from self._handle(self._handlers.on_reasoning_content_delta, event, speaker)
                if event.content:
                    yield from self._handle(self._handlers.on_reasoning_completed, event, speaker)
                    yield from self._handle(self._handlers.process_event, event, speaker)
                    if speaker is self._turn.main:
                        self._words.append(str(event.content))
            case "ModelRequestStarted":
                yield from self._end_messages(speaker)
            case "ModelRequestCompleted" if event.input_tokens or event.output_tokens:
                tokens = {"inputTokens": event.input_tokens or 0, "outputTokens": event.output_tokens or 0}
                self._usage.append({"model": event.model, **tokens})
            case "ToolCallStarted":
                # One that has waited for an answer was shown with its question.
                if not event.tool.is_paused:
                    yield from self._show_call(event.tool, speaker)
            case "ToolCallCompleted":
                yield from self._result(speaker, event.tool.tool_call_id, event.tool.result, event.tool.tool_call_error)
                yield from self._state_change()
            case "RunContinued":
                yield from self._answered_calls(speaker)
            case "RunPaused":
                speaker.is_paused = True
            case "RunCompleted" if speaker is not self._turn.main:
                yield from self._end(speaker)
            case "RunError":
                yield from self._fail(speaker, *_cause_of(event))
            case "RunCancelled":
                yield from self._fail(speaker, event.reason or "The run was cancelled.", "RunCancelled")
            case _ if not self._handlers.is_completion_event(event):
                yield from self._handle(self._handlers.process_event, event, speaker)

    def _handle(self, handler: Any, event: Any, speaker: _Speaker) -> Iterator[Event]:
        """Yield what one of the adapter's handlers makes of an event, under its speaker's name."""
        for made in handler(event, self._streams[speaker]):
            wire = events.to_wire(made)
            if speaker.id is not None:
                wire["subagentRunId"] = speaker.id
            if wire["type"] != "RUN_FINISHED":
                yield wire

    def _end_messages(self, speaker: _Speaker) -> Iterator[Event]:
        """End what is open. The adapter would put the calls of the model's next reply in the last one's message."""
        yield from self._handle(self._handlers.on_run_completed, None, speaker)
        self._streams[speaker] = self._handlers.StreamState()

    def _show_call(self, tool: Any, speaker: _Speaker) -> Iterator[Event]:
        """Add a call to the turn, and send it whole. The adapter leaves it unfinished for as long as its tool runs."""
        from agno.run.agent import ToolCallCompletedEvent, ToolCallStartedEvent

        is_taken = any(call.id == tool.tool_call_id for call in self._turn.calls)
        call = _Call(events.new_id() if is_taken else tool.tool_call_id, tool, speaker)
        self._turn.calls.append(call)
        shown = replace(tool, tool_call_id=call.id, tool_args=tool.tool_args or {}, result=None)
        yield from self._handle(self._handlers.on_reasoning_completed, None, speaker)
        for event_class in (ToolCallStartedEvent, ToolCallCompletedEvent):
            yield from self._handle(self._handlers.process_event, event_class(tool=shown), speaker)

    def _result(self, speaker: _Speaker, model_id: str, content: Any, failed: bool | None) -> Iterator[Event]:
        """Send a result as the model gets it. The adapter would rewrite it as JSON, and not say that it failed."""
        call = next((call for call in self._turn.open_calls(speaker) if call.tool.tool_call_id == model_id), None)
        # While a member is paused, the leader's call has only a stand-in result, which Agno replaces.
        waiting = [member.delegation for member in self._turn.members.values() if member.is_paused]
        if call is not None and not (speaker is self._turn.main and call in waiting):
            call.is_open = False
            yield events.tool_result(call.id, content or "", failed=bool(failed), agent=speaker.id)

    def _paused_calls(self, requirements: list[Any]) -> Iterator[Event]:
        declared = [tool["name"] for tool in self._request.get("tools") or ()]
        questions = []
        for requirement in requirements:
            speaker = self._turn.members.get(requirement.member_run_id, self._turn.main)
            yield from self._announce(speaker)
            yield from self._show_call(requirement.tool_execution, speaker)
            call = self._turn.calls[-1]
            call.requirement = requirement
            call.is_for_frontend = requirement.needs_external_execution and call.tool.tool_name in declared
            questions.append(call)
        self._turn.questions = questions

    def _answered_calls(self, speaker: _Speaker) -> Iterator[Event]:
        """Send the result of each rejected call. Agno has no event for one."""
        for call in self._turn.open_calls(speaker):
            if call.tool.confirmed is False:
                call.is_open = False
                yield events.tool_result(call.id, call.tool.confirmation_note, failed=True, agent=speaker.id)

    def _unreported_results(self, messages: list[Any]) -> Iterator[Event]:
        """Send the main agent's results that have no event. A call that never started gets a warning in its place."""
        shown = {call.tool.tool_call_id for call in self._turn.calls}
        start = max((index for index, message in enumerate(messages) if message.role == "user"), default=0)
        for message in messages[start:]:
            if message.tool_call_id in shown:
                yield from self._result(self._turn.main, message.tool_call_id, message.content, message.tool_call_error)
            elif message.role == "tool" and not self._turn.questions:
                yield events.notice(f"Agno did not run a call that the model made. {message.content}", "warning")

    def _state_change(self) -> Iterator[Event]:
        """Send the state if it has changed. The adapter's has Agno's ids in it, and must be JSON already."""
        state = _shown_state(self._turn.context.session_state)
        if state != self._state:
            self._state = state
            yield events.state(state)

    def _announce(self, speaker: _Speaker) -> Iterator[Event]:
        """Announce a member, after those above it. Each run of a turn must do so again."""
        if speaker not in self._announced:
            assert speaker.id is not None and speaker.parent is not None
            yield from self._announce(speaker.parent)
            self._announced.add(speaker)
            self._streams[speaker] = self._handlers.StreamState()
            speaker.is_paused = False
            call_id = speaker.delegation.id if speaker.delegation else None
            yield events.subagent_started(speaker.id, speaker.name, call_id=call_id, parent=speaker.parent.id)

    def _end(self, speaker: _Speaker, error: str | None = None) -> Iterator[Event]:
        yield from self._end_messages(speaker)
        if speaker.id is None:
            return
        del self._streams[speaker]
        if error is None:
            yield events.subagent_finished(speaker.id, suspended=speaker.is_paused)
        else:
            yield {"type": "SUBAGENT_ERROR", "subagentRunId": speaker.id, "message": error}

    def _fail(self, speaker: _Speaker, message: str, code: str | None) -> Iterator[Event]:
        if speaker is self._turn.main:
            self._failure = events.run_error(message, code, self._usage)
        yield from self._end(speaker, message)


def _cause_of(failure: Any) -> tuple[str, str | None]:
    """Return the message and the code for a RunError event, from its exception if Agno has logged that."""
    for error in reversed(_logged_errors.get()):
        if failure.content in (str(error), None):
            return describe(error), type(error).__name__
    return failure.content or "The run failed.", failure.error_type


def _trace_logged_error(record: logging.LogRecord) -> bool:
    """Trace the exception that Agno is logging, and let the record pass. Its events hold only an error's text."""
    error = sys.exc_info()[1]
    logged = _logged_errors.get(None)
    if record.levelno >= logging.ERROR and error is not None and logged is not None and error not in logged:
        logged.append(error)
        trace_exception(error)
    return True


def _make_task(loop: Any, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
    """Make a task, and note it if it runs a tool or a member. Agno leaves some going when their run is cancelled."""
    task = asyncio.Task(coroutine, loop=loop, **options)
    frame = getattr(coroutine, "cr_frame", None)
    if frame is not None and frame.f_globals.get("__name__") == "agno.models.base":
        _tool_tasks.get([]).append(task)
    return task
