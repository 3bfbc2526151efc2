"""The time axis of one turn's waterfall. The time spent waiting for the user takes no room on it."""

from __future__ import annotations

from gentui_core.spans.span import Span
from gentui_core.spans.timeline import Timeline
from gentui_core.spans.turn import Turn


class Axis:
    """`now` is where a span ends that is still going on."""

    def __init__(self, turn: Turn, timeline: Timeline, now: float) -> None:
        self._now = now
        self._run_ends = {run.id: run.ended for run in turn.runs}
        self._waits = [(wait.start, wait.end) for wait in timeline.waits if wait.end is not None]
        spans = [row.span for row in timeline.rows if row.span.kind != "wait"]
        self._start = min([turn.runs[0].started, *(span.start for span in spans)])
        end = max([turn.runs[-1].ended or now, *(self.end_of(span) for span in spans)])
        self.length = self._offset(end)
        """How many seconds the agent worked."""

    def is_running(self, span: Span) -> bool:
        return span.end is None and self._run_ends.get(span.run_id) is None

    def end_of(self, span: Span) -> float:
        """Return when a span ended or, if it never did, when its run did."""
        if span.end is not None:
            return max(span.end, span.start)
        return max(self._run_ends.get(span.run_id) or self._now, span.start)

    def seconds_of(self, span: Span) -> float:
        """Return how long a span took, without any wait for the user inside it."""
        if span.kind == "wait":
            return self.end_of(span) - span.start
        return self._offset(self.end_of(span)) - self._offset(span.start)

    def fraction(self, t: float) -> float:
        """Return how far along the axis a moment is, from 0 to 1."""
        if self.length <= 0:
            return 0
        return min(max(self._offset(t) / self.length, 0), 1)

    def _offset(self, t: float) -> float:
        waited = sum(min(t, end) - start for start, end in self._waits if start < t)
        return t - self._start - waited
