"""`tools_any_order`: these calls were all made, in any order. One call cannot stand for two of them."""

from __future__ import annotations

from yaml import Node

from gentui.suite.checks.calls import describe_expected, describe_made, is_call, read_calls
from gentui.suite.model import ExpectedCall
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome, tool_calls

_MOST_CALLS = 200


def read(doc: Document, node: Node, key: str) -> list[list[ExpectedCall]]:
    calls = read_calls(doc, node, key)
    if len(calls) > _MOST_CALLS:
        raise doc.error(node, f"{key} has more than {_MOST_CALLS} calls", "Check them with python instead.")
    return [calls]


def describe(expected: list[ExpectedCall]) -> str:
    return f"calls to {' and '.join(describe_expected(call) for call in expected)}, in any order"


def mismatch(expected: list[ExpectedCall], outcome: Outcome) -> str | None:
    made = tool_calls(outcome.items)
    candidates = []
    for wanted in expected:
        candidates.append([index for index, call in enumerate(made) if is_call(wanted, call, outcome)])
    if _each_has_its_own(candidates):
        return None
    return describe_made(made, expected, outcome)


def _each_has_its_own(candidates: list[list[int]]) -> bool:
    """Say whether each expected call can be paired with another of the calls that fit it.

    A loose one must give way to a strict one that needs its call, so this looks for augmenting paths.
    """
    owner_of_call: dict[int, int] = {}

    def pair(expected: int, tried: set[int]) -> bool:
        for call in candidates[expected]:
            if call in tried:
                continue
            tried.add(call)
            if call not in owner_of_call or pair(owner_of_call[call], tried):
                owner_of_call[call] = expected
                return True
        return False

    return all(pair(expected, set()) for expected in range(len(candidates)))
