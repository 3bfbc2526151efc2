"""Folds span records into the turns of a thread."""

from __future__ import annotations

from typing import Any

from gentui_core.conversation.items import Item, ToolCall
from gentui_core.conversation.records import SpanReport
from gentui_core.conversation.run import Run
from gentui_core.protocol.wire import MAX_DEPTH, parse_json
from gentui_core.spans.contents import Contents
from gentui_core.spans.privacy import hide_secret_settings
from gentui_core.spans.span import KINDS, Span
from gentui_core.spans.tokens import Tokens
from gentui_core.spans.turn import Turn

_TEXT_FIELDS = ("name", "parent", "error", "traceback", "note", "call_id", "model", "provider", "finish_reason")
_TIME_FIELDS = ("start", "end", "first_token")
_YEAR_9000 = 2.2e11


class SpanStore:
    """The turns of one thread, oldest first."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._tracebacks: dict[str, str] = {}
        """By the id of a call that this turn has yet to show."""
        self.revision = 0
        """Grows whenever a turn's does."""
        self._contents = Contents()
        self._turn_of_run: dict[str, Turn] = {}

    def has_run(self, run_id: str) -> bool:
        return run_id in self._turn_of_run

    def turn_of(self, span: Span) -> Turn:
        return self._turn_of_run[span.run_id]

    def begin_run(self, run: Run, turn_number: int, message: str) -> None:
        self.set_waiting(False)
        if not self.turns or self.turns[-1].number != turn_number:
            self.turns.append(Turn(turn_number, message))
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
        """Make the record of a report, which must then be applied. Raises ValueError if the text is not a report."""
        report = parse_json(text)
        if not isinstance(report, dict) or not isinstance(report.get("id"), str):
            raise ValueError(f"it is not a JSON object with an id, or is nested more than {MAX_DEPTH} levels deep")
        span, contents = self._contents.pack(hide_secret_settings(report))
        return SpanReport(t=t, run_id=run_id, span=span, contents=contents)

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
        self._touch(turn)
        _read_plain_fields(span, fields)
        self._read_contents(span, fields)
        return span

    def _read_contents(self, span: Span, fields: dict[str, Any]) -> None:
        if "system" in fields:
            span.system = self._contents.system(fields["system"])
        if "tools" in fields:
            span.tools = self._contents.tools(fields["tools"])
        if "messages" in fields:
            span.sent = self._contents.message_list(span.id, fields["messages"])
        if "output" in fields:
            span.output = self._contents.messages(fields["output"])

    def _touch(self, turn: Turn) -> None:
        turn.revision += 1
        self.revision += 1


def _read_plain_fields(span: Span, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        is_text = name in _TEXT_FIELDS and isinstance(value, str)
        is_time = name in _TIME_FIELDS and _is_time(value)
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
