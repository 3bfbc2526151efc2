"""Agno asks for a confirmation by leaving a call without a result, and takes the answer as a tool message."""

from __future__ import annotations

from typing import Any

from gentui_core.approvals import standard
from gentui_core.approvals.answer import Answer
from gentui_core.approvals.convention import Convention, Pause, Reply
from gentui_core.approvals.options import yes_and_no
from gentui_core.contract import as_text
from gentui_core.conversation.items import Question, ToolCall


class Agno(Convention):
    name = "agno"
    words = ("note",)

    def ask_call(self, call: ToolCall, pause: Pause) -> Question | None:
        if call not in pause.awaited:
            return None
        question = Question(id=call.id, message=f"Run {call.name}?", call=call, is_permission=True)
        standard.offer(question, yes_and_no("accepted"))
        return question

    def reply(self, questions: list[Question], into: Reply) -> None:
        for question in questions:
            assert question.call is not None and question.answer is not None
            into.add_result(question.call, as_text(_content(question.answer)))


def _content(answer: Answer) -> Any:
    """Return the tool message's content. Its key is `accepted`: Agno reads `approved` as a rejection."""
    if answer.decision == "custom":
        return answer.value
    if answer.decision == "approve":
        return {"accepted": True}
    return {"accepted": False, "note": answer.value or "The user rejected it."}
