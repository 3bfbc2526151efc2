"""CopilotKit's interrupt tools have no code. The answer is their result, and the runtime does not report it."""

from __future__ import annotations

import ag_ui.core as ag

from gentui_core.approvals import standard
from gentui_core.approvals.convention import Pause
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Message, Question, TextBuffer
from gentui_core.protocol.wire import to_json


class CopilotKit(standard.Standard):
    name = "copilotkit"

    def ask_interrupt(self, interrupt: ag.Interrupt, pause: Pause) -> list[Question]:
        if interrupt.id != interrupt.tool_call_id or interrupt.response_schema:
            return []
        return super().ask_interrupt(interrupt, pause)

    def conclude(self, question: Question, conversation: Conversation) -> None:
        """Keep the answer as the call's result. The runtime has no history but the one that we send."""
        call = question.call
        assert call is not None
        content = standard.resume_entry(question).get("payload", {"status": "cancelled"})
        result = Message(
            id=f"{call.id}-answer-{len(conversation.items)}",
            role="tool",
            body=TextBuffer(to_json(content)),
            fields={"toolCallId": call.id},
            local=True,
        )
        conversation.add(result, after=call.parent)
        conversation.set_result(call, result)
