"""How the engine's question about a script is put to the user."""

from __future__ import annotations

from typing import Any

from gentui.tui.chat.settings import QuestionDisplay, as_asked
from gentui_core.conversation.items import Question
from gentui_core.protocol.wire import to_json
from uv_agent.tui.language import Say

# A reason can be typed in the composer, so the panel needs no form for one.
_SCHEMA = {"type": "object", "properties": {"approved": {"type": "boolean"}, "editedArgs": {}}}


def facts_of(question: Question | None) -> dict[str, Any] | None:
    """What the engine says will run: the `arguments`, the `dependencies` and the `uvArgs`."""
    if question is None or question.call is None or question.interrupt is None:
        return None
    return question.interrupt.metadata


def display_approval(say: Say, question: Question) -> QuestionDisplay:
    """Ask in the user's language, and show the script itself. The call of a rerun holds only the script's id."""
    facts = facts_of(question)
    if facts is None:
        return as_asked(question)
    dependencies = ", ".join(facts["dependencies"]) or say("none")
    lines = [say("Run this script?"), say("Dependencies: {}", dependencies)]
    if facts["uvArgs"]:
        lines.append(say("Options for uv: {}", " ".join(facts["uvArgs"])))
    return QuestionDisplay("\n".join(lines), to_json(facts["arguments"]), facts["arguments"], _SCHEMA)
