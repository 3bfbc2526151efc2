"""Reads OpenInference's attributes, in which a list is spread over names such as `llm.tools.0.tool.json_schema`."""

from __future__ import annotations

import re
from typing import Any

from gentui_core.contract import as_text
from gentui_core.otlp.decode import OtlpSpan
from gentui_core.otlp.dialects import values
from gentui_core.otlp.dialects.values import Fields, Message, data, first, first_text, mapping
from gentui_host import parts

_KIND = "openinference.span.kind"
_INDEX_AND_NAME = re.compile(r"(\d{1,9})\.(.+)", re.ASCII)
_NOT_SETTINGS = ("model", "model_name", "messages", "tools", "_type")


def made(span: OtlpSpan) -> bool:
    return _KIND in span.attributes


def read(span: OtlpSpan) -> Fields:
    kind = as_text(span.attributes[_KIND]).upper()
    if kind == "LLM":
        return _model_call(span.attributes)
    if kind == "TOOL":
        return _tool(span.attributes)
    if kind == "AGENT":
        return {"kind": "agent", "name": first_text(span.attributes, "agent.name")}
    return {}


def _tool(attributes: dict[str, Any]) -> Fields:
    call_id = first_text(attributes, "tool.id", "tool_call.id", "gen_ai.tool.call.id")
    result = data(attributes.get("output.value"))
    # LangChain's result is a whole message.
    message = mapping(mapping(result).get("data")) or mapping(result)
    if message.get("type") == "tool" and "tool_call_id" in message:
        call_id = first_text(message, "tool_call_id")
        result = message.get("content")
    return {
        "kind": "tool",
        "name": first_text(attributes, "tool.name"),
        "call_id": call_id or first_text(mapping(data(attributes.get("metadata"))), "lc_tool_call_id"),
        "arguments": data(attributes.get("input.value")),
        "result": result,
    }


def _model_call(attributes: dict[str, Any]) -> Fields:
    parameters = mapping(data(attributes.get("llm.invocation_parameters")))
    model = first_text(attributes, "llm.model_name") or first_text(parameters, "model", "model_name")
    settings = {key: value for key, value in parameters.items() if key not in _NOT_SETTINGS and value is not None}
    messages = [_message(item) for item in _items(attributes, "llm.input_messages.")]
    output = [_message(item) for item in _items(attributes, "llm.output_messages.")]
    tools = [values.tool_definition(item.get("tool.json_schema")) for item in _items(attributes, "llm.tools.")]
    return {
        "kind": "model",
        "name": model,
        "model": model,
        "provider": values.provider(first(attributes, "llm.provider", "llm.system")),
        "settings": settings or None,
        **values.request_fields(messages or None, None),
        "tools": tools or None,
        "output": output or None,
        "finish_reason": first_text(attributes, "llm.finish_reason"),
        "usage": values.usage(
            input_tokens=attributes.get("llm.token_count.prompt"),
            output_tokens=attributes.get("llm.token_count.completion"),
            cached_tokens=attributes.get("llm.token_count.prompt_details.cache_read"),
            cache_write_tokens=attributes.get("llm.token_count.prompt_details.cache_write"),
            reasoning_tokens=attributes.get("llm.token_count.completion_details.reasoning"),
        ),
    }


def _items(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """Return the items of the list under `prefix`, each with its attributes by the rest of their names."""
    by_index: dict[int, dict[str, Any]] = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and (match := _INDEX_AND_NAME.fullmatch(key, len(prefix))):
            by_index.setdefault(int(match[1]), {})[match[2]] = value
    return [by_index[index] for index in sorted(by_index)]


def _message(item: dict[str, Any]) -> Message:
    role = item.get("message.role")
    text = item.get("message.content")
    content = [_part(each) for each in _items(item, "message.contents.")]
    if role == "tool":
        response = values.prompt_text(content) if text is None else text
        return values.message(role, [parts.tool_result(first_text(item, "message.tool_call_id"), response)])
    if text:
        content.insert(0, parts.text(as_text(text)))
    for call in _items(item, "message.tool_calls."):
        name = as_text(call.get("tool_call.function.name"))
        content.append(
            parts.tool_call(first_text(call, "tool_call.id"), name, call.get("tool_call.function.arguments"))
        )
    return values.message(role, content)


def _part(item: dict[str, Any]) -> parts.Part:
    text = first_text(item, "message_content.text")
    if text is not None:
        return parts.reasoning(text) if item.get("message_content.type") == "reasoning" else parts.text(text)
    if address := first_text(item, "message_content.image.image.url"):
        return parts.uri(address)
    return values.other_part(item)
