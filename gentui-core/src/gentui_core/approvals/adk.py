"""Google ADK asks through a helper call that describes the real one. An interrupt may name the helper too."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import ag_ui.core as ag

from gentui_core.approvals import standard
from gentui_core.approvals.answer import Answer
from gentui_core.approvals.convention import Convention, Pause, Reply
from gentui_core.approvals.options import yes_and_no
from gentui_core.approvals.words import says_no, verdict_of
from gentui_core.conversation.items import Question, ToolCall
from gentui_core.errors import UsageError
from gentui_core.protocol.wire import to_json

_STOCK_HINT = "Please approve or reject the tool call"


class Adk(Convention):
    name = "adk"
    helper_tool = "adk_request_confirmation"
    words = ("originalFunctionCall", "toolConfirmation", "hint", "args")

    def is_helper(self, call: ToolCall, calls: Mapping[str, ToolCall]) -> bool:
        original = _original_call(call)
        return original is not None and original["id"] != call.id

    def holds_back(self, helper: ToolCall, call: ToolCall) -> bool:
        """Whether `helper` describes `call`, and has yet to be asked about.

        A resumable app first gives the real call a result that only says that it needs confirming.
        """
        original = _original_call(helper)
        return original is not None and original["id"] == call.id and call.question is None

    def ask_interrupt(self, interrupt: ag.Interrupt, pause: Pause) -> list[Question]:
        helper = pause.conversation.calls.get(interrupt.tool_call_id or interrupt.id)
        if helper is None or helper.name != self.helper_tool or not helper.hidden:
            return []
        question = self.ask_call(helper, pause)
        if question is None:
            return []
        question.id = interrupt.id
        question.interrupt = interrupt
        question.for_widgets = True
        return [question]

    def ask_call(self, call: ToolCall, pause: Pause) -> Question | None:
        original = _original_call(call) if call.hidden else None
        if original is None:
            return None
        confirmation = (call.args or {}).get("toolConfirmation")
        if not isinstance(confirmation, dict):
            confirmation = {}
        agent = call.owner.id if call.owner else None
        subject = pause.described_call(original["id"], original["name"], original.get("args"), agent)
        details = {} if subject else {"name": original["name"], "args": original.get("args")}
        if confirmation.get("payload") is not None:
            details["payload"] = confirmation["payload"]
        question = Question(
            id=call.id,
            message=_own_hint(confirmation) or f"Run {original['name']}?",
            call=subject,
            helper=call,
            details=details or None,
            check=_check_answer,
        )
        standard.offer(question, yes_and_no("confirmed"))
        return question

    def review(self, questions: list[Question], pause: Pause) -> None:
        """Put the helpers in one message. ADK acts only on the last answers that stand together in the history."""
        helpers = [question.helper for question in questions if question.convention == self.name and question.helper]
        parent = helpers[-1].parent if helpers else None
        if parent is not None:
            for helper in helpers:
                pause.conversation.move(helper, parent)

    def reply(self, questions: list[Question], into: Reply) -> None:
        for question in questions:
            assert question.helper is not None
            confirmation = _confirmation(question)
            if question.interrupt is None:
                into.add_result(question.helper, to_json(confirmation))
            elif question.answer == Answer("cancel"):
                into.resume.append(standard.resume_entry(question))
            else:
                entry = {"interruptId": question.interrupt.id, "status": "resolved", "payload": confirmation}
                into.resume.append(entry)


def _own_hint(confirmation: dict[str, Any]) -> str:
    """Return the hint that the tool's author wrote, or empty text.

    This matches ADK's own wording, which is the only sign that ADK filled the hint in.
    """
    hint = str(confirmation.get("hint") or "")
    return "" if hint.startswith(_STOCK_HINT) else hint


def _original_call(helper: ToolCall) -> dict[str, Any] | None:
    """Return the helper's description of the real call, if it has an id and a name."""
    original = (helper.args or {}).get("originalFunctionCall")
    if isinstance(original, dict) and isinstance(original.get("id"), str) and isinstance(original.get("name"), str):
        return original
    return None


def _confirmation(question: Question) -> dict[str, Any]:
    """Return the answer as ADK reads it. It always has `confirmed`, since ADK takes one without for a yes."""
    assert question.answer is not None
    value = question.answer.value
    if question.answer.decision != "custom" or not isinstance(value, dict):
        return {"confirmed": not question.denied}
    if "confirmed" in value:
        return value | {"confirmed": not question.denied}
    return {"confirmed": not question.denied, "payload": value}


def _check_answer(answer: Answer) -> None:
    """Refuse a custom answer that is neither a clear yes nor a clear no."""
    if answer.decision != "custom" or says_no(answer.value):
        return
    decision = answer.value.get("confirmed", True) if isinstance(answer.value, dict) else answer.value
    if verdict_of(decision) is None:
        raise UsageError("ADK would take this answer for a yes", fix='Write {"confirmed": false} or true.')
