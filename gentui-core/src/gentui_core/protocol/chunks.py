"""Expands the *_CHUNK shorthand into start, content and end events."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import ag_ui.core as ag

from gentui_core.protocol.rules import Warn

Chunk = ag.TextMessageChunkEvent | ag.ToolCallChunkEvent | ag.ReasoningMessageChunkEvent

# An event in neither of these sets ends the stream of the agent that it comes from.
_CLOSE_NONE = {"RAW", "ACTIVITY_SNAPSHOT", "ACTIVITY_DELTA", "REASONING_ENCRYPTED_VALUE", "SUBAGENT_STARTED"}
_CLOSE_ALL = {"RUN_STARTED", "RUN_FINISHED", "RUN_ERROR", "MESSAGES_SNAPSHOT"}
# What only a stream's first chunk can set, and what it means to leave each out.
_OPENING_FIELDS = {"role": "assistant", "name": None, "tool_call_name": None, "parent_message_id": None}


@dataclass(slots=True)
class _Stream:
    """The chunks of one message or call, while more may follow."""

    kind: type[ag.BaseEvent]
    id: str
    first: Chunk

    def takes(self, chunk: Chunk, id: str | None) -> bool:
        """Whether a chunk with this id, or with none, can continue this stream."""
        return self.kind is type(chunk) and (not id or id == self.id)


class ChunkExpander:
    """Expands the chunks of one response. The main agent and each sub-agent have one open stream at most."""

    def __init__(self, run_id: str, warn: Warn) -> None:
        self._run_id = run_id
        self._warn = warn
        self._streams: dict[str | None, _Stream] = {}
        self._unnamed = 0

    def expand(self, event: ag.BaseEvent) -> list[ag.BaseEvent]:
        """Return what a chunk stands for. Any other event is returned behind the ends of the streams that it closes."""
        if isinstance(event, Chunk):
            return self._expand_chunk(event)
        if not self._streams or event.type in _CLOSE_NONE:
            return [event]
        if event.type in _CLOSE_ALL:
            return [*self.close(), event]
        return [*self._end(getattr(event, "subagent_run_id", None)), event]

    def close(self) -> list[ag.BaseEvent]:
        """End every open stream."""
        events = []
        for owner in list(self._streams):
            events += self._end(owner)
        return events

    def _expand_chunk(self, chunk: Chunk) -> list[ag.BaseEvent]:
        id = chunk.tool_call_id if isinstance(chunk, ag.ToolCallChunkEvent) else chunk.message_id
        owner = chunk.subagent_run_id or self._guess_owner(chunk, id)
        common: dict[str, Any] = {"subagent_run_id": owner, "metadata": chunk.metadata, "raw_event": chunk.raw_event}
        stream = self._streams.get(owner)
        if stream is not None and stream.takes(chunk, id):
            self._report_conflicts(stream.first, chunk)
            return [_content(chunk, stream.id, common)]
        ends = self._end(owner)
        stream = _Stream(type(chunk), id or self._make_id(chunk), chunk)
        self._streams[owner] = stream
        return [*ends, self._start(chunk, stream.id, common), _content(chunk, stream.id, common)]

    def _report_conflicts(self, first: Chunk, later: Chunk) -> None:
        for name, default in _OPENING_FIELDS.items():
            value = vars(later).get(name)
            if value and value != (vars(first).get(name) or default):
                field = type(later).model_fields[name].alias
                self._warn(
                    "chunk-conflict",
                    f"{later.type.value} changes {field} from an earlier chunk; the first value is kept",
                )

    def _guess_owner(self, chunk: Chunk, id: str | None) -> str | None:
        """Return the owner of the only stream that an untagged chunk can continue, or else None for the main agent."""
        owners = [owner for owner, stream in self._streams.items() if stream.takes(chunk, id)]
        return owners[0] if len(owners) == 1 else None

    def _make_id(self, chunk: Chunk) -> str:
        self._warn("chunk-without-id", f"{chunk.type.value} has no id, so it is unclear what it continues")
        self._unnamed += 1
        return f"{self._run_id}-chunk-{self._unnamed}"

    def _start(self, chunk: Chunk, id: str, common: dict[str, Any]) -> ag.BaseEvent:
        if isinstance(chunk, ag.TextMessageChunkEvent):
            return ag.TextMessageStartEvent(message_id=id, role=chunk.role, name=chunk.name, **common)
        if isinstance(chunk, ag.ReasoningMessageChunkEvent):
            return ag.ReasoningMessageStartEvent(message_id=id, **common)
        if not chunk.tool_call_name:
            self._warn("chunk-without-id", "The first TOOL_CALL_CHUNK of a call has no toolCallName")
        name = chunk.tool_call_name or ""
        return ag.ToolCallStartEvent(
            tool_call_id=id, tool_call_name=name, parent_message_id=chunk.parent_message_id, **common
        )

    def _end(self, owner: str | None) -> list[ag.BaseEvent]:
        stream = self._streams.pop(owner, None)
        if stream is None:
            return []
        if stream.kind is ag.ToolCallChunkEvent:
            return [ag.ToolCallEndEvent(tool_call_id=stream.id, subagent_run_id=owner)]
        if stream.kind is ag.TextMessageChunkEvent:
            return [ag.TextMessageEndEvent(message_id=stream.id, subagent_run_id=owner)]
        return [ag.ReasoningMessageEndEvent(message_id=stream.id, subagent_run_id=owner)]


def _content(chunk: Chunk, id: str, common: dict[str, Any]) -> ag.BaseEvent:
    delta = chunk.delta or ""
    if isinstance(chunk, ag.ToolCallChunkEvent):
        return ag.ToolCallArgsEvent(tool_call_id=id, delta=delta, **common)
    if isinstance(chunk, ag.TextMessageChunkEvent):
        return ag.TextMessageContentEvent(message_id=id, delta=delta, **common)
    return ag.ReasoningMessageContentEvent(message_id=id, delta=delta, **common)
