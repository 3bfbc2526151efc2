"""Questions that are a tool call without a result, and are answered by a tool message.

That is how Agno asks for a confirmation, and how the frontend tools `ask_approval` and `show_form` work.
"""

from __future__ import annotations

from typing import Any

from gentui_core.approvals.question import Question, Reply
from gentui_core.contract import as_text, unwrap
from gentui_core.conversation.items import ToolCall
from gentui_core.protocol.wire import new_id

# Backends send these only to have them drawn.
_DISPLAY_TOOLS = ("show_table", "show_chart", "todo_write")


def ask_frontend(call: ToolCall) -> Question | None:
    """For a call to a tool that we declared."""
    args = call.args or {}
    if call.name == "ask_approval":
        message = as_text(args.get("message")) or "Go on?"
        return Question(id=call.id, message=message, call=call, convention="frontend")
    schema = unwrap(args.get("schema"))
    if call.name == "show_form" and isinstance(schema, dict) and isinstance(schema.get("properties"), dict):
        message = as_text(args.get("title")) or "Fill in the form."
        return Question(id=call.id, message=message, call=call, schema=schema, yes_or_no=False, convention="frontend")
    return None


def ask_unknown(call: ToolCall) -> Question | None:
    """For a call to a tool that we did not declare."""
    if call.name in _DISPLAY_TOOLS:
        return None
    return Question(id=call.id, message=f"Run {call.name}?", call=call, convention="agno")


def reply(questions: list[Question], into: Reply) -> None:
    for question in questions:
        assert question.call is not None
        content = as_text(_content(question))
        into.messages.append({"id": new_id(), "role": "tool", "toolCallId": question.call.id, "content": content})


def _content(question: Question) -> Any:
    answer = question.answer
    assert answer is not None
    if answer.decision == "custom":
        return answer.value
    yes = answer.decision == "approve"
    if question.convention == "agno":
        # Agno reads `approved` as a rejection.
        return {"accepted": True} if yes else {"accepted": False, "note": answer.value or "The user rejected it."}
    return {"approved": yes} if question.yes_or_no else {"cancelled": True}
