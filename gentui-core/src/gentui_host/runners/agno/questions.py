"""Asks about the calls at which a run has paused, and gives Agno the answers."""

from __future__ import annotations

from typing import Any

from ag_ui.core import ToolMessage
from agno.os.interfaces.agui.resume import ensure_requirements_resolved, resolve_requirements_from_tool_messages

from gentui_host import history
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.json_text import to_json
from gentui_host.runners.agno.turn import Call

_JSON_TYPES = {int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


def interrupt_for(call: Call) -> Event:
    """Ask about a paused call. The adapter only leaves it without a result, which does not say what it waits for."""
    asked = {"id": call.requirement.id, "toolCallId": call.id}
    if form := _form(call.requirement):
        message = f"{call.tool.tool_name} needs your input."
        schema = {"type": "object", "properties": form, "required": list(form)}
        return {**asked, "reason": "input_required", "message": message, "responseSchema": schema}
    fields = {"approved": {"type": "boolean"}, "reason": {"type": "string"}}
    if call.requirement.pause_type == "confirmation":
        fields["editedArgs"] = {"type": "object"}
    schema = {"type": "object", "properties": fields, "required": ["approved"]}
    return {**asked, "reason": "tool_call", "message": f"Run {call.tool.tool_name}?", "responseSchema": schema}


def _form(requirement: Any) -> dict[str, Any]:
    """Return the schema of each value that the user must give. A question of yes or no has none."""
    form: dict[str, Any] = {}
    if requirement.needs_external_execution:
        form["result"] = {"type": "string", "description": "This tool runs outside the agent. Give its result."}
    for question in requirement.user_feedback_schema or ():
        choice: dict[str, Any] = {"type": "string"}
        if question.options:
            choice["enum"] = [option.label for option in question.options]
        form[question.question] = {"type": "array", "items": choice} if question.multi_select else choice
    for entry in requirement.user_input_schema or ():
        if entry.value is None:
            # The client would show `confirm: false` as a rejection, though the tool runs.
            key = f"{entry.name}_value" if entry.field_type is bool else entry.name
            form[key] = {"type": _JSON_TYPES.get(entry.field_type, "string"), "title": entry.name}
            if entry.description:
                form[key]["description"] = entry.description
    return form


def answer_to(call: Call, request: Request) -> dict[str, Any]:
    """Return the tool message of a frontend call, the resume entry of any other, or nothing."""
    if call.is_for_frontend:
        return next((item for item in reversed(request["messages"]) if item.get("toolCallId") == call.id), {})
    return next((item for item in request.get("resume") or () if item["interruptId"] == call.requirement.id), {})


def resolve(call: Call, request: Request) -> None:
    """Give the adapter one call's answer, as a tool message. One that is missing, cancelled or unreadable is a no."""
    answer = answer_to(call, request)
    payload = answer.get("payload")
    if answer.get("status") != "resolved" or not isinstance(payload, dict):
        payload = {}
    if call.is_for_frontend and answer:
        content = history.text_of(answer)
        call.is_open = False
    else:
        reply = _acceptance(call, payload) or _refusal(call, payload.get("reason"))
        content = reply.get("result", reply)
    if not isinstance(content, str):
        content = to_json(content)
    message = ToolMessage(id=call.id, tool_call_id=call.tool.tool_call_id, content=content, error=answer.get("error"))
    resolve_requirements_from_tool_messages([call.requirement], [message])
    ensure_requirements_resolved([call.requirement])


def _acceptance(call: Call, payload: dict[str, Any]) -> dict[str, Any] | None:
    """Return a yes in the adapter's words, or None if `payload` is not one. The adapter would ignore an edit."""
    form = _form(call.requirement)
    if not form:
        if payload.get("approved") is not True or not isinstance(payload.get("editedArgs", {}), dict):
            return None
        call.tool.tool_args = payload.get("editedArgs", call.tool.tool_args)
        call.tool.answered = True
        return {"accepted": True}
    values = {schema.get("title", key): payload.get(key) for key, schema in form.items()}
    if None in values.values():
        return None
    if call.requirement.needs_external_execution:
        return values
    if call.requirement.needs_user_feedback:
        return {"selections": {key: value if isinstance(value, list) else [value] for key, value in values.items()}}
    return {"values": values}


def _refusal(call: Call, reason: Any) -> dict[str, Any]:
    """Return a no in the adapter's words. It can reject only a confirmation, so any other pause is made into one."""
    call.tool.requires_confirmation = True
    call.tool.requires_user_input = False
    call.tool.external_execution_required = False
    call.tool.user_feedback_schema = None
    call.tool.answered = True
    note = "The user rejected this call."
    if reason:
        note += f" Their reason: {reason}"
    return {"accepted": False, "note": note}
