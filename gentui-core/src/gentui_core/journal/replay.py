"""A Client that answers from a recording."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gentui_core.approvals.words import says_no
from gentui_core.client import Frame, trace
from gentui_core.contract import as_text, unwrap
from gentui_core.conversation.records import End, Received, Request
from gentui_core.errors import GentuiError, UsageError
from gentui_core.journal.reader import Recording, read_journal
from gentui_core.protocol.wire import parse_json, to_json, to_wire
from gentui_core.target import Target
from gentui_core.text import count, one_line

if TYPE_CHECKING:
    from ag_ui.core import RunAgentInput

_HOLD_IDS = ("RUN_STARTED", "RUN_FINISHED", "MESSAGES_SNAPSHOT")
_RESTART = "Start a new thread to play it again."


@dataclass
class _Response:
    request: Request
    frames: list[str] = field(default_factory=list)
    end: End | None = None

    @property
    def continues(self) -> bool:
        """Whether it followed an answer or a tool's result, and not a message."""
        request = self.request
        return bool(request.answers or request.resume or any(wire["role"] != "user" for wire in request.messages))


@dataclass
class _Place:
    next: int = 0
    ids: dict[str, str] = field(default_factory=dict)
    """The caller's id for each message that the recorded client wrote."""


class ReplayClient:
    """Each thread gets the recorded responses in order from the first, without their pauses, whatever it says.

    An answer that is the opposite of the recorded one fails, so that a rejected call is never shown as having run.
    """

    def __init__(self, recording: Recording, label: str = "recording") -> None:
        self.label = label
        self._places: dict[str, _Place] = {}
        self._responses: list[_Response] = []
        for record in recording.records:
            if isinstance(record, Request):
                self._responses.append(_Response(record))
            elif isinstance(record, Received) and self._responses:
                self._responses[-1].frames.append(record.data)
            elif isinstance(record, End) and self._responses:
                self._responses[-1].end = record

    async def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        place = self._places.setdefault(input.thread_id, _Place())
        response = self._take(place, input)
        for frame in response.frames:
            yield _for_caller(frame, input, place.ids) if any(kind in frame for kind in _HOLD_IDS) else frame
        if response.end is not None and (error := response.end.raised()):
            raise error
        finished = any('"RUN_FINISHED"' in frame or '"RUN_ERROR"' in frame for frame in response.frames[-1:])
        if (response.end is None or response.end.stopped) and not finished:
            raise GentuiError("The recorded run was stopped here", fix="Send the next message.")

    async def aclose(self) -> None:
        """There is nothing to free."""

    def _take(self, place: _Place, input: RunAgentInput) -> _Response:
        newest = to_wire(input.messages[-1]) if input.messages else {"role": "user"}
        commands = isinstance(input.forwarded_props, dict) and "command" in input.forwarded_props
        continues = bool(input.resume or commands or newest["role"] != "user")
        # A caller that does not answer a frontend tool goes straight on to its next message.
        fitting = (n for n in range(place.next, len(self._responses)) if continues or not self._responses[n].continues)
        index = next(fitting, None)
        if index is None or (continues and not self._responses[index].continues):
            raise GentuiError(
                f"The recording has no {'reply to this answer' if continues else 'more turns'}", "", _RESTART
            )
        request = self._responses[index].request
        sent = [to_wire(message) for message in input.messages[-len(request.messages + request.replies) - 1 :]]
        _require_same_answers(request, [to_wire(entry) for entry in input.resume or ()], sent)
        for recorded in (*request.messages, *request.replies):
            twin = next((wire for wire in reversed(sent) if _slot(wire) == _slot(recorded)), None)
            if twin is not None:
                place.ids[recorded["id"]] = twin["id"]
                if recorded["role"] == "user" and twin.get("content") != recorded.get("content"):
                    trace("notice", f"This is the recorded reply to: {one_line(as_text(recorded.get('content')))}")
        place.next = index + 1
        return self._responses[index]


def connect(target: Target) -> ReplayClient:
    """The `replay` entry point of `gentui.targets`."""
    path = Path(target.address).expanduser()
    recording = read_journal(path)
    if not any(isinstance(record, Request) for record in recording.records):
        raise UsageError(f"{path} holds no runs", fix="Record a conversation with --record NAME.")
    if recording.damaged:
        target.notify(f"Skipped {count(recording.damaged, 'damaged line')} of {path}.")
    return ReplayClient(recording, f"{path.name} (recording)")


def _slot(message: dict[str, Any]) -> tuple[str, str | None]:
    return message["role"], message.get("toolCallId")


def _require_same_answers(request: Request, resume: list[dict[str, Any]], sent: list[dict[str, Any]]) -> None:
    recorded, given = _refusals(request.resume, request.replies), _refusals(resume, sent)
    for id in recorded.keys() & given.keys():
        if recorded[id] != given[id]:
            was = "rejected" if any(recorded[id]) else "approved"
            raise GentuiError(f"In the recording, this was {was}", fix="Give the same answer, or record the other one.")


def _refusals(resume: list[dict[str, Any]], messages: list[dict[str, Any]]) -> dict[str, list[bool]]:
    """For each interrupt or call, whether its answers say no. Clients differ in the rest of an answer."""
    results = [wire for wire in messages if "toolCallId" in wire]
    answers = {str(wire["toolCallId"]): "error" not in wire and unwrap(wire.get("content")) for wire in results}
    for entry in resume:
        answers[str(entry.get("interruptId"))] = entry.get("status") != "cancelled" and entry.get("payload")
    return {id: _says_no(answer) for id, answer in answers.items()}


def _says_no(answer: Any) -> list[bool]:
    decisions = answer.get("decisions") if isinstance(answer, dict) else None
    return [says_no(one) for one in (decisions if isinstance(decisions, list) else [answer])]


def _for_caller(frame: str, input: RunAgentInput, ids: dict[str, str]) -> str:
    """A frame that was broken stays broken in the same way, so that it can be studied."""
    event = parse_json(frame)
    if not isinstance(event, dict) or event.get("type") not in _HOLD_IDS:
        return frame
    for key, id in (("threadId", input.thread_id), ("runId", input.run_id)):
        if isinstance(event.get(key), str):
            event[key] = id
    for message in _objects(event, "messages") + _objects(event.get("input"), "messages"):
        if isinstance(message.get("id"), str):
            message["id"] = ids.get(message["id"], message["id"])
    for interrupt in _objects(event.get("outcome"), "interrupts"):
        # It has long passed, and would leave only Cancel.
        interrupt.pop("expiresAt", None)
    return to_json(event)


def _objects(holder: Any, key: str) -> list[dict[str, Any]]:
    items = holder.get(key) if isinstance(holder, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
