"""Expands the *_CHUNK shorthand into start, content and end events."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import ag_ui.core as ag

from gentui_core.protocol.rules import Warn

Chunk = ag.TextMessageChunkEvent | ag.ToolCallChunkEvent | ag.ReasoningMessageChunkEvent

_CLOSE_NONE = {"RAW", "ACTIVITY_SNAPSHOT", "ACTIVITY_DELTA", "REASONING_ENCRYPTED_VALUE", "SUBAGENT_STARTED"}
_CLOSE_ALL = {"RUN_STARTED", "RUN_FINISHED", "RUN_ERROR", "MESSAGES_SNAPSHOT"}
# What only a stream's first chunk can set, and what it means to leave each out.
_OPENING_FIELDS = {"role": "assistant", "name": None, "tool_call_name": None, "parent_message_id": None}


@dataclass(slots=True)
class _Stream:
    kind: type[ag.BaseEvent]
    id: str
    first: Chunk


class ChunkExpander:
    """The main agent and each sub-agent have one open stream at most."""

    def __init__(self, run_id: str, warn: Warn) -> None:
        self._run_id = run_id
        self._warn = warn
        self._streams: dict[str | None, _Stream] = {}
        self._unnamed = 0

    def expand(self, event: ag.BaseEvent) -> list[ag.BaseEvent]:
        if isinstance(event, Chunk):
            return self._chunk(event)
        if not self._streams or event.type in _CLOSE_NONE:
            return [event]
        if event.type in _CLOSE_ALL:
            return [*self.close(), event]
        return [*self._end(getattr(event, "subagent_run_id", None)), event]

    def close(self) -> list[ag.BaseEvent]:
        return [event for owner in list(self._streams) for event in self._end(owner)]

    def _chunk(self, chunk: Chunk) -> list[ag.BaseEvent]:
        given = (chunk.tool_call_id if isinstance(chunk, ag.ToolCallChunkEvent) else chunk.message_id) or None
        owner = chunk.subagent_run_id or self._owner(type(chunk), given)
        stream = self._streams.get(owner)
        common: dict[str, Any] = {"subagent_run_id": owner, "metadata": chunk.metadata, "raw_event": chunk.raw_event}
        events: list[ag.BaseEvent] = []
        if stream is None or stream.kind is not type(chunk) or given not in (None, stream.id):
            events += self._end(owner)
            stream = self._streams[owner] = _Stream(type(chunk), given or self._make_id(chunk), chunk)
            events.append(self._start(chunk, stream.id, common))
        else:
            self._compare(stream.first, chunk)
        common["delta"] = chunk.delta or ""
        if isinstance(chunk, ag.ToolCallChunkEvent):
            return [*events, ag.ToolCallArgsEvent(tool_call_id=stream.id, **common)]
        if isinstance(chunk, ag.TextMessageChunkEvent):
            return [*events, ag.TextMessageContentEvent(message_id=stream.id, **common)]
        return [*events, ag.ReasoningMessageContentEvent(message_id=stream.id, **common)]

    def _compare(self, first: Chunk, later: Chunk) -> None:
        for name, unsaid in _OPENING_FIELDS.items():
            value = vars(later).get(name)
            if value and value != (vars(first).get(name) or unsaid):
                field = type(later).model_fields[name].alias
                self._warn("chunk-conflict", f"{later.type.value} changes {field} in mid-stream; the first value holds")

    def _owner(self, kind: type[ag.BaseEvent], given: str | None) -> str | None:
        """An untagged chunk continues the main agent's stream, or else the only one that it can."""
        owners = [
            owner for owner, stream in self._streams.items() if stream.kind is kind and given in (None, stream.id)
        ]
        return owners[0] if len(owners) == 1 else None

    def _make_id(self, chunk: Chunk) -> str:
        self._warn("chunk-without-id", f"{chunk.type.value} has no id and no one stream to continue")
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
        end = ag.TextMessageEndEvent if stream.kind is ag.TextMessageChunkEvent else ag.ReasoningMessageEndEvent
        return [end(message_id=stream.id, subagent_run_id=owner)]
