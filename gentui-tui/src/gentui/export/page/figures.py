"""Times, tokens, costs and JSON values as the page writes them. What is not known is empty text."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

from gentui_core.contract import as_number
from gentui_core.protocol.wire import MAX_DEPTH, too_deep
from gentui_core.spans.prices import format_cost
from gentui_core.text import count, duration

_JSON = json.JSONEncoder(ensure_ascii=False, default=str)
_TOO_DEEP = f"[This is left out, since it is nested more than {MAX_DEPTH} levels deep.]"
_TOKEN_KINDS = {"inputTokens": "in", "outputTokens": "out", "cachedTokens": "cached", "reasoningTokens": "reasoning"}


def time_text(seconds: Any) -> str:
    number = as_number(seconds)
    return "" if number is None else duration(number)


def cost_text(cost: Any) -> str:
    number = as_number(cost)
    return "" if number is None else format_cost(number)


def number_text(value: Any) -> str:
    number = as_number(value)
    return "" if number is None else f"{number:,.0f}"


def total_tokens(usage: Mapping[str, Any]) -> float | None:
    counts = [as_number(usage.get("inputTokens")), as_number(usage.get("outputTokens"))]
    known = [tokens for tokens in counts if tokens is not None]
    return as_number(sum(known)) if known else None


def usage_text(usage: Mapping[str, Any]) -> str:
    """Write a usage in short, as in "1,200 tokens · $0.0031"."""
    tokens = total_tokens(usage)
    tokens_text = "" if tokens is None else count(round(tokens), "token")
    return joined([tokens_text, cost_text(usage.get("cost"))])


def token_kinds_text(usage: Mapping[str, Any]) -> str:
    """Write each kind of token, as in "1,000 in · 200 out"."""
    counts = {word: number_text(usage.get(key)) for key, word in _TOKEN_KINDS.items()}
    return joined(f"{number} {word}" for word, number in counts.items() if number)


def joined(texts: Iterable[str | None]) -> str:
    return " · ".join(text for text in texts if text)


def value_text(value: Any) -> str:
    """Return text as it is, and anything else as JSON. A browser would round a long number if it wrote the JSON."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    try:
        text = _JSON.encode(value)
    except RecursionError:
        return _TOO_DEEP
    return _TOO_DEEP if too_deep(value, text) else text
