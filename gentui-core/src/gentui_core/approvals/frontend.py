"""Our own frontend tools `ask_approval` and `show_form`, whose result is the user's answer."""

from __future__ import annotations

from typing import Any

from gentui_core.approvals.convention import Convention, Pause, Reply
from gentui_core.contract import as_text, unwrap
from gentui_core.conversation.items import Question, ToolCall


class Frontend(Convention):
    name = "frontend"
    words = ("ask_approval", "show_form", "schema")

    def ask_call(self, call: ToolCall, pause: Pause) -> Question | None:
        if call.name not in pause.declared:
            return None
        args = call.args or {}
        if call.name == "ask_approval":
            return Question(id=call.id, message=as_text(args.get("message")) or "Go on?", call=call)
        schema = unwrap(args.get("schema"))
        if call.name == "show_form" and isinstance(schema, dict) and isinstance(schema.get("properties"), dict):
            message = as_text(args.get("title")) or "Fill in the form."
            return Question(id=call.id, message=message, call=call, schema=schema, yes_or_no=False)
        return None

    def reply(self, questions: list[Question], into: Reply) -> None:
        for question in questions:
            assert question.call is not None
            into.add_result(question.call, as_text(_content(question)))


def _content(question: Question) -> Any:
    """Return the tool's result for the user's answer."""
    answer = question.answer
    assert answer is not None
    if answer.decision == "custom":
        return answer.value
    if question.yes_or_no:
        return {"approved": answer.decision == "approve"}
    return {"cancelled": True}
