"""Finds the run that each span belongs to. All of this happens in the receiver's thread."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from gentui_core.otlp.decode import OtlpSpan
from gentui_core.otlp.reading import Reading, read_spans
from gentui_core.otlp.tree import MAX_SPANS, SpanTree

# How long, and for how many runs, spans are still taken after the end.
_KEPT_SECONDS = 300
_KEPT_RUNS = 1000
# How much is kept of the spans that have no run so far. A span that ends later may show which is theirs.
_HELD_SPANS = 2000
_HELD_BYTES = 32 * 1024 * 1024

_GUESS = "This span did not carry Gentui's traceparent header, so it was matched to this run by {}."
_BY_CONVERSATION = _GUESS.format("its conversation id")
_BY_CALL = _GUESS.format("a tool call's id")
_BY_TIME = _GUESS.format("its time alone. It may belong to another caller")


@dataclass(eq=False, kw_only=True)
class TracedRun:
    tree: SpanTree
    thread_id: str
    trace_id: str
    owns_trace: bool
    """False if the user gave the `traceparent`, since every run then has the same."""
    start: float
    end: float = math.inf
    call_ids: set[str] = field(default_factory=set)
    other_traces: dict[str, str] = field(default_factory=dict)
    """The traces that were tied to it in another way, each with the note that says how."""
    is_recognised: bool = False
    """An agent's span has come with its trace id or its thread's id, so those with neither are other callers'."""
    complete: Future[None] = field(default_factory=Future)
    """Done once its spans look complete. Any thread may wait for it."""

    def __post_init__(self) -> None:
        # This keeps whoever gives up waiting from cancelling it.
        self.complete.set_running_or_notify_cancel()

    def note_call(self, call_id: str) -> None:
        """Note a call's id, from any thread. That is safe as long as no Python loop runs over `call_ids`."""
        if len(self.call_ids) < MAX_SPANS:
            self.call_ids.add(call_id)

    def seconds_from(self, moment: float) -> float:
        return max(self.start - moment, moment - self.end, 0)


class Matcher:
    def __init__(self) -> None:
        self._runs: deque[TracedRun] = deque()
        self._by_own_trace: dict[str, TracedRun] = {}
        self._held: deque[Reading] = deque()

    def begin(self, run: TracedRun) -> None:
        self._forget_old_runs(run.start)
        self._runs.append(run)
        if run.owns_trace:
            self._by_own_trace[run.trace_id] = run
        else:
            run.other_traces[run.trace_id] = ""

    def end(self, run: TracedRun, moment: float) -> None:
        run.end = moment
        # A tool's span may have come before the event that names its call.
        self._place(self._release(lambda span: not span.call_ids.isdisjoint(run.call_ids)))

    def take(self, spans: list[OtlpSpan]) -> None:
        self._place(read_spans(spans))

    def _place(self, spans: list[Reading]) -> None:
        runs = {span: self._run_of(span) for span in sorted(spans, key=self._surest_first)}
        # One span that names its run brings the rest of its trace, including those that came before it.
        tied_traces = {span.trace_id for span, run in runs.items() if run is not None}
        earlier = self._release(lambda span: span.trace_id in tied_traces)
        for span in [*earlier, *spans]:
            runs[span] = runs.get(span) or self._run_of(span)
        for span in sorted(runs, key=_children_first):
            run = runs[span]
            if run is None:
                self._held.append(span)
            else:
                run.tree.add(span)
        for run in set(runs.values()):
            if run is not None and run.tree.looks_complete and not run.complete.done():
                run.complete.set_result(None)
        self._forget_old_spans()

    def _surest_first(self, span: Reading) -> tuple[bool, bool, bool]:
        """Order spans so that their time decides only where nothing else in the batch does."""
        return span.trace_id not in self._by_own_trace, span.conversation is None, not span.call_ids

    def _run_of(self, span: Reading) -> TracedRun | None:
        """Return the span's run, if that can be told. If it is a guess, the span gets a note."""
        run = self._by_own_trace.get(span.trace_id)
        if run is not None:
            run.is_recognised |= span.kind != "step"
            return run
        run, note = self._guess(span)
        if run is None:
            return None
        run.is_recognised |= note == _BY_CONVERSATION
        if len(run.other_traces) < MAX_SPANS:
            note = run.other_traces.setdefault(span.trace_id, note)
        if note and span.kind != "step":
            span.notes.append(note)
        return run

    def _guess(self, span: Reading) -> tuple[TracedRun | None, str]:
        of_thread = [run for run in self._runs if run.thread_id == span.conversation]
        if of_thread:
            return min(of_thread, key=lambda run: run.seconds_from(span.start)), _BY_CONVERSATION
        going_on = [run for run in self._runs if run.start <= span.start <= run.end]
        # A backend may use one call id in every run.
        with_call = [run for run in going_on or self._runs if not span.call_ids.isdisjoint(run.call_ids)]
        if len(with_call) == 1:
            return with_call[0], _BY_CALL
        of_trace = [run for run in going_on if span.trace_id in run.other_traces]
        if len(of_trace) == 1:
            return of_trace[0], of_trace[0].other_traces[span.trace_id]
        if len(going_on) == 1 and span.kind != "step" and not going_on[0].is_recognised:
            return going_on[0], _BY_TIME
        return None, ""

    def _release(self, is_wanted: Callable[[Reading], bool]) -> list[Reading]:
        """Take these spans out of the held ones."""
        released = [span for span in self._held if is_wanted(span)]
        if released:
            self._held = deque(span for span in self._held if not is_wanted(span))
        return released

    def _forget_old_spans(self) -> None:
        size = sum(span.size for span in self._held)
        while len(self._held) > _HELD_SPANS or size > _HELD_BYTES:
            size -= self._held.popleft().size

    def _forget_old_runs(self, now: float) -> None:
        ended = [run for run in self._runs if run.end != math.inf]
        surplus = len(ended) - _KEPT_RUNS
        for index, run in enumerate(ended):
            if index < surplus or run.end < now - _KEPT_SECONDS:
                self._runs.remove(run)
                self._by_own_trace.pop(run.trace_id, None)


def _children_first(span: Reading) -> tuple[float, float]:
    return span.end, -span.start
