"""Makes the rows of the Trace page from a thread's turns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from gentui.tui.chat.trace.axis import Axis
from gentui.tui.chat.trace.figures import TraceFigures
from gentui.tui.chat.trace.prompt_parts import size_of
from gentui.tui.chat.trace.waterfall import SpanRow
from gentui_core.spans.span import Span
from gentui_core.spans.timeline import timeline
from gentui_core.spans.turn import Turn, model_use

# A span is pointed out if it is the turn's slowest and takes this long, or is a tool whose result is this large.
_SLOW_SECONDS = 1.0
_BLOATED_CHARACTERS = 8000


def span_rows(turn: Turn, figures: TraceFigures, now: float) -> list[SpanRow]:
    arranged = timeline(turn, with_gaps=True)
    axis = Axis(turn, arranged, now)
    parents = {row.parent_id for row in arranged.rows}
    leaves = [row.span for row in arranged.rows if row.span.id not in parents and row.span.kind != "wait"]
    slowest = max(leaves, key=axis.seconds_of, default=None)
    rows = []
    for row in arranged.rows:
        span = row.span
        use = model_use(span) if span.kind == "model" else None
        result_size = size_of(span.result) if span.kind == "tool" and span.result is not None else None
        span_row = SpanRow(
            turn,
            span,
            row.depth,
            axis,
            cost=figures.cost([use]) if use else None,
            result_size=result_size,
            is_slowest=span is slowest and axis.seconds_of(span) >= _SLOW_SECONDS,
            is_bloated=(result_size or 0) >= _BLOATED_CHARACTERS,
        )
        rows.append(span_row)
    return rows


def span_matches(span: Span, words: Sequence[str]) -> bool:
    """Whether a span has each of the casefolded words of a filter, and none of those written as `-word`.

    A message counts for the call that first sent it, and not for all that repeat it.
    """
    new_messages = span.sent.added if span.sent else []
    searched = [span.kind, span.name, span.error, span.system, span.tools, new_messages, span.output]
    text = " ".join(_texts_in([*searched, span.arguments, span.result])).casefold()
    return has_words(text, words)


def has_words(text: str, words: Sequence[str]) -> bool:
    for word in words:
        if word.startswith("-") and word != "-":
            if word[1:] in text:
                return False
        elif word not in text:
            return False
    return True


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            if key != "type":
                yield from _texts_in(item)
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    elif value is not None:
        yield str(value)
