"""CrewAI's `@human_feedback`. An empty answer, which is what a cancel becomes, takes the flow's first outcome."""

from __future__ import annotations

from typing import Any

import ag_ui.core as ag
from pydantic import ValidationError

from gentui_core.approvals import standard
from gentui_core.approvals.answer import Answer
from gentui_core.approvals.convention import Pause
from gentui_core.approvals.options import Option
from gentui_core.conversation.items import Question
from gentui_core.errors import UsageError

_REASON = "crewai:human_feedback"
_FREE_TEXT = {"type": "string", "title": "Feedback"}


class CrewAI(standard.Standard):
    name = "crewai"
    words = (_REASON, "crewai", "output", "on_interrupt")

    def read_announcement(self, event: ag.CustomEvent) -> ag.Interrupt | None:
        """Read an `on_interrupt` that holds a whole Interrupt.

        LangGraph's holds the graph's own value instead, beside a raw event.
        """
        value = event.value
        if event.raw_event is not None or not isinstance(value, dict):
            return None
        if not any(key in value for key in ("responseSchema", "toolCallId", "metadata")):
            return None
        try:
            interrupt = ag.Interrupt.model_validate(value, strict=True)
        except ValidationError:
            return None
        if interrupt.model_extra and interrupt.reason != _REASON:
            return None
        return interrupt

    def ask_interrupt(self, interrupt: ag.Interrupt, pause: Pause) -> list[Question]:
        if interrupt.reason != _REASON:
            return []
        # It names no call. A question on the wrong card would be worse than one on none.
        calls = pause.shown_calls
        only_call = calls[0] if len(calls) == 1 else None
        question = standard.question_for(interrupt, only_call)
        question.details = _under_review(interrupt)
        question.can_cancel = False
        question.check = _check_answer
        if question.schema is None:
            # The flow has no outcomes, and goes on whatever the feedback says.
            question.schema = _FREE_TEXT
            standard.offer(question, [])
            question.yes = Option("approved", verdict="yes")
        return [question]


def _under_review(interrupt: ag.Interrupt) -> Any:
    """Return what the user is asked to judge: the flow's output, or else whatever the metadata holds."""
    data = (interrupt.metadata or {}).get("crewai")
    if not isinstance(data, dict):
        return interrupt.metadata or None
    if data.get("output") is None:
        return None
    return {"output": data["output"]}


def _check_answer(answer: Answer) -> None:
    is_blank = answer.value is None or (isinstance(answer.value, str) and not answer.value.strip())
    if answer.decision == "custom" and is_blank:
        raise UsageError("CrewAI would go ahead on an empty answer", fix="Write one, or choose an outcome.")
