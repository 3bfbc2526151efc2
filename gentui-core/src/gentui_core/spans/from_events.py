"""Works out spans from when a turn's events arrived, for a backend that reports none.

Events cannot show a model call. The time in which no tool ran is shown as steps, named by what arrived in it.
"""

from __future__ import annotations

from gentui_core.conversation.items import Item, Message, Step, Subagent, ToolCall
from gentui_core.conversation.run import Run
from gentui_core.redact import scrub
from gentui_core.spans.span import Span
from gentui_core.spans.turn import Turn

# A shorter silence gets no row.
_SHORTEST_SILENCE_SECONDS = 0.05
_STEP_NAMES = {"assistant": "reply", "reasoning": "reasoning"}


def spans_from_events(turn: Turn) -> list[Span]:
    spans = []
    for index, item in enumerate(turn.items):
        spans += _spans_of(turn, item, f"event-{turn.number}-{index}")
    by_run: dict[str, list[Span]] = {run.id: [] for run in turn.runs}
    for span in spans:
        by_run[span.run_id].append(span)
    for run in turn.runs:
        silences = _silences(run, by_run[run.id])
        spans += [_run_span(turn, run), *silences]
    return spans


def tool_span(turn: Turn, call: ToolCall) -> Span:
    """Return the time from when a call could run, which may be after an answer, until its result."""
    start = max(call.started, call.ready or 0)
    span = _span(turn, call, f"call-{turn.number}-{call.id}-{call.started}", "tool", call.name or "tool", start)
    span.call_id = call.id
    span.arguments = scrub(call.arguments, turn.secrets)
    result = call.result_text
    span.result = result and scrub(result, turn.secrets)
    if call.status == "failed":
        span.error = span.result or "It failed."
    return span


def _spans_of(turn: Turn, item: Item, id: str) -> list[Span]:
    if isinstance(item, ToolCall) and not item.hidden:
        return _call_spans(turn, item, id)
    if isinstance(item, Subagent):
        agent = _span(turn, item, _agent_id(turn, item), "agent", item.name, item.started)
        if item.status == "failed":
            agent.error = scrub(item.result, turn.secrets) or "It failed."
        return [agent]
    if isinstance(item, Step):
        return [_span(turn, item, id, "step", item.name, item.started)]
    if isinstance(item, Message) and item.shown and item.role in _STEP_NAMES:
        message = _span(turn, item, id, "step", _STEP_NAMES[item.role], item.started)
        if message.end is None and not item.streaming:
            # It came whole, in a snapshot.
            message.end = message.start
        message.result = scrub(item.text, turn.secrets)
        return [message]
    return []


def _call_spans(turn: Turn, call: ToolCall, id: str) -> list[Span]:
    """Return the time in which a call's arguments arrived, if that took any, and the time in which it ran."""
    spans = []
    if call.ready is None or call.ready - call.started >= _SHORTEST_SILENCE_SECONDS:
        writing = _span(turn, call, id, "step", f"arguments of {call.name}", call.started)
        writing.item = None
        writing.end = call.ready
        spans.append(writing)
    if call.status not in ("streaming", "waiting", "rejected"):
        spans.append(tool_span(turn, call))
    return spans


def _span(turn: Turn, item: Item, id: str, kind: str, name: str, start: float) -> Span:
    run = _run_at(turn, start)
    parent = run.id if item.owner is None else _agent_id(turn, item.owner)
    span = Span(id=id, run_id=run.id, parent=parent, kind=kind, name=name, start=start, item=item, from_events=True)
    if item.ended is not None:
        span.end = max(item.ended, start)
    return span


def _agent_id(turn: Turn, agent: Subagent) -> str:
    return f"agent-{turn.number}-{agent.id}"


def _run_at(turn: Turn, t: float) -> Run:
    for run in reversed(turn.runs):
        if run.started <= t:
            return run
    return turn.runs[0]


def _run_span(turn: Turn, run: Run) -> Span:
    span = Span(id=run.id, run_id=run.id, kind="agent", name="run", start=run.started, end=run.ended, from_events=True)
    if run.error is not None:
        span.error = scrub(str(run.error), turn.secrets)
    return span


def _silences(run: Run, spans: list[Span]) -> list[Span]:
    """Return the stretches of a run in which nothing arrived and no tool ran. A model was most likely at work."""
    busy = [span for span in spans if isinstance(span.item, Message | ToolCall | None)]
    moments = sorted((span.start, span.end or run.ended or float("inf")) for span in busy)
    if run.ended is not None:
        moments.append((run.ended, run.ended))
    silences: list[Span] = []
    quiet_from = run.started
    for busy_from, busy_until in moments:
        if busy_from - quiet_from >= _SHORTEST_SILENCE_SECONDS:
            silence = Span(id=f"silence-{run.id}-{len(silences)}", run_id=run.id, parent=run.id, start=quiet_from)
            silence.name = "waiting for the agent"
            silence.end = busy_from
            silence.from_events = True
            silences.append(silence)
        quiet_from = max(quiet_from, busy_until)
    return silences
