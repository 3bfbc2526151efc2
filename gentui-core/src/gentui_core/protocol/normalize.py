"""Puts a response's events in the order that AG-UI demands, and says what it had to mend."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import ag_ui.core as ag

from gentui_core.protocol.chunks import ChunkExpander
from gentui_core.protocol.rules import Warn
from gentui_core.text import quoted


@dataclass(frozen=True, eq=False)
class _Span:
    """Something that starts, may have content, and ends."""

    noun: str
    id_field: str
    """The field of its events that says which one they belong to."""
    start: Callable[..., ag.BaseEvent] | None = None
    end: Callable[..., ag.BaseEvent] | None = None
    """Set for what is closed on the backend's behalf when the run ends."""


def _start_unnamed_call(**ids: Any) -> ag.BaseEvent:
    return ag.ToolCallStartEvent(tool_call_name="", **ids)


_TEXT = _Span("message", "message_id", ag.TextMessageStartEvent, ag.TextMessageEndEvent)
_THOUGHT = _Span("reasoning message", "message_id", ag.ReasoningMessageStartEvent, ag.ReasoningMessageEndEvent)
_CALL = _Span("tool call", "tool_call_id", _start_unnamed_call, ag.ToolCallEndEvent)
_REASONING = _Span("reasoning span", "message_id")
_STEP = _Span("step", "step_name")
_SUBAGENT = _Span("sub-agent", "subagent_run_id")

_PARTS: dict[str, tuple[_Span, Literal["start", "content", "end"]]] = {
    "TEXT_MESSAGE_START": (_TEXT, "start"),
    "TEXT_MESSAGE_CONTENT": (_TEXT, "content"),
    "TEXT_MESSAGE_END": (_TEXT, "end"),
    "REASONING_MESSAGE_START": (_THOUGHT, "start"),
    "REASONING_MESSAGE_CONTENT": (_THOUGHT, "content"),
    "REASONING_MESSAGE_END": (_THOUGHT, "end"),
    "TOOL_CALL_START": (_CALL, "start"),
    "TOOL_CALL_ARGS": (_CALL, "content"),
    "TOOL_CALL_END": (_CALL, "end"),
    "REASONING_START": (_REASONING, "start"),
    "REASONING_END": (_REASONING, "end"),
    "STEP_STARTED": (_STEP, "start"),
    "STEP_FINISHED": (_STEP, "end"),
    "SUBAGENT_STARTED": (_SUBAGENT, "start"),
    "SUBAGENT_FINISHED": (_SUBAGENT, "end"),
    "SUBAGENT_ERROR": (_SUBAGENT, "end"),
}


class Normalizer:
    """Mends the events of one response.

    Its output has no chunks, and every text, thought and call in it starts before its content.
    """

    def __init__(self, run_id: str, warn: Warn) -> None:
        self._warn = warn
        self._chunks = ChunkExpander(run_id, warn)
        self._phase: Literal["before", "running", "finished", "failed"] = "before"
        self._open: dict[tuple[_Span, str, str | None], str | None] = {}
        """Who owns each open span, by the span's kind, its id and, for a step, its agent."""
        self._ended_calls: set[str] = set()

    @property
    def ended(self) -> bool:
        """Whether the newest run has had its terminal event."""
        return self._phase in ("finished", "failed")

    def feed(self, event: ag.BaseEvent) -> list[ag.BaseEvent]:
        """Return the events to apply in place of `event`: none, itself, or several."""
        mended = []
        for expanded in self._chunks.expand(event):
            mended += self._mend(expanded)
        return mended

    def _mend(self, event: ag.BaseEvent) -> list[ag.BaseEvent]:
        kind = event.type.value
        if kind == "RUN_STARTED":
            if self._phase == "running":
                self._warn("run-already-started", "RUN_STARTED came while a run was going on")
                return []
            self._phase = "running"
            return [event]
        if kind == "RUN_ERROR":
            # A call that the error cut short stays unended: its arguments are not whole.
            self._phase = "failed"
            self._open.clear()
            return [event]
        if self._phase == "before":
            self._warn("run-not-started", f"{kind} came before RUN_STARTED")
            self._phase = "running"
        elif self._phase != "running":
            self._warn("after-run-end", f"{kind} came after the run had {self._phase}")
            if kind == "RUN_FINISHED":
                return []
        if kind == "RUN_FINISHED":
            self._phase = "finished"
            return [*self._close_all(), event]
        if kind not in _PARTS:
            return [event]
        span, part = _PARTS[kind]
        return self._mend_span(event, span, part)

    def _mend_span(self, event: Any, span: _Span, part: str) -> list[ag.BaseEvent]:
        """Drop a second start and an end without a start, and put a start before content that has had none."""
        id = getattr(event, span.id_field)
        owner = event.subagent_run_id
        # Only step names may repeat between agents.
        key = (span, id, owner if span is _STEP else None)
        if key in self._open:
            if part == "start":
                self._warn("already-started", f"{event.type.value} for the open {span.noun} {quoted(id)}")
                return []
            if part == "end":
                del self._open[key]
                if span is _CALL:
                    self._ended_calls.add(id)
            return [event]
        if part == "start":
            self._open[key] = owner
            return [event]
        self._warn("not-started", f"{event.type.value} for the {span.noun} {quoted(id)}, which is not open")
        if span is _SUBAGENT:
            # Its end holds its result or its error, which must be shown.
            return [event]
        if part == "end" or span.start is None:
            return []
        self._open[key] = owner
        if span is _CALL and id in self._ended_calls:
            # A second start would wipe the arguments that this delta adds to.
            return [event]
        start = span.start(**{span.id_field: id}, subagent_run_id=owner)
        return [start, event]

    def _close_all(self) -> list[ag.BaseEvent]:
        """Return the end events of what is still open, newest first."""
        ends = []
        for (span, id, _), owner in reversed(self._open.items()):
            self._warn("not-ended", f"The {span.noun} {quoted(id)} was still open at RUN_FINISHED")
            if span.end:
                ends.append(span.end(**{span.id_field: id}, subagent_run_id=owner))
        self._open.clear()
        return ends
