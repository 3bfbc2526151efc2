"""Reads ADK's own attributes, which hold the content in its older schema. Its newer one follows the conventions."""

from __future__ import annotations

from typing import Any

from gentui_core.contract import as_text
from gentui_core.otlp.decode import OtlpSpan
from gentui_core.otlp.dialects import genai, values
from gentui_core.otlp.dialects.values import Fields, Message, data, first_text, mapping, sequence
from gentui_host import parts

_SCOPE = "gcp.vertex.agent"
_UNKNOWN_CALL_ID = "<not specified>"
_NOT_SETTINGS = ("system_instruction", "tools", "labels", "http_options")


def made(span: OtlpSpan) -> bool:
    return span.scope == _SCOPE


def is_plumbing(span: OtlpSpan) -> bool:
    # This one only joins the results of parallel calls, each of which has its own span.
    is_merge = span.attributes.get("gen_ai.tool.name") == "(merged tools)"
    return is_merge or span.name in ("invocation", "call_llm")


def read(span: OtlpSpan) -> Fields:
    fields = genai.read(span)
    if fields.get("kind") == "tool":
        return {} if is_plumbing(span) else _tool(span, fields)
    request = _own(span, "llm_request")
    if fields.get("kind") == "model" and request is not None:
        fields |= _request(mapping(request))
    content = mapping(_own(span, "llm_response")).get("content")
    if fields.get("kind") == "model" and content is not None:
        fields["output"] = [_message(content)]
    return fields


def _own(span: OtlpSpan, name: str) -> Any:
    """Return one of ADK's attributes, or None if it is `{}`, which stands for content that was not captured."""
    return data(span.attributes.get(f"{_SCOPE}.{name}")) or None


def _tool(span: OtlpSpan, fields: Fields) -> Fields:
    if fields["call_id"] == _UNKNOWN_CALL_ID:
        fields["call_id"] = None
    if fields["arguments"] is None:
        fields["arguments"] = _own(span, "tool_call_args")
    if fields["result"] is None and fields["call_id"] is not None:
        fields["result"] = _own(span, "tool_response")
    return fields


def _request(request: dict[str, Any]) -> Fields:
    config = mapping(request.get("config"))
    instruction = config.get("system_instruction")
    instructions = [_part(part) for part in sequence(mapping(instruction).get("parts", instruction))]
    messages = [_message(content) for content in sequence(request.get("contents"))]
    tools = []
    for tool in sequence(config.get("tools")):
        tools += sequence(mapping(tool).get("function_declarations", tool))
    settings = {key: value for key, value in config.items() if key not in _NOT_SETTINGS}
    return {
        **values.request_fields(messages, instructions),
        "tools": [values.tool_definition(tool) for tool in tools],
        "settings": settings or None,
    }


def _message(value: Any) -> Message:
    content = mapping(value)
    return values.message(content.get("role"), [_part(part) for part in sequence(content.get("parts"))])


def _part(value: Any) -> parts.Part:
    part = mapping(value)
    if "text" in part:
        text = as_text(part["text"])
        return parts.reasoning(text) if part.get("thought") else parts.text(text)
    if call := mapping(part.get("function_call")):
        return parts.tool_call(first_text(call, "id"), as_text(call.get("name")), call.get("args"))
    if result := mapping(part.get("function_response")):
        return parts.tool_result(first_text(result, "id"), result.get("response"))
    if file := mapping(part.get("file_data")):
        return parts.uri(as_text(file.get("file_uri")), first_text(file, "mime_type"))
    if blob := mapping(part.get("inline_data")):
        return parts.blob(first_text(blob, "mime_type"), parts.base64_size(as_text(blob.get("data"))))
    return values.other_part(value)
