"""`tools`: these calls were made in this order. Other calls may come between, and `[]` means that there is none."""

from __future__ import annotations

from yaml import Node, SequenceNode

from gentui.suite.checks.calls import describe_expected, describe_made, is_call, read_calls
from gentui.suite.model import ExpectedCall
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome, tool_calls


def read(doc: Document, node: Node, key: str) -> list[list[ExpectedCall]]:
    if isinstance(node, SequenceNode) and not node.value:
        return [[]]
    return [read_calls(doc, node, key)]


def describe(expected: list[ExpectedCall]) -> str:
    if not expected:
        return "no tool calls"
    return f"calls to {', then '.join(describe_expected(call) for call in expected)}"


def mismatch(expected: list[ExpectedCall], outcome: Outcome) -> str | None:
    made = tool_calls(outcome.items)
    found = 0
    for call in made:
        if found < len(expected) and is_call(expected[found], call, outcome):
            found += 1
    is_met = found == len(expected) if expected else not made
    return None if is_met else describe_made(made, expected, outcome)
