"""A Client that answers from a recording."""

from __future__ import annotations

import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gentui_core.a2ui.action import event_in
from gentui_core.approvals.words import says_no
from gentui_core.attachments import summary_of
from gentui_core.client import Frame, trace
from gentui_core.contract import unwrap
from gentui_core.conversation.records import End, Received, Request, SpanReport
from gentui_core.errors import GentuiError, UsageError
from gentui_core.journal.reader import Recording, read_journal
from gentui_core.protocol.wire import parse_json, to_json, to_wire
from gentui_core.redact import REDACTED
from gentui_core.spans.contents import Contents
from gentui_core.spans.reports import RecordedReport
from gentui_core.target import Target
from gentui_core.text import count, one_line
from gentui_host.spans import Tracer

if TYPE_CHECKING:
    from ag_ui.core import RunAgentInput

_EVENTS_WITH_IDS = ("RUN_STARTED", "RUN_FINISHED", "MESSAGES_SNAPSHOT")
_RESTART = "Start a new thread to play it again."


@dataclass
class _Response:
    """One recorded run."""

    request: Request
    frames: list[str] = field(default_factory=list)
    spans: list[RecordedReport] = field(default_factory=list)
    end: End | None = None

    @property
    def continues(self) -> bool:
        """Whether it followed an answer or a tool's result, and not a message."""
        request = self.request
        if request.answers or request.resume:
            return True
        return any(wire["role"] != "user" for wire in request.messages)

    @property
    def was_stopped(self) -> bool:
        """Whether the user stopped the run, or closed Gentui, before the backend had ended it."""
        if self.end is not None and not self.end.stopped:
            return False
        last = self.frames[-1] if self.frames else ""
        return '"RUN_FINISHED"' not in last and '"RUN_ERROR"' not in last


@dataclass
class _Position:
    """How far one of the caller's threads has got in the recording."""

    next: int = 0
    ids: dict[str, str] = field(default_factory=dict)
    """The caller's id for each message that the recorded client wrote."""
    timestamps: dict[str, str] = field(default_factory=dict)
    """The time of the caller's action for that of each recorded one. An echo is recognised by it."""


class ReplayClient:
    """Gives each thread the recorded responses in order from the first, without their pauses, whatever it says.

    An answer that is the opposite of the recorded one fails, so that a rejected call is never shown as having run.
    """

    def __init__(self, recording: Recording, label: str = "recording") -> None:
        self.label = label
        self._positions: dict[str, _Position] = {}
        self._responses: list[_Response] = []
        by_run: dict[str, _Response] = {}
        contents = Contents()
        for record in recording.records:
            if isinstance(record, Request):
                self._responses.append(_Response(record))
                by_run[record.run_id] = self._responses[-1]
            elif isinstance(record, SpanReport) and record.run_id in by_run:
                # A damaged span must not keep the replies from being played.
                with suppress(LookupError, TypeError, ValueError, AttributeError):
                    by_run[record.run_id].spans.append(RecordedReport(record, contents))
            elif isinstance(record, Received) and self._responses:
                self._responses[-1].frames.append(record.data)
            elif isinstance(record, End) and self._responses:
                self._responses[-1].end = record

    async def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        position = self._positions.setdefault(input.thread_id, _Position())
        response = self._take(position, input)
        _report_spans(response)
        for frame in response.frames:
            yield _for_caller(frame, input, position)
        if response.end is not None and (error := response.end.raised()):
            raise error
        if response.was_stopped:
            raise GentuiError("The recorded run was stopped here", fix="Send the next message.")

    async def aclose(self) -> None:
        """There is nothing to free."""

    def _take(self, position: _Position, input: RunAgentInput) -> _Response:
        """Return the recorded response to `input`, and move `position` past it."""
        index = self._next_index(position.next, input)
        response = self._responses[index]
        request = response.request
        if request.action is not None or event_in(input.forwarded_props):
            position.next = index + 1
            _match_action(request, input, position)
            return response
        recorded = request.messages + request.replies
        newest = input.messages[-(len(recorded) + 1) :]
        sent = [to_wire(message) for message in newest]
        resume = [to_wire(entry) for entry in input.resume or ()]
        _require_same_answers(request, resume, sent)
        for message in recorded:
            counterpart = _counterpart(message, sent)
            if counterpart is None:
                continue
            position.ids[message["id"]] = counterpart["id"]
            if message["role"] == "user" and counterpart.get("content") != message.get("content"):
                _say_what_was_sent(message)
        position.next = index + 1
        return response

    def _next_index(self, start: int, input: RunAgentInput) -> int:
        """Return the index of the response to `input`, looking from `start` on."""
        if _continues_turn(input):
            if start < len(self._responses) and self._responses[start].continues:
                return start
            raise GentuiError("The recording has no reply to this answer", fix=_RESTART)
        # A caller that does not answer a frontend tool goes straight on to its next message.
        for index in range(start, len(self._responses)):
            if not self._responses[index].continues:
                return index
        raise GentuiError("The recording has no more turns", fix=_RESTART)


def connect(target: Target) -> ReplayClient:
    """Open the recording at the target's address. This is the `replay` entry point of `gentui.targets`."""
    path = Path(target.address).expanduser()
    recording = read_journal(path)
    if not any(isinstance(record, Request) for record in recording.records):
        raise UsageError(f"{path} has no messages in it", fix="Record a conversation with --record NAME.")
    if recording.damaged:
        target.notify(f"Skipped {count(recording.damaged, 'damaged line')} of {path}.")
    return ReplayClient(recording, f"{path.name} (recording)")


def _report_spans(response: _Response) -> None:
    """Report the recorded spans. They keep their lengths, and the run that they were part of ends now."""
    tracer = Tracer()
    recorded_end = response.request.t if response.end is None else response.end.t
    seconds_later = time.time() - recorded_end
    for span in response.spans:
        tracer.report({}, partial(span.to_report, seconds_later))


def _continues_turn(input: RunAgentInput) -> bool:
    """Whether a request carries an answer or a tool's result, and not a new message."""
    if input.resume:
        return True
    if event_in(input.forwarded_props):
        return False
    if isinstance(input.forwarded_props, dict) and "command" in input.forwarded_props:
        return True
    return bool(input.messages) and input.messages[-1].role != "user"


def _match_action(request: Request, input: RunAgentInput, position: _Position) -> None:
    """Let the caller's action stand for the recorded one, and say so if they differ or only one is an action."""
    given = event_in(input.forwarded_props)
    recorded = {} if request.action is None else request.action.event
    is_the_same = all(_agrees(recorded.get(key), given.get(key)) for key in ("name", "surfaceId", "context"))
    timestamps = [event.get("timestamp") for event in (recorded, given)]
    if all(timestamp and isinstance(timestamp, str) for timestamp in timestamps):
        position.timestamps[recorded["timestamp"]] = given["timestamp"]
    own = [message for message in input.messages[-2:] if _stands_for(to_wire(message), given)]
    for message in request.messages[:1]:
        if own:
            position.ids[message["id"]] = own[-1].id
        if not is_the_same:
            _say_what_was_sent(message)


def _agrees(recorded: Any, given: Any) -> bool:
    """Whether two values are the same, apart from the secrets that the recording has left out."""
    if isinstance(recorded, dict) and isinstance(given, dict):
        return recorded.keys() == given.keys() and all(_agrees(recorded[key], given[key]) for key in recorded)
    return recorded in (given, REDACTED)


def _stands_for(wire: dict[str, Any], event: dict[str, Any]) -> bool:
    """Whether a message is the call that tells of an action or, if there is no action, the user's own."""
    if not event:
        return bool(wire["role"] == "user")
    return any(parse_json(call["function"]["arguments"]) == event for call in wire.get("toolCalls", ()))


def _say_what_was_sent(message: dict[str, Any]) -> None:
    trace("notice", f"This is the recorded reply to: {one_line(summary_of(message['content']))}")


def _counterpart(recorded: dict[str, Any], sent: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Return the newest message in `sent` with the role of `recorded` and, for a result, the same call."""
    same_role = [message for message in sent if message["role"] == recorded["role"]]
    matches = [message for message in same_role if message.get("toolCallId") == recorded.get("toolCallId")]
    return matches[-1] if matches else None


def _require_same_answers(request: Request, resume: list[dict[str, Any]], sent: list[dict[str, Any]]) -> None:
    recorded = _refusals(request.resume, request.replies)
    given = _refusals(resume, sent)
    for id in recorded.keys() & given.keys():
        if recorded[id] != given[id]:
            was = "rejected" if any(recorded[id]) else "approved"
            raise GentuiError(
                f"In the recording, this was {was}",
                fix="Give the same answer, or make a new recording with the other answer.",
            )


def _refusals(resume: list[dict[str, Any]], messages: list[dict[str, Any]]) -> dict[str, list[bool]]:
    """Return for each interrupt or call whether its answers say no. Clients differ in the rest of an answer."""
    refusals = {}
    for wire in messages:
        if "toolCallId" in wire:
            id = str(wire["toolCallId"])
            refusals[id] = [True] if "error" in wire else _each_says_no(unwrap(wire.get("content")))
    for entry in resume:
        id = str(entry.get("interruptId"))
        refusals[id] = [True] if entry.get("status") == "cancelled" else _each_says_no(entry.get("payload"))
    return refusals


def _each_says_no(answer: Any) -> list[bool]:
    """Return whether each decision of an answer says no. Only LangChain's answers hold more than one."""
    if isinstance(answer, dict) and isinstance(answer.get("decisions"), list):
        return [says_no(decision) for decision in answer["decisions"]]
    return [says_no(answer)]


def _for_caller(frame: str, input: RunAgentInput, position: _Position) -> str:
    """Put the caller's thread, run and message ids in a recorded frame.

    A frame that was broken stays broken in the same way, so that it can be studied.
    """
    # Most frames hold no such id, and this spares parsing them.
    if not any(kind in frame for kind in _EVENTS_WITH_IDS):
        return frame
    for recorded, given in position.timestamps.items():
        frame = frame.replace(recorded, given)
    event = parse_json(frame)
    if not isinstance(event, dict) or event.get("type") not in _EVENTS_WITH_IDS:
        return frame
    for key, id in (("threadId", input.thread_id), ("runId", input.run_id)):
        if isinstance(event.get(key), str):
            event[key] = id
    for message in _objects(event, "messages") + _objects(event.get("input"), "messages"):
        if isinstance(message.get("id"), str):
            message["id"] = position.ids.get(message["id"], message["id"])
    for interrupt in _objects(event.get("outcome"), "interrupts"):
        # It has long passed, and would leave only Cancel.
        interrupt.pop("expiresAt", None)
    return to_json(event)


def _objects(holder: Any, key: str) -> list[dict[str, Any]]:
    """Return the objects in the list `holder[key]`, or none if `holder` has no such list."""
    if not isinstance(holder, dict) or not isinstance(holder.get(key), list):
        return []
    return [item for item in holder[key] if isinstance(item, dict)]
