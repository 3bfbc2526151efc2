"""AG-UI's own interrupts. Only keys that the interrupt's schema lists are sent: some backends fail on any other."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from gentui_core.approvals.question import YES_KEYS, Answer, Question, Reply
from gentui_core.conversation.items import ToolCall
from gentui_core.errors import UsageError

if TYPE_CHECKING:
    from ag_ui.core import Interrupt


def ask(interrupt: Interrupt, calls: Mapping[str, ToolCall]) -> Question:
    schema, call = interrupt.response_schema or None, calls.get(interrupt.tool_call_id or "")
    call = None if call is None or call.hidden else call
    question = Question(id=interrupt.id, message=interrupt.message or "", call=call, schema=schema, interrupt=interrupt)
    if call is None:
        question.message = question.message or interrupt.reason
        question.details = interrupt.metadata or None
    if schema is not None and schema.get("type") != "boolean":
        question.yes_or_no = _yes_key(schema) is not None and not _needs_more(schema)
    args = call.args if call else None
    if args is None or not question.yes_or_no:
        return question
    assert call is not None
    if "editedArgs" in _properties(schema):
        question.editable = args
    elif isinstance(args.get("command"), str) and (
        "command" in _properties(schema) or (schema is None and call.name == "propose_command")
    ):
        question.editable, question.check = {"command": args["command"]}, _check_command
    return question


def reply(questions: list[Question], into: Reply) -> None:
    for question in questions:
        assert question.answer is not None and question.interrupt is not None
        entry: dict[str, Any] = {"interruptId": question.interrupt.id, "status": "cancelled"}
        decision = question.answer.decision
        if decision != "cancel" and (decision != "reject" or question.yes_or_no):
            entry |= {"status": "resolved", "payload": payload(question.schema, question.answer)}
        into.resume.append(entry)


def payload(schema: dict[str, Any] | None, answer: Answer) -> Any:
    if answer.decision == "custom":
        return answer.value
    yes = answer.decision in ("approve", "edit")
    if schema is not None and schema.get("type") == "boolean":
        return yes
    fields: dict[str, Any] = {_yes_key(schema) or "approved": yes}
    if answer.decision == "edit" and "editedArgs" in _properties(schema):
        fields["editedArgs"] = answer.value
    elif answer.decision == "edit":
        fields["command"] = answer.value["command"]
    elif not yes and answer.value and "reason" in _properties(schema):
        fields["reason"] = answer.value
    return fields


def _properties(schema: dict[str, Any] | None) -> dict[str, Any]:
    properties = (schema or {}).get("properties")
    return properties if isinstance(properties, dict) else {}


def _yes_key(schema: dict[str, Any] | None) -> str | None:
    properties = _properties(schema)
    if not properties and (schema or {}).get("type", "object") == "object" and not (schema or {}).get("enum"):
        return "approved"
    for key in YES_KEYS:
        if isinstance(properties.get(key), dict) and "boolean" in str(properties[key].get("type", "boolean")):
            return key
    return None


def _needs_more(schema: dict[str, Any]) -> bool:
    required = schema.get("required")
    return isinstance(required, list) and any(key != _yes_key(schema) for key in required)


def _check_command(answer: Answer) -> None:
    if answer.decision != "edit":
        return
    command = answer.value.get("command")
    if not isinstance(command, str) or not command.strip():
        # A backend may read an empty edit as none, and run the original.
        raise UsageError("The command is empty", fix="Type a command, or reject it.")
