"""Finds the checks that passed, but may have passed a broken agent too."""

from __future__ import annotations

from gentui.suite.model import ExpectedCall
from gentui.suite.outcome import Outcome, tool_calls
from gentui.suite.typos import likely_meant
from gentui_core import ToolCall
from gentui_core.approvals.langgraph import is_left_to_the_graph
from gentui_core.files.contents import readable_text
from gentui_core.text import one_line

_KEYS_OF_CALLS = ("tools", "tools_any_order", "not_tools")
_LONGEST_RESULT = 80


def doubts_about(outcome: Outcome) -> list[str]:
    """Return a warning for each such check of the turn."""
    return [*_misspelt_forbidden_tools(outcome), *_unchecked_rejections(outcome), *_unused_answer(outcome)]


def _expected_calls(outcome: Outcome, *keys: str) -> list[ExpectedCall]:
    return [call for each in outcome.turn.expect if each.key in keys for call in _as_list(each.value)]


def _as_list(value: ExpectedCall | list[ExpectedCall]) -> list[ExpectedCall]:
    return value if isinstance(value, list) else [value]


def _misspelt_forbidden_tools(outcome: Outcome) -> list[str]:
    """A tool that does not exist is never called, so a misspelt `not_tools` cannot fail."""
    forbidden = _expected_calls(outcome, "not_tools")
    if not forbidden:
        return []
    offered = {str(tool.get("name")).casefold() for span in outcome.model_calls for tool in span.tools or ()}
    if not offered:
        return []
    known = offered | {call.name.casefold() for call in tool_calls(outcome.items)}
    warnings = []
    for call in forbidden:
        name = call.name.casefold()
        if name not in known and (meant := likely_meant(name, known)):
            warnings.append(
                f"not_tools names {one_line(call.name)}, but the model was offered no such tool. "
                f"Did you mean {one_line(meant)}?"
            )
    return warnings


def _unchecked_rejections(outcome: Outcome) -> list[str]:
    """A tool that asks from its own code is `rejected` after a no, whatever it then does. Only its result tells."""
    expected = _expected_calls(outcome, *_KEYS_OF_CALLS)
    by_status = {call.name.casefold() for call in expected if call.status in ("done", "rejected")}
    by_result = {call.name.casefold() for call in expected if call.result_texts or call.result_data is not None}
    warnings = []
    for call in tool_calls(outcome.items):
        if call.name.casefold() in by_status - by_result and _read_the_rejection_itself(call, outcome):
            result = one_line(readable_text(call), _LONGEST_RESULT)
            warnings.append(
                f"{one_line(call.name)} was rejected from its own code, so its status cannot show whether it obeyed. "
                f"Check its result too, which was: {result}"
            )
    return warnings


def _unused_answer(outcome: Outcome) -> list[str]:
    """`answer` passes when nothing is asked, so it does not notice an approval that has been removed."""
    turn = outcome.turn
    is_unused = turn.answer is not None and not outcome.questions
    if not is_unused or turn.expected("asked") is not None or not tool_calls(outcome.items):
        return []
    return ["The turn has an answer, but the agent used its tools without asking. If it must ask, add asked: true."]


def _read_the_rejection_itself(call: ToolCall, outcome: Outcome) -> bool:
    if call.status != "rejected" or call.result is None:
        return False
    has_a_span = any(span.kind == "tool" and span.call_id == call.id for span in outcome.spans)
    return has_a_span or is_left_to_the_graph(call.question)
