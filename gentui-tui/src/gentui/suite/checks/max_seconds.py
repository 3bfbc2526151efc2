"""`max_seconds`: the turn ended in time."""

from __future__ import annotations

from yaml import Node

from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome
from gentui_core.text import duration


def read(doc: Document, node: Node, key: str) -> list[float]:
    return [doc.number(node, key)]


def describe(limit: float) -> str:
    return f"the turn ends within {limit:g} s"


def mismatch(limit: float, outcome: Outcome) -> str | None:
    if outcome.seconds <= limit:
        return None
    return f"it took {duration(outcome.seconds)}"
