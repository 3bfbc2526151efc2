"""`not_tools`: none of these calls was made."""

from __future__ import annotations

from yaml import Node

from gentui.suite.checks.calls import describe_expected, describe_made, is_call, read_calls
from gentui.suite.model import ExpectedCall
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome, tool_calls


def read(doc: Document, node: Node, key: str) -> list[ExpectedCall]:
    return read_calls(doc, node, key)


def describe(forbidden: ExpectedCall) -> str:
    return f"no call to {describe_expected(forbidden)}"


def mismatch(forbidden: ExpectedCall, outcome: Outcome) -> str | None:
    found = [call for call in tool_calls(outcome.items) if is_call(forbidden, call, outcome)]
    if not found:
        return None
    happened = describe_made(found, [forbidden], outcome)
    if forbidden.status is None and all(call.status == "rejected" for call in found):
        happened += "\nA rejected call still counts. To forbid only running it, add status: done."
    return happened
