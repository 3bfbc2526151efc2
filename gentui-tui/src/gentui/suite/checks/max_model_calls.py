"""`max_model_calls`: the trace has no more."""

from __future__ import annotations

from yaml import Node

from gentui.suite.checks.reading import read_count
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome
from gentui_core.text import count

NO_MODEL_CALL = "the trace has no model call. A server must export its spans, with --otel"


def read(doc: Document, node: Node, key: str) -> list[int]:
    return [read_count(doc, node, key)]


def describe(limit: int) -> str:
    return f"at most {count(limit, 'model call')}"


def mismatch(limit: int, outcome: Outcome) -> str | None:
    calls = len(outcome.model_calls)
    if calls > limit:
        return count(calls, "model call")
    # A trace with no call more often misses them than proves that there were none.
    expects_none = limit == 0 and bool(outcome.spans) and outcome.tokens is None
    if calls == 0 and not expects_none:
        return NO_MODEL_CALL
    return None
