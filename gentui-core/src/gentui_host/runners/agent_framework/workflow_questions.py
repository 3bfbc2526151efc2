"""Words the questions that a workflow asks with `request_info`."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from pydantic import PydanticUserError, TypeAdapter
from pydantic_core import to_jsonable_python

from gentui_host.events import Event

# Each review's response, with its field for the user's comments. With none in it, the response means yes.
_REVIEW_FIELDS = {
    "agent_framework_orchestrations._magentic.MagenticPlanReviewResponse": "review",
    "agent_framework_orchestrations._orchestration_request_info.AgentRequestInfoResponse": "messages",
}
_REVIEW_SCHEMA = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "reason": {"type": "string"}},
    "required": ["approved"],
}


def review_field(response_type: Any) -> str | None:
    return _REVIEW_FIELDS.get(f"{getattr(response_type, '__module__', '')}.{getattr(response_type, '__name__', '')}")


def input_interrupt(asked: Any, interrupt: Event) -> Event:
    """Return a workflow's question with its own words. The adapter's has no message, and no schema for a class."""
    schema = interrupt.get("responseSchema")
    if review_field(asked.response_type):
        schema = _REVIEW_SCHEMA
    else:
        with suppress(PydanticUserError):
            schema = TypeAdapter(asked.response_type).json_schema()
    question = {"id": interrupt["id"], "reason": "input_required", "responseSchema": schema}
    details = _as_data(asked.data)
    if isinstance(details, str):
        return {**question, "message": details}
    if not isinstance(details, dict):
        details = {"request": details}
    prompts = [key for key in ("prompt", "question", "message") if isinstance(details.get(key), str)]
    message = details.pop(prompts[0]) if prompts else f"The workflow needs your answer to {type(asked.data).__name__}."
    return {**question, "message": message, "metadata": details}


def _as_data(value: Any) -> Any:
    """Return a value as JSON data, with each message as its text."""

    def as_text(item: Any) -> str:
        return getattr(item, "text", None) or str(item)

    return to_jsonable_python(value, fallback=as_text, bytes_mode="base64", inf_nan_mode="strings")
