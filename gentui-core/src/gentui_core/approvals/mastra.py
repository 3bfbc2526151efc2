"""Mastra describes the waiting call in its interrupt's metadata, and may not announce it until it has run."""

from __future__ import annotations

import ag_ui.core as ag

from gentui_core.approvals import standard
from gentui_core.approvals.convention import Pause
from gentui_core.conversation.items import Question

_APPROVAL = "mastra:tool_approval"
_SUSPENSION = "mastra:tool_suspend"


class Mastra(standard.Standard):
    name = "mastra"
    words = (_APPROVAL, _SUSPENSION, "mastra", "toolName", "args", "suspendPayload")

    def ask_interrupt(self, interrupt: ag.Interrupt, pause: Pause) -> list[Question]:
        data = (interrupt.metadata or {}).get("mastra")
        if interrupt.reason not in (_APPROVAL, _SUSPENSION) or not interrupt.tool_call_id:
            return []
        if not isinstance(data, dict) or not isinstance(data.get("toolName"), str):
            return []
        name = data["toolName"]
        call = pause.described_call(interrupt.tool_call_id, name, data.get("args"), interrupt.subagent_run_id)
        question = standard.question_for(interrupt, call)
        question.message = interrupt.message or f"Run {name}?"
        details = {} if call else {"name": name, "args": data.get("args")}
        payload = data.get("suspendPayload")
        says_nothing_new = payload in (None, {}, {"message": interrupt.message})
        if not says_nothing_new:
            details["suspendPayload"] = payload
        question.details = details or None
        if interrupt.reason == _SUSPENSION and question.schema is None:
            # Any payload resumes a suspended tool, and only a cancel does not.
            question.no = None
        return [question]
