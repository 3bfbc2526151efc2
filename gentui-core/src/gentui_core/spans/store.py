"""Folds span records into the turns of a thread."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from gentui_core.conversation.items import Item, ToolCall
from gentui_core.conversation.records import SpanReport
from gentui_core.conversation.run import Run
from gentui_core.protocol.repeated_list import LONG_TEXT, RepeatedList, Unusual
from gentui_core.redact import redact, scrub
from gentui_core.spans.contents import Contents
from gentui_core.spans.span import KINDS, Span
from gentui_core.spans.tokens import Tokens
from gentui_core.spans.turn import Turn

_TEXT_FIELDS = ("name", "parent", "error", "traceback", "note", "call_id", "model", "provider", "finish_reason")
TIME_FIELDS = ("start", "end", "first_token")
_YEAR_9000 = 2.2e11


class SpanStore:
    """The turns of one thread, oldest first."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._tracebacks: dict[str, str] = {}
        """By the id of a call that this turn has yet to show."""
        self.revision = 0
        """Grows whenever a turn's does."""
        self.has_spans = False
        self.secrets: Sequence[str] = ()
        """What each new turn is to keep out of its trace."""
        self._newest_counted_call: Span | None = None
        self._contents = Contents()
        self._last_prompt: RepeatedList[Any] = RepeatedList(lambda message: message)
        self._turn_of_run: dict[str, Turn] = {}

    @property
    def last_prompt_tokens(self) -> int | None:
        """How many tokens the newest model call was sent, of those that have said."""
        call = self._newest_counted_call
        return call.tokens.input if call is not None and call.tokens is not None else None

    def has_run(self, run_id: str) -> bool:
        return run_id in self._turn_of_run

    def turn_of(self, span: Span) -> Turn:
        return self._turn_of_run[span.run_id]

    def call_before(self, call: Span) -> Span | None:
        """Return the model call that the same agent made before this one, if what it was sent is known."""
        own_turn = self.turn_of(call)
        agent = own_turn.agent_name(call)
        for turn in reversed(self.turns[: self.turns.index(own_turn) + 1]):
            for other in reversed(turn.model_calls()):
                is_earlier = turn is not own_turn or other.start < call.start
                if is_earlier and other.sent is not None and turn.agent_name(other) == agent:
                    return other
        return None

    def begin_run(self, run: Run, turn_number: int, message: str) -> None:
        self.set_waiting(False)
        if not self.turns or self.turns[-1].number != turn_number:
            self.turns.append(Turn(turn_number, scrub(message, self.secrets), secrets=self.secrets))
            self._tracebacks = {}
        turn = self.turns[-1]
        turn.runs.append(run)
        self._turn_of_run[run.id] = turn
        self._touch(turn)

    def set_waiting(self, is_waiting: bool) -> None:
        """Note whether a question is open, now that a run has ended or its questions were given up."""
        if self.turns:
            self.turns[-1].is_waiting = is_waiting
            self._touch(self.turns[-1])

    def note_item(self, item: Item) -> None:
        """Keep an item with the turn that made it, and give a call the traceback that came ahead of it."""
        if not self.turns or item.turn != self.turns[-1].number:
            return
        self.turns[-1].items[item] = None
        if self._tracebacks and isinstance(item, ToolCall) and item.id in self._tracebacks:
            item.traceback = self._tracebacks.pop(item.id)

    def keep_traceback(self, span: Span) -> None:
        """Keep a failed tool's traceback until its call appears. A span may be reported before the events are read."""
        self._tracebacks[span.call_id] = span.traceback

    def record_for(self, text: str, run_id: str, t: float) -> SpanReport:
        """Make the record of a report, which must then be applied. Raises ValueError or RecursionError."""
        report = self._parse_report(text)
        if not isinstance(report, dict) or not isinstance(report.get("id"), str):
            raise ValueError("it has no id")
        span, contents = self._contents.pack(report)
        if span.get("settings"):
            # Such as an `api_key`, or a header.
            span["settings"] = redact(span["settings"])
        return SpanReport(t=t, run_id=run_id, span=span, contents=contents)

    def _parse_report(self, text: str) -> Any:
        """Parse a report. Of a long prompt, only what the last one did not have is parsed."""
        if len(text) > LONG_TEXT:
            with suppress(Unusual):
                report, messages = self._last_prompt.read_inside(text, "messages")
                return report | {"messages": messages}
        # `parse_json` would measure the depth of the whole history. `pack` does that for what is new.
        return json.loads(text)

    def apply(self, record: SpanReport) -> Span | None:
        """Add what a record says to its span, and return that. A field of the wrong type is left out."""
        self._contents.add(record.contents)
        turn = self._turn_of_run.get(record.run_id)
        if turn is None:
            return None
        fields = record.span
        id = str(fields["id"])
        if id not in turn.spans:
            turn.spans[id] = Span(id=id, run_id=record.run_id, start=record.t)
        span = turn.spans[id]
        self.has_spans = True
        self._touch(turn)
        _read_plain_fields(span, fields)
        self._read_contents(span, fields)
        newest = self._newest_counted_call
        if span.kind == "model" and span.tokens is not None and (newest is None or span.start >= newest.start):
            self._newest_counted_call = span
        return span

    def _read_contents(self, span: Span, fields: dict[str, Any]) -> None:
        contents = self._contents.unpack(fields)
        span.system = contents.get("system", span.system)
        span.tools = contents.get("tools", span.tools)
        span.sent = contents.get("messages", span.sent)
        span.output = contents.get("output", span.output)

    def _touch(self, turn: Turn) -> None:
        turn.revision += 1
        self.revision += 1


def _read_plain_fields(span: Span, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        is_text = name in _TEXT_FIELDS and isinstance(value, str)
        is_time = name in TIME_FIELDS and _is_time(value)
        if is_text or is_time or name in ("arguments", "result"):
            setattr(span, name, value)
    if fields.get("kind") in KINDS:
        span.kind = fields["kind"]
    if fields.get("plumbing") is True:
        span.is_plumbing = True
    if isinstance(fields.get("settings"), dict):
        span.settings = fields["settings"]
    if isinstance(fields.get("usage"), dict):
        span.tokens = Tokens.from_report(fields["usage"])


def _is_time(value: Any) -> bool:
    return isinstance(value, int | float) and 0 <= value < _YEAR_9000
