"""`tool_errors`: whether a tool may fail. A model often makes up an answer after that, and the run succeeds."""

from __future__ import annotations

from yaml import Node

from gentui.suite.checks.calls import is_call
from gentui.suite.model import ExpectedCall
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome, tool_calls
from gentui.suite.tool_results import failures_without_a_call
from gentui_core.files.contents import readable_text


def read(doc: Document, node: Node, key: str) -> list[bool]:
    may_fail = doc.flag(node)
    if may_fail is None:
        fix = "To expect that one tool fails, give it status: failed."
        raise doc.error(node, f"{key} must be true or false", fix)
    return [may_fail]


def describe(may_fail: bool) -> str:
    return "a tool may fail" if may_fail else "no tool fails"


def mismatch(may_fail: bool, outcome: Outcome) -> str | None:
    if may_fail:
        return None
    return "\n".join(unexpected_failures(outcome)) or None


def unexpected_failures(outcome: Outcome) -> list[str]:
    """Describe each tool that failed, unless the turn expects that call with `status: failed`."""
    calls = tool_calls(outcome.items)
    failed = [call for call in calls if not call.hidden and outcome.status_of(call) == "failed"]
    errors = {span.call_id: span.error for span in outcome.failed_tool_spans}
    expected = _expected_to_fail(outcome)
    found = []
    for call in failed:
        if not any(is_call(wanted, call, outcome) for wanted in expected):
            found.append(_describe(call.name, errors.get(call.id) or readable_text(call)))
    if failed:
        # What failed inside a call is told by that call.
        return found
    return [_describe(*failure) for failure in failures_without_a_call(outcome.items, outcome.failed_tool_spans)]


def _expected_to_fail(outcome: Outcome) -> list[ExpectedCall]:
    lists = [each.value for each in outcome.turn.expect if each.key in ("tools", "tools_any_order")]
    return [call for calls in lists for call in calls if call.status == "failed"]


def _describe(name: str, error: str) -> str:
    what = f"{name or 'a tool'} failed"
    return f"{what}: {error}" if error else what
