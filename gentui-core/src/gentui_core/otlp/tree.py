"""Reports the spans of one run as they arrive, and mends what only shows when they are seen together.

A span is exported when it ends, so children come before their parents.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gentui_core.otlp.reading import Reading
from gentui_core.protocol.wire import MessagesEncoder, to_json
from gentui_host.spans import Sink

MAX_SPANS = 10_000

_NOT_OF_THE_CALL = ("name", "error", "traceback")
_NO_PROMPT = "The backend did not send this call's messages. docs/guides/tracing-servers.md says how to turn that on."
_ENDED_EARLIER = "The backend's span also covered the tool calls. It is shown ending where the first tool starts."


@dataclass(slots=True)
class _Call:
    """What is kept of a model call that has been reported, since a span around it may have more to say."""

    id: str
    end: float
    reported: set[str]
    notes: list[str]

    @property
    def note(self) -> str:
        missing = [] if "messages" in self.reported else [_NO_PROMPT]
        return " ".join([*missing, *self.notes])


class SpanTree:
    """`root_id` is the id in the request's `traceparent`. It is the parent of the top span, and never arrives."""

    def __init__(self, sink: Sink, root_id: str, encoder: MessagesEncoder) -> None:
        self._encoder = encoder
        self._sink = sink
        self._root_id = root_id
        self._arrived: set[str] = set()
        self._awaited: set[str] = set()
        """The parents that have yet to arrive."""
        self._has_top = False
        self._is_full = False
        self._needed: set[str] = set()
        """The parents of the spans that were reported."""
        self._unneeded: dict[str, Reading] = {}
        """Plumbing that has no child so far."""
        self._calls_in: dict[str | None, list[_Call]] = {}
        """By the span that they are in, with only steps between."""
        self._tool_starts: dict[str | None, list[float]] = {}
        """By the tools' parent."""

    @property
    def is_empty(self) -> bool:
        return not self._arrived

    @property
    def looks_complete(self) -> bool:
        """Whether the top span has arrived, which ends last, and every parent that a span has named."""
        return self._is_full or (self._has_top and not self._awaited)

    def add(self, span: Reading) -> None:
        # An exporter sends a batch again if it missed the answer.
        if span.id in self._arrived or self._is_full:
            return
        if len(self._arrived) == MAX_SPANS:
            self._is_full = True
            note = f"A run's trace holds up to {MAX_SPANS:,} spans, so those from here on were left out."
            self._send(id=span.id, kind="step", name="more spans", start=span.start, end=span.end, note=note)
            return
        self._note_arrival(span)
        inner_calls = self._calls_in.pop(span.id, [])
        if span.kind == "model":
            self._add_call(span, inner_calls)
        elif span.kind == "step":
            self._calls_in.setdefault(span.parent, []).extend(inner_calls)
            self._add_step(span)
        elif span.kind == "tool":
            self._tool_starts.setdefault(span.parent, []).append(span.start)
            self._report(span)
        else:
            self._report(span)
            self._give_tools(span, inner_calls)

    def _note_arrival(self, span: Reading) -> None:
        self._arrived.add(span.id)
        self._awaited.discard(span.id)
        if span.parent is None or span.parent == self._root_id:
            # A model call or a tool with nothing around it says nothing of how many are to come.
            self._has_top |= span.kind in ("agent", "step")
        elif span.parent not in self._arrived:
            self._awaited.add(span.parent)

    def _add_step(self, span: Reading) -> None:
        if span.is_plumbing and "error" not in span.fields and span.id not in self._needed:
            self._unneeded[span.id] = span
        else:
            self._report(span)

    def _add_call(self, span: Reading, inner_calls: list[_Call]) -> None:
        if span.outlasts_reply:
            self._end_at_first_tool(span)
        if inner_calls:
            self._add_wrapper(span, inner_calls)
            return
        call = _Call(span.id, span.end, set(span.fields), span.notes)
        self._calls_in.setdefault(span.parent, []).append(call)
        self._report(span, note=call.note)

    def _end_at_first_tool(self, span: Reading) -> None:
        """Keep the time of a slow tool from being taken for the model's."""
        starts = [*self._tool_starts.get(span.parent, []), *self._tool_starts.get(span.id, [])]
        inside = [start for start in starts if span.start < start < span.end]
        if inside:
            span.end = min(inside)
            span.notes.append(_ENDED_EARLIER)

    def _add_wrapper(self, span: Reading, inner_calls: list[_Call]) -> None:
        """Report a call around other calls as a step. If it holds just one, the two describe the same call."""
        if len(inner_calls) == 1:
            call = inner_calls[0]
            left_out = {*call.reported, *_NOT_OF_THE_CALL}
            added = {key: value for key, value in span.fields.items() if key not in left_out}
            call.reported.update(added)
            call.notes = list(dict.fromkeys([*call.notes, *span.notes]))
            call.end = min(call.end, span.end)
            self._send(id=call.id, end=call.end, note=call.note, **added)
        self._calls_in.setdefault(span.parent, []).extend(inner_calls)
        span.kind = "step"
        span.is_plumbing = True
        span.fields = {key: value for key, value in span.fields.items() if key in _NOT_OF_THE_CALL}
        self._report(span, note="")

    def _give_tools(self, agent: Reading, calls: list[_Call]) -> None:
        for call in calls:
            if agent.tools_of_calls is not None and "tools" not in call.reported:
                self._send(id=call.id, tools=agent.tools_of_calls)

    def _report(self, span: Reading, note: str | None = None) -> None:
        """Report a span, and the plumbing around it that had ended before it."""
        self._send_span(span, " ".join(span.notes) if note is None else note)
        while span.parent in self._unneeded:
            span = self._unneeded.pop(span.parent)
            self._send_span(span, "")

    def _send_span(self, span: Reading, note: str) -> None:
        parent = None if span.parent == self._root_id else span.parent
        if parent is not None:
            self._needed.add(parent)
        basics = {"start": span.start, "end": span.end}
        if span.is_plumbing:
            basics["plumbing"] = True
        self._send(id=span.id, parent=parent, kind=span.kind, note=note or None, **basics, **span.fields)

    def _send(self, **report: Any) -> None:
        messages = report.pop("messages", None)
        if messages is None:
            self._sink(to_json(report))
        else:
            self._sink(self._encoder.encode(report, messages).decode())
