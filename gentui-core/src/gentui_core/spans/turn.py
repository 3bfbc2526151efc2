"""One turn of a trace: a message of the user's, the runs that it led to, and their spans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from gentui_core.conversation.items import Item, ToolCall
from gentui_core.conversation.run import Run
from gentui_core.spans.span import Span
from gentui_core.spans.tokens import ModelUse, sum_tokens


@dataclass(eq=False, slots=True)
class Turn:
    number: int
    """The `turn` of the items that it showed."""
    message: str
    runs: list[Run] = field(default_factory=list)
    spans: dict[str, Span] = field(default_factory=dict)
    items: dict[Item, None] = field(default_factory=dict)
    """What its events made, in order. They stand in for spans that no one reported."""
    is_waiting: bool = False
    """Its last run left a question that is still open."""
    revision: int = 0
    """Grows with each run that begins or ends, and with each report on a span."""
    secrets: Sequence[str] = field(default=(), repr=False)
    """What to take out of the spans that are worked out from its events."""

    def working_seconds(self, now: float) -> float:
        """Return how long its runs took, which leaves out the time spent waiting for the user."""
        return sum(max((run.ended or now) - run.started, 0) for run in self.runs)

    def call_of(self, span: Span) -> ToolCall | None:
        """Return the card of a tool's span. A backend may use one id in every turn, so only this turn's count."""
        for item in reversed(self.items):
            if isinstance(item, ToolCall) and item.id == span.call_id:
                return item
        return None

    def agent_name(self, span: Span) -> str:
        """Return the name of the nearest agent that a span lies in, or nothing if it lies in none."""
        # Parents may form a cycle.
        for _ in self.spans:
            parent = self.spans.get(span.parent or "")
            if parent is None:
                break
            if parent.kind == "agent":
                return parent.name
            span = parent
        return ""

    def model_calls(self) -> list[Span]:
        """Return the calls in the order of their starts. Of a call that is reported inside another, only the inner."""
        calls = [span for span in self.spans.values() if span.kind == "model"]
        wrappers = {call.parent for call in calls}
        return sorted((call for call in calls if call.id not in wrappers), key=lambda call: call.start)

    def model_uses(self) -> list[ModelUse]:
        """Return what the turn was charged for, with nothing counted twice.

        A run's own count repeats that of its calls. It is used only if it is larger, since calls are then missing.
        """
        by_run: dict[str, list[ModelUse]] = {}
        for call in self.model_calls():
            use = model_use(call)
            if use is not None:
                by_run.setdefault(call.run_id, []).append(use)
        uses: list[ModelUse] = []
        for run in self.runs:
            of_calls = by_run.get(run.id, [])
            uses += of_calls if _total(of_calls) >= _total(run.reported) else run.reported
        return uses


def model_use(call: Span) -> ModelUse | None:
    """Return what one model call was charged for, or None if it did not say."""
    if call.tokens is None:
        return None
    return ModelUse(call.model, call.provider, call.tokens, call.start)


def _total(uses: list[ModelUse]) -> int:
    return sum_tokens(use.tokens for use in uses).total
