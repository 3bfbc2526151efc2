"""Where in a run's trace the next span goes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from gentui_core.errors import GentuiError
from gentui_core.spans.privacy import scrub_report
from gentui_host.spans import Describe, Kind, OpenSpan, Tracer, collecting_spans, current_sink


@dataclass(frozen=True)
class SpanScope:
    """Starts spans inside `span`, or at the top of the trace if that is None."""

    tracer: Tracer
    span: OpenSpan | None = None

    @classmethod
    def of_this_run(cls, secrets: Callable[[], Sequence[str]]) -> SpanScope:
        """Return the top of the trace of the run that is going on. No report in it holds one of the secrets."""
        sink = current_sink()
        if sink is None:
            return cls(Tracer())
        with collecting_spans(lambda report: sink(scrub_report(report, secrets()))):
            return cls(Tracer())

    def start(self, kind: Kind, name: str, describe: Describe | None = None) -> OpenSpan:
        return self.tracer.start(kind, name, parent=self.span, describe=describe)

    def inside(self, span: OpenSpan) -> SpanScope:
        return SpanScope(self.tracer, span)

    @contextmanager
    def open(self, kind: Kind, name: str, describe: Describe | None = None) -> Iterator[OpenSpan]:
        """Make the block a span. An error that is meant for a person needs no traceback."""
        span = self.start(kind, name, describe)
        try:
            yield span
        except GentuiError as error:
            span.end(error=str(error))
            raise
        except BaseException as error:
            span.end(error=error)
            raise
        span.end()
