"""Arranges a turn's spans as a tree in the order of time, which is what a waterfall shows."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise

from gentui_core.conversation.items import Item, Message, Subagent, ToolCall
from gentui_core.spans.from_events import spans_from_events, tool_span
from gentui_core.spans.span import Span
from gentui_core.spans.turn import Turn

# A shorter time in which nothing that we know of went on gets no row.
_SHORTEST_GAP_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class Row:
    span: Span
    depth: int = 0
    parent_id: str | None = None
    """The row above it in the tree, which is not always the parent that it was reported with."""


@dataclass(frozen=True, slots=True)
class Timeline:
    rows: list[Row]
    waits: list[Span]
    """The times between runs in which a question was open. They are among the rows too."""
    is_from_events: bool
    """No span was reported, so the rows are worked out from when the events arrived."""


def timeline(turn: Turn, *, with_gaps: bool = False) -> Timeline:
    """Return a turn's rows. `with_gaps` adds one of the kind `gap` for each stretch that no span explains."""
    is_from_events = not turn.spans
    spans = spans_from_events(turn) if is_from_events else _reported_spans(turn)
    waits = _waits(turn)
    children = _children_by_parent([*spans, *waits])
    if with_gaps and not is_from_events:
        _add_gaps(turn, children)
    return Timeline(_rows(children), waits, is_from_events)


def span_of_item(spans: list[Span], item: Item) -> Span | None:
    """Of a timeline's spans, return that of a card, or that of the model call which wrote a reply."""
    for span in spans:
        if span.item is item:
            return span
    if isinstance(item, Subagent):
        agents = [span for span in spans if span.kind == "agent" and span.name == item.name]
        return min(agents, key=lambda span: abs(span.start - item.started), default=None)
    if isinstance(item, Message) and item.role == "user":
        return None
    calls = [span for span in spans if span.kind == "model"]
    # The clock may be another machine's, and agents may speak at the same time, so the words come first.
    candidates = [call for call in calls if _wrote(call, item)] or calls
    if not candidates:
        candidates = [span for span in spans if span.from_events and span.kind == "step"]
    return min(candidates, key=lambda span: _distance(span, item.started), default=None)


def _wrote(call: Span, item: Item) -> bool:
    parts = [part for message in call.output or () for part in message["parts"]]
    if isinstance(item, ToolCall):
        return any(part.get("id") == item.id for part in parts)
    if not isinstance(item, Message):
        return False
    texts = [str(part.get("content")).strip() for part in parts if part.get("type") in ("text", "reasoning")]
    said = item.text.strip()
    return any(text and text in said for text in texts)


def _distance(span: Span, t: float) -> float:
    """Return how far a moment lies outside a span."""
    if t < span.start:
        return span.start - t
    if span.end is None:
        return 0
    return max(t - span.end, 0)


def _reported_spans(turn: Turn) -> list[Span]:
    """Return the reported spans, with what the cards know of their tools, and one for each call that has none."""
    calls = {item.id: item for item in turn.items if isinstance(item, ToolCall) and not item.hidden}
    spans = []
    for span in turn.spans.values():
        call = calls.get(span.call_id) if span.kind == "tool" else None
        spans.append(span if call is None else _with_card(span, call))
    reported = {span.call_id for span in spans if span.kind == "tool"}
    # These ran in Gentui or in a backend that reports no tools. One that never ran has no place in time.
    unreported = [call for call in calls.values() if call.id not in reported and call.status in ("done", "failed")]
    if "" not in reported:
        spans += [tool_span(turn, call) for call in unreported]
    return spans


def _with_card(span: Span, call: ToolCall) -> Span:
    from_card = replace(span, item=call)
    if span.arguments is None:
        from_card.arguments = call.arguments
    if span.result is None:
        from_card.result = call.result_text
    return from_card


def _waits(turn: Turn) -> list[Span]:
    # A rejected call never runs, so it has no row. It counts as started when its answer was sent.
    rejected: dict[float, list[str]] = defaultdict(list)
    for item in turn.items:
        if isinstance(item, ToolCall) and item.status == "rejected":
            rejected[item.started].append(item.name)
    waits = []
    for asked, answered in pairwise([*turn.runs, None]):
        if asked is None or asked.ended is None or asked.status == "running":
            continue
        is_open = answered is None and turn.is_waiting
        # A run whose answers were refused leaves its questions open too.
        if is_open or (answered is not None and answered.is_answer):
            end = None if answered is None else answered.started
            wait = Span(id=f"wait-{asked.id}", run_id=asked.id, kind="wait", name="waiting for you", start=asked.ended)
            wait.end = end
            wait.from_events = True
            if end is not None and end in rejected:
                wait.note = f"you rejected {', '.join(dict.fromkeys(rejected[end]))}"
            waits.append(wait)
    return waits


def _children_by_parent(spans: list[Span]) -> dict[str | None, list[Span]]:
    """Return each span's children, and under None the roots.

    An orphan is a root, and so is one span of a cycle. A wrapper's children take its place.
    """
    by_id = {span.id: span for span in spans}
    reported_children: dict[str | None, list[Span]] = defaultdict(list)
    for span in spans:
        reported_children[span.parent if span.parent in by_id else None].append(span)

    children: dict[str | None, list[Span]] = defaultdict(list)
    placed: set[str] = set()
    for root in [*reported_children[None], *spans]:
        waiting: list[tuple[Span, str | None]] = [(root, None)]
        while waiting:
            span, parent_id = waiting.pop()
            if span.id in placed:
                continue
            placed.add(span.id)
            inner = reported_children.get(span.id, [])
            if not _is_wrapper(span, inner):
                children[parent_id].append(span)
                parent_id = span.id
            waiting += [(child, parent_id) for child in reversed(inner)]
    return children


def _is_wrapper(span: Span, children: list[Span]) -> bool:
    """Whether a span only holds others: a server's plumbing, or a second report on the model call inside it."""
    if span.kind == "model":
        return any(child.kind == "model" for child in children)
    return span.is_plumbing and bool(children) and not span.error


def _add_gaps(turn: Turn, children: dict[str | None, list[Span]]) -> None:
    """Add a span for each long stretch of a run or an agent in which none of its children went on."""
    holders = [span for spans in children.values() for span in spans if span.kind == "agent"]
    for holder in holders:
        if holder.end is not None and children.get(holder.id):
            children[holder.id] += _gaps(holder.start, holder.end, holder.run_id, children[holder.id])
    roots = list(children[None])
    for run in turn.runs:
        if run.ended is not None:
            children[None] += _gaps(run.started, run.ended, run.id, roots)


def _gaps(start: float, end: float, run_id: str, spans: list[Span]) -> list[Span]:
    busy = sorted((span.start, end if span.end is None else span.end) for span in spans if span.run_id == run_id)
    gaps = []
    free_from = start
    for busy_from, busy_until in [*busy, (end, end)]:
        free_until = min(busy_from, end)
        if free_until - free_from >= _SHORTEST_GAP_SECONDS:
            id = f"gap-{run_id}-{free_from}"
            gaps.append(Span(id=id, run_id=run_id, kind="gap", name="not traced", start=free_from, end=free_until))
        free_from = max(free_from, busy_until)
    return gaps


def _rows(children: dict[str | None, list[Span]]) -> list[Row]:
    rows = []
    waiting = [Row(span) for span in _latest_first(children[None])]
    while waiting:
        row = waiting.pop()
        rows.append(row)
        inner = _latest_first(children.get(row.span.id, []))
        waiting += [Row(span, row.depth + 1, row.span.id) for span in inner]
    return rows


def _latest_first(spans: list[Span]) -> list[Span]:
    return sorted(spans, key=lambda span: span.start)[::-1]
