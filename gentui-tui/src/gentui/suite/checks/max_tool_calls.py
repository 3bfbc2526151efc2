"""`max_tool_calls`: the agent and its sub-agents made no more calls, rejected ones included."""

from __future__ import annotations

from collections import Counter

from yaml import Node

from gentui.suite.checks.reading import read_count
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome, tool_calls
from gentui_core.text import count


def read(doc: Document, node: Node, key: str) -> list[int]:
    return [read_count(doc, node, key)]


def describe(limit: int) -> str:
    return f"at most {count(limit, 'tool call')}"


def mismatch(limit: int, outcome: Outcome) -> str | None:
    names = Counter(call.name or "(unnamed)" for call in tool_calls(outcome.items) if not call.hidden)
    if names.total() <= limit:
        return None
    by_name = ", ".join(f"{number} of {name}" for name, number in names.most_common())
    return f"{count(names.total(), 'call')}: {by_name}"
