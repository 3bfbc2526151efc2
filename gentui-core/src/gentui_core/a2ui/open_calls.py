"""Answers the calls of `render_a2ui` that a run leaves open, as AG-UI's middleware would."""

from __future__ import annotations

from collections.abc import Collection

from gentui_core.a2ui.sources import RENDER_TOOL, RENDERED
from gentui_core.approvals.convention import Pause
from gentui_core.approvals.conventions import ask_awaited
from gentui_core.conversation.items import Question, ToolCall
from gentui_core.conversation.snapshot import merge_message


class OpenCalls:
    """Those of one finished run. Each gets a result, so that it stays in the history, and no run starts for that."""

    def __init__(self, pause: Pause, questions: list[Question]) -> None:
        self._pause = pause
        self._calls: list[ToolCall] = []
        # After an interrupt the backend goes on, and may yet give the result itself.
        is_interrupted = any(question.interrupt or question.helper for question in questions)
        if not is_interrupted and RENDER_TOOL not in pause.declared:
            self._calls = [call for call in pause.calls if call.name == RENDER_TOOL and call.args is not None]

    def acknowledge(self) -> None:
        for call in self._calls:
            result = {"id": f"{call.id}-rendered", "role": "tool", "toolCallId": call.id, "content": RENDERED}
            merge_message(self._pause.conversation, result, local=True)

    def questions_behind(self, answered: Collection[str]) -> list[Question]:
        """Return a question for each call that a stored request answers. Release 1.0 asked the user about them."""
        questions = []
        for call in self._calls:
            if call.id in answered and call.result is not None:
                self._pause.conversation.remove(call.result, "replaced")
                call.result = None
                questions += ask_awaited(call, self._pause)
        return questions
