"""Stands between ADK's events and the adapter."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from types import SimpleNamespace
from typing import Any, NamedTuple

from ag_ui_adk.event_translator import EventTranslator
from google.adk.events import Event as AdkEvent
from google.genai.types import Content, Part

from gentui_host import events
from gentui_host.errors import describe, sole_error
from gentui_host.events import Event
from gentui_host.framework import Request, trace_exception
from gentui_host.runners.adk.app import declares_client_tools, resumes_alone
from gentui_host.runners.adk.model_call import token_totals
from gentui_host.runners.adk.questions import ASK_CONFIRMATION, ASK_CREDENTIAL, ASK_INPUT
from gentui_host.runners.adk.reply_files import as_markdown
from gentui_host.runners.adk.thread import Call, Thread, Waiting, parse_json


class Failure(NamedTuple):
    message: str
    code: str | None = "AGENT_ERROR"


class _Speaker(NamedTuple):
    """Where an event comes from. `subagent` is the id of the call that runs it, if it is called like a tool."""

    branch: str | None
    subagent: str | None


class Observer:
    """Follows ADK's events for one run, and is what the adapter takes for its Runner."""

    def __init__(self, app: Any, thread: Thread, request: Request) -> None:
        self.request = request
        self.offered = [] if declares_client_tools(app.root_agent) else request.get("tools") or []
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
        self.result_files: dict[str, list[Event]] = {}
        """For each call, the files in its result, which the adapter leaves out."""
        self.failures: dict[str | None, Failure] = {}
        """For the main agent and each sub-agent, the error that it has reported, until it gets past that."""
        self.usage: list[Event] = []
        self.result: Any = None
        self._app = app
        self._thread = thread
        self._step: str | None = None
        self._subagents: set[str] = set()
        self._streamed: dict[_Speaker, list[Any]] = {}
        self._translators: dict[_Speaker, Any] = {}

    def shows_call(self, call_id: str | None) -> bool:
        """Return whether a call that is running has a card."""
        return call_id in self._thread.open_calls

    async def run_async(self, **arguments: Any) -> AsyncGenerator[Any, None]:
        """Run the Runner, and yield the events that the adapter is to translate.

        The calls that wait come last, in one event. At the first of them the adapter would abandon the run, and it
        loses both a later one with the same name and the other calls in its event.
        """
        await self._take_answers(arguments)
        try:
            async with aclosing(self.runner.run_async(**arguments)) as stream:
                async for event in stream:
                    for piece in await self.observe(event):
                        yield piece
        except Exception as error:
            trace_exception(error)
            self.failures[None] = Failure(describe(error), type(sole_error(error)).__name__)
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
        by_branch: dict[str | None, Any] = {}
        for part in arguments["new_message"].parts:
            if part.function_response:
                call, asked = self._thread.waiting[part.function_response.id]
                if resumes_alone(self._app, asked.author):
                    fix = "To go on with the rest, make that agent the root, or use a Workflow."
                    line = f"ADK resumes {asked.author} alone, without the workflow agent around it. {fix}"
                    self._send(events.notice(line, "warning"))
                place = asked.model_dump(include={"invocation_id", "branch", "isolation_scope"})
                by_branch.setdefault(
                    asked.branch, AdkEvent(author="user", content=Content(role="user", parts=[]), **place)
                )
                by_branch[asked.branch].content.parts.append(part)
                if call.name == ASK_CONFIRMATION and part.function_response.response["confirmed"]:
                    self.approved.add(call.args["originalFunctionCall"]["id"])
        if by_branch:
            *others, last = by_branch.values()
            arguments["new_message"] = last.content
            store = self.runner.session_service
            key = {"user_id": self._thread.user_id, "session_id": arguments["session_id"]}
            for event in others:
                await store.append_event(await store.get_session(app_name=self.runner.app_name, **key), event)
        for entry in self.request.get("resume") or ():
            if entry["interruptId"] in self._thread.open_calls:
                self._send(events.tool_result(entry["interruptId"], entry["payload"]))
        while self._thread.waiting:
            call_id, _ = self._thread.waiting.popitem()
            self._thread.open_calls.pop(call_id, None)

    async def _route(self, pieces: list[Any], speaker: _Speaker) -> list[Any]:
        """Return the events of the main branch. Any other gets a translator of its own, or their texts would mix."""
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
        shown = []
        held = {**event.actions.requested_tool_confirmations, **event.actions.requested_auth_configs}
        for part in parts:
            if call := part.function_call:
                is_asking = call.name in (ASK_CONFIRMATION, ASK_INPUT, ASK_CREDENTIAL)
                if not is_asking:
                    self._thread.open_calls[call.id] = Call(call.name, speaker.subagent)
                    self.message_ids[call.id] = event.id
                if outer_call is not None and is_asking:
                    fix = "Put it in sub_agents with mode='single_turn'."
                    self.failures[outer_call] = Failure(f"{event.author} cannot ask from inside an AgentTool. {fix}")
                elif outer_call is None and call.id in (event.long_running_tool_ids or ()):
                    self._thread.waiting[call.id] = Waiting(call, event)
                else:
                    shown.append(part)
            elif (result := part.function_response) and result.id in self._thread.open_calls and result.id not in held:
                if waiting := self._thread.waiting.pop(result.id, None):
                    shown.append(Part(function_call=waiting.call))
                self._end_call(result.id)
                self.result_files[result.id] = [_file_part(file) for file in result.parts or ()]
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

    def _end_subagent(self, call_id: str, failure: Failure | None) -> None:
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
            self.failures[speaker.subagent] = Failure(f"{event.author} stopped with {reason}", code)
        if speaker.subagent is not None:
            return
        if getattr(event, "output", None) is not None:
            is_root_output = any("/" not in path for path in event.node_info.output_for or ())
            self.result = event.output if is_root_output else None
        elif reply := _reply_in(parts):
            self.result = parse_json(reply) if getattr(self.agents.get(event.author), "output_schema", None) else None


def _event_with(parts: list[Any], **fields: Any) -> Any:
    """Return an event for the adapter. It names no agent, since the adapter hides one that has an output schema."""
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
        elif part.inline_data or part.file_data:
            pieces.append(as_markdown(part))
    return "".join(pieces)


def _file_part(file: Any) -> Event:
    if blob := file.inline_data:
        return events.file_part(blob.mime_type, blob.data, blob.display_name)
    return events.file_part(file.file_data.mime_type, file.file_data.file_uri, file.file_data.display_name)


def _usage_of(usage: Any) -> Event:
    input_tokens, output_tokens = token_totals(usage)
    return {"inputTokens": input_tokens, "outputTokens": output_tokens, "totalTokens": input_tokens + output_tokens}
