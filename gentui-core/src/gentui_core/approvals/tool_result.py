"""A frontend tool that the server declared, as LlamaIndex's are. We have no code for it, so the user gives its result.

It looks like Agno's request for approval. What tells it apart is that the backend lists the call as pending, or
ends a snapshot of its history with it. Agno does neither.
"""

from __future__ import annotations

import ag_ui.core as ag

from gentui_core.approvals.convention import Convention, Pause, Reply
from gentui_core.contract import as_text
from gentui_core.conversation.items import Question, ToolCall

_RESULT_SCHEMA = {"type": "string", "title": "Result"}


class ToolResult(Convention):
    name = "tool_result"
    words = ("agno",)

    def ask_call(self, call: ToolCall, pause: Pause) -> Question | None:
        signals = pause.signals
        if call not in pause.awaited or "agno" in signals.raw_sources:
            return None
        if call.id not in signals.pending and not _ends_with(signals.snapshot, call):
            return None
        message = f"The agent expects your side to run {call.name}. What is its result?"
        return Question(id=call.id, message=message, call=call, schema=_RESULT_SCHEMA, yes_or_no=False)

    def reply(self, questions: list[Question], into: Reply) -> None:
        for question in questions:
            assert question.call is not None and question.answer is not None
            if question.answer.decision == "custom":
                into.add_result(question.call, as_text(question.answer.value))
            else:
                reason = as_text(question.answer.value) or "The user declined to run this tool."
                into.add_result(question.call, f"Error: {reason}", error=reason)


def _ends_with(snapshot: ag.MessagesSnapshotEvent | None, call: ToolCall) -> bool:
    """Whether the snapshot's last assistant message holds `call`."""
    if snapshot is None:
        return False
    for message in reversed(snapshot.messages):
        if isinstance(message, ag.AssistantMessage):
            holds_it = any(made.id == call.id for made in message.tool_calls or ())
            return holds_it and call.parent is not None and call.parent.id == message.id
    return False
