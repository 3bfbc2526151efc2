"""Turns the calls with which ADK asks into questions, and answers into their results."""

from __future__ import annotations

from typing import Any

from ag_ui_adk.event_translator import confirmation_interrupt

from gentui_host import events
from gentui_host.events import Event

ASK_CONFIRMATION = "adk_request_confirmation"
ASK_INPUT = "adk_request_input"
ASK_CREDENTIAL = "adk_request_credential"


def response_to(call: Any, answer: Any) -> Any:
    """Return the answer to a waiting call. Only a plain yes confirms, and it sends the payload that was shown."""
    if call.name != ASK_CONFIRMATION:
        return answer
    if not isinstance(answer, dict) or answer.get("confirmed") is not True:
        return {"confirmed": False}
    return {"confirmed": True, "payload": answer.get("payload", call.args["toolConfirmation"].get("payload"))}


def interrupt_for(call: Any) -> Event:
    """Return the question that a waiting call stands for. The adapter has one only for a confirmation."""
    if call.name == ASK_CONFIRMATION:
        return events.to_wire(confirmation_interrupt(call))
    args = call.args or {}
    interrupt = {"id": call.id, "reason": "input_required"}
    if call.name == ASK_INPUT:
        schema = args.get("response_schema") or {"type": "string"}
        interrupt.update(message=args.get("message") or "The agent needs your input.", responseSchema=schema)
        if args.get("payload") is not None:
            interrupt["metadata"] = {"payload": args["payload"]}
        return interrupt
    schema = {"type": "string", "title": "Result"}
    if call.name == "get_user_choice" and args.get("options"):
        schema["enum"] = args["options"]
    message = f"{call.name} waits for its result. What is it?"
    return {**interrupt, "toolCallId": call.id, "message": message, "responseSchema": schema}
