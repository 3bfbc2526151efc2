"""A trace as the JSON that `gentui run --json` prints and the Trace page copies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gentui_core.spans.prices import Prices
from gentui_core.spans.span import Span
from gentui_core.spans.timeline import timeline
from gentui_core.spans.tokens import ModelUse, sum_tokens
from gentui_core.spans.turn import Turn, model_use


def usage_json(uses: Sequence[ModelUse], prices: Prices) -> dict[str, Any]:
    """Return the totals of these uses. What no one reported is null, and so is a cost with an unknown price in it."""
    tokens = sum_tokens(use.tokens for use in uses)
    cost = prices.cost(uses)
    return {
        "inputTokens": tokens.input,
        "outputTokens": tokens.output,
        "cachedTokens": tokens.cached,
        "reasoningTokens": tokens.reasoning,
        "cost": None if cost is None else round(cost, 10),
    }


def turn_json(turn: Turn, prices: Prices) -> list[dict[str, Any]]:
    """Return a turn's spans as a flat list, each after its parent."""
    spans = []
    for row in timeline(turn).rows:
        entry = span_json(row.span, prices)
        entry["parent"] = row.parent_id
        entry["turn"] = turn.number
        spans.append(entry)
    return spans


def span_json(span: Span, prices: Prices) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "id": span.id,
        "parent": span.parent,
        "kind": span.kind,
        "name": span.name,
        "start": span.start,
        "end": span.end,
    }
    if span.kind == "model":
        use = model_use(span)
        entry["model"] = span.model or None
        entry["provider"] = span.provider or None
        entry["settings"] = span.settings
        entry["system"] = span.system
        entry["messages"] = span.messages
        entry["tools"] = span.tools
        entry["output"] = span.output
        entry["usage"] = usage_json([use] if use else [], prices)
    optional = {
        "finishReason": span.finish_reason,
        "toolCallId": span.call_id,
        "arguments": span.arguments,
        "result": span.result,
        "error": span.error,
        "traceback": span.traceback,
        "note": span.note,
    }
    entry.update({key: value for key, value in optional.items() if value not in (None, "")})
    if span.from_events:
        entry["fromEvents"] = True
    return entry
