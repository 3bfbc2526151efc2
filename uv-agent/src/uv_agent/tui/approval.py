"""How the engine's question about a script is put to the user."""

from __future__ import annotations

from typing import Any

from gentui.tui.chat.settings import QuestionDisplay, WiderApproval, as_asked
from gentui_core.conversation.items import Question
from gentui_core.protocol.wire import to_json
from gentui_core.text import visible_name
from uv_agent.tui.language import Say

# Every field of the engine's schema has a button, so the panel needs no form.
_SCHEMA = {"type": "object", "properties": {"approved": {"type": "boolean"}, "editedArgs": {}}}


def facts_of(question: Question | None) -> dict[str, Any] | None:
    """What the engine says will run: the `arguments`, the `dependencies`, the `uvArgs`, and how it is confined."""
    if question is None or question.call is None or question.interrupt is None:
        return None
    return question.interrupt.metadata


def display_approval(say: Say, question: Question) -> QuestionDisplay:
    """Ask in the user's language, and show the script itself. The call of a rerun holds only the script's id."""
    facts = facts_of(question)
    if facts is None:
        return as_asked(question)
    arguments = dict(facts["arguments"])
    title = say("Run this script?")
    warning = ""
    remarks = []
    if facts.get("leavesSandbox"):
        title = say("Run this script outside the sandbox?")
        warning = say("! It will run outside the sandbox, with all your rights.")
        remarks.append((say("The model's reason:"), arguments.pop("unsandboxed", "")))
    elif facts.get("noSandbox"):
        title = say("Run this script with no sandbox?")
        warning = say("! No sandbox can be started here, so it will run with all your rights.")
    fields = (question.schema or {}).get("properties", {})
    return QuestionDisplay(
        "\n".join([title, *_install_lines(say, facts)]),
        to_json(arguments),
        facts["arguments"],
        _SCHEMA,
        warning=warning,
        remarks=remarks,
        wider_approval=_rest_of_turn(say) if "restOfTurn" in fields else None,
        takes_reason="reason" in fields,
        offers_json=False,
    )


def _install_lines(say: Say, facts: dict[str, Any]) -> list[str]:
    dependencies = visible_name(", ".join(facts["dependencies"])) or say("none")
    lines = [say("Dependencies: {}", dependencies)]
    if facts["uvArgs"]:
        lines.append(say("Options for uv: {}", visible_name(" ".join(facts["uvArgs"]))))
    return lines


def _rest_of_turn(say: Say) -> WiderApproval:
    payload = {"approved": True, "restOfTurn": True}
    return WiderApproval(say("Approve rest of turn"), say("Approved, with the rest of this turn"), payload)
