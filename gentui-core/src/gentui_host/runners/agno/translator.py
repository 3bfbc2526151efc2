"""Turns Agno's events into AG-UI's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from agno.os.interfaces.agui import handlers
from agno.run.agent import ToolCallCompletedEvent, ToolCallStartedEvent

from gentui_host import events
from gentui_host.events import Event
from gentui_host.framework import Request, is_instance
from gentui_host.inputs import ClientState
from gentui_host.runners.agno.failures import cause_of
from gentui_host.runners.agno.media import MEDIA_FIELDS, part_for
from gentui_host.runners.agno.questions import interrupt_for
from gentui_host.runners.agno.state import shown_state
from gentui_host.runners.agno.tracing.cards import Cards
from gentui_host.runners.agno.turn import Call, Speaker, Turn


class Translator:
    """Passes one run through the adapter's handlers, and mends what comes out.

    The adapter has one StreamState for a run, and so shows a member's words as the team's. Here each speaker has one.
    """

    def __init__(self, turn: Turn, request: Request, cards: Cards, client_state: ClientState) -> None:
        self._client_state = client_state
        self._turn = turn
        self._cards = cards
        self._request = request
        self._streams = {turn.main: handlers.StreamState()}
        """Those of the main agent, and of the members that are at work."""
        self._announced = {turn.main}
        given = request.get("state")
        self._state = given if isinstance(given, dict) else {}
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
            interrupts = [interrupt_for(call) for call in turn.questions if not call.is_for_frontend]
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

    def _translate(self, event: Any, speaker: Speaker) -> Iterator[Event]:
        match event.event.removeprefix("Team"):
            case "RunContent":
                # The adapter drops a model's own reasoning, and opens a message even for no text.
                if event.reasoning_content:
                    yield from self._handle(handlers.on_reasoning_content_delta, event, speaker)
                if event.content:
                    yield from self._handle(handlers.on_reasoning_completed, event, speaker)
                    yield from self._handle(handlers.process_event, event, speaker)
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
                self._note_start(event, speaker)
            case "ToolCallCompleted":
                yield from self._tool_result(event, speaker)
                yield from self._state_change()
            case "RunContinued":
                yield from self._answered_calls(speaker)
            case "RunPaused":
                speaker.is_paused = True
            case "RunCompleted" if speaker is not self._turn.main:
                yield from self._end(speaker)
            case "RunError":
                yield from self._fail(speaker, *cause_of(event))
            case "RunCancelled":
                yield from self._fail(speaker, event.reason or "The run was cancelled.", "RunCancelled")
            case _ if not handlers.is_completion_event(event):
                yield from self._handle(handlers.process_event, event, speaker)

    def _handle(self, handler: Any, event: Any, speaker: Speaker) -> Iterator[Event]:
        """Yield what one of the adapter's handlers makes of an event, under its speaker's name."""
        for made in handler(event, self._streams[speaker]):
            wire = events.to_wire(made)
            if speaker.id is not None:
                wire["subagentRunId"] = speaker.id
            if wire["type"] != "RUN_FINISHED":
                yield wire

    def _end_messages(self, speaker: Speaker) -> Iterator[Event]:
        """End what is open. The adapter would put the calls of the model's next reply in the last one's message."""
        yield from self._handle(handlers.on_run_completed, None, speaker)
        self._streams[speaker] = handlers.StreamState()

    def _show_call(self, tool: Any, speaker: Speaker) -> Iterator[Event]:
        """Add a call to the turn, and send it whole. The adapter leaves it unfinished for as long as its tool runs."""
        is_taken = any(call.id == tool.tool_call_id for call in self._turn.calls)
        call = Call(events.new_id() if is_taken else tool.tool_call_id, tool, speaker)
        self._turn.calls.append(call)
        shown = replace(tool, tool_call_id=call.id, tool_args=tool.tool_args or {}, result=None)
        yield from self._handle(handlers.on_reasoning_completed, None, speaker)
        for event_class in (ToolCallStartedEvent, ToolCallCompletedEvent):
            yield from self._handle(handlers.process_event, event_class(tool=shown), speaker)

    def _note_start(self, event: Any, speaker: Speaker) -> None:
        """Name the card of a call that starts, for its span."""
        model_id = event.tool.tool_call_id
        for call in self._turn.open_calls(speaker):
            if call.tool.tool_call_id == model_id and not call.has_started:
                call.has_started = True
                self._cards.add_card(event.run_id, model_id, call.id)
                return

    def _tool_result(self, event: Any, speaker: Speaker) -> Iterator[Event]:
        """Send a tool's result with its files. The event has those of the whole run so far."""
        files = []
        for kind, field in MEDIA_FIELDS.items():
            for medium in getattr(event, field, None) or ():
                if medium not in self._turn.shown_media:
                    self._turn.shown_media.append(medium)
                    files.append(part_for(medium, kind))
        for result in self._result(speaker, event.tool.tool_call_id, event.tool.result, event.tool.tool_call_error):
            texts = [events.text_part(result["content"])] if result["content"] else []
            yield events.with_parts(result, texts + files) if files else result

    def _result(self, speaker: Speaker, model_id: str, content: Any, failed: bool | None) -> Iterator[Event]:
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

    def _answered_calls(self, speaker: Speaker) -> Iterator[Event]:
        """Send the result of each rejected call. Agno has no event for one."""
        for call in self._turn.open_calls(speaker):
            if call.tool.confirmed is False:
                call.is_open = False
                yield events.tool_result(call.id, call.tool.confirmation_note, failed=True, agent=speaker.id)

    def _unreported_results(self, messages: list[Any]) -> Iterator[Event]:
        """Send the main agent's results that have no event. A call that never started gets a warning in its place."""
        shown = {call.tool.tool_call_id for call in self._turn.calls}
        start = max((index for index, message in enumerate(messages) if message.role == "user"), default=0)
        main = self._turn.main
        # Some models give many calls one id, and an earlier call's result must not go to a later one.
        reported = Counter(
            call.tool.tool_call_id for call in self._turn.calls if call.speaker is main and not call.is_open
        )
        for message in messages[start:]:
            if reported[message.tool_call_id]:
                reported[message.tool_call_id] -= 1
            elif message.tool_call_id in shown:
                yield from self._result(main, message.tool_call_id, message.content, message.tool_call_error)
            elif message.role == "tool" and not self._turn.questions:
                yield events.notice(f"Agno did not run a call that the model made. {message.content}", "warning")

    def _state_change(self) -> Iterator[Event]:
        """Send the state if it has changed. The adapter's has Agno's ids in it, and must be JSON already."""
        state = shown_state(self._turn.context.session_state)
        if state != self._state:
            self._state = state
            self._client_state.mark_sent(state)
            yield events.state(state)

    def _announce(self, speaker: Speaker) -> Iterator[Event]:
        """Announce a member, after those above it. Each run of a turn must do so again."""
        if speaker not in self._announced:
            assert speaker.id is not None and speaker.parent is not None
            yield from self._announce(speaker.parent)
            self._announced.add(speaker)
            self._streams[speaker] = handlers.StreamState()
            speaker.is_paused = False
            call_id = speaker.delegation.id if speaker.delegation else None
            yield events.subagent_started(speaker.id, speaker.name, call_id=call_id, parent=speaker.parent.id)

    def _end(self, speaker: Speaker, error: str | None = None) -> Iterator[Event]:
        yield from self._end_messages(speaker)
        if speaker.id is None:
            return
        del self._streams[speaker]
        if error is None:
            yield events.subagent_finished(speaker.id, suspended=speaker.is_paused)
        else:
            yield {"type": "SUBAGENT_ERROR", "subagentRunId": speaker.id, "message": error}

    def _fail(self, speaker: Speaker, message: str, code: str | None) -> Iterator[Event]:
        if speaker is self._turn.main:
            self._failure = events.run_error(message, code, self._usage)
        yield from self._end(speaker, message)
