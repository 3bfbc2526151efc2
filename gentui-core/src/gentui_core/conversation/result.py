"""Shows what a run returned in RUN_FINISHED."""

from __future__ import annotations

import json
from typing import Any

from gentui_core.contract import as_text
from gentui_core.conversation.conversation import Conversation
from gentui_core.conversation.items import Message, TextBuffer, ToolCall
from gentui_core.protocol.wire import parse_json


def show_result(conversation: Conversation, result: Any, *, is_final: bool) -> None:
    """Show a run's result as the answer, unless the agent has ended with words of its own.

    Beside words it is often bookkeeping, such as Mastra's trace id, so it becomes a notice.
    """
    words = _closing_words(conversation)
    text = result if isinstance(result, str) else json.dumps(result, indent=2, ensure_ascii=False)
    already_said = text.strip() == words or parse_json(words) == result
    if already_said or not text.strip():
        return
    if words or not is_final:
        conversation.notice(f"Result: {as_text(result)}")
        return
    answer = Message(
        id=f"result-{len(conversation.items)}",
        role="assistant",
        body=TextBuffer(text),
        structured=not isinstance(result, str),
    )
    conversation.changed(answer)


def _closing_words(conversation: Conversation) -> str:
    """Return what the main agent has said since its last tool call of this turn."""
    for item in reversed(conversation.items):
        if item.turn != conversation.turn:
            break
        if item.owner is not None:
            continue
        if isinstance(item, ToolCall):
            break
        if isinstance(item, Message) and item.role == "assistant":
            return item.text.strip()
    return ""
