"""Reads the attributes of OpenTelemetry's GenAI conventions, as Pydantic AI and most others send them."""

from __future__ import annotations

from typing import Any

from gentui_core.contract import as_text
from gentui_core.otlp.decode import OtlpSpan
from gentui_core.otlp.dialects import values
from gentui_core.otlp.dialects.prompts import PromptReader
from gentui_core.otlp.dialects.values import Fields, Message, data, first, first_text, mapping, sequence
from gentui_host import parts

OPERATION = "gen_ai.operation.name"

_KINDS = {
    "chat": "model",
    "generate_content": "model",
    "text_completion": "model",
    "execute_tool": "tool",
    "invoke_agent": "agent",
}
_DETAILS_EVENT = "gen_ai.client.inference.operation.details"
_REQUEST = "gen_ai.request."
_USAGE = "gen_ai.usage."


def read(span: OtlpSpan) -> Fields:
    attributes = dict(span.attributes)
    for event in span.events:
        if event.name == _DETAILS_EVENT:
            attributes |= event.attributes
    kind = _kind(attributes)
    if kind == "model":
        return _model_call(attributes, span.start)
    if kind == "tool":
        return _tool(attributes)
    if kind == "agent":
        return {"kind": "agent", "name": first_text(attributes, "gen_ai.agent.name")}
    return {}


def tool_definitions(attributes: dict[str, Any]) -> list[dict[str, Any]] | None:
    definitions = attributes.get("gen_ai.tool.definitions")
    if definitions is None:
        return None
    return [values.tool_definition(tool) for tool in sequence(data(definitions))]


def _kind(attributes: dict[str, Any]) -> str | None:
    if OPERATION in attributes:
        return _KINDS.get(as_text(attributes[OPERATION]))
    # Older instrumentation names no operation.
    return "model" if "gen_ai.request.model" in attributes else None


def _tool(attributes: dict[str, Any]) -> Fields:
    return {
        "kind": "tool",
        "name": first_text(attributes, "gen_ai.tool.name"),
        "call_id": first_text(attributes, "gen_ai.tool.call.id"),
        "arguments": data(first(attributes, "gen_ai.tool.call.arguments", "tool_arguments")),
        "result": data(first(attributes, "gen_ai.tool.call.result", "tool_response")),
    }


def _model_call(attributes: dict[str, Any], start: float) -> Fields:
    model = first_text(attributes, "gen_ai.response.model", "gen_ai.request.model")
    instructions = [_part(part) for part in sequence(data(attributes.get("gen_ai.system_instructions")))]
    finish_reasons = sequence(data(attributes.get("gen_ai.response.finish_reasons")))
    wait = attributes.get("gen_ai.response.time_to_first_chunk")
    return {
        "kind": "model",
        "name": model,
        "model": model,
        "provider": values.provider(first(attributes, "gen_ai.provider.name", "gen_ai.system")),
        "settings": _settings(attributes),
        **values.request_fields(_PROMPTS.read(attributes.get("gen_ai.input.messages")), instructions),
        "tools": tool_definitions(attributes),
        "output": _REPLIES.read(attributes.get("gen_ai.output.messages")),
        "finish_reason": ", ".join(map(as_text, finish_reasons)) or None,
        "first_token": start + wait if isinstance(wait, float) else None,
        "usage": _usage(attributes),
    }


def _settings(attributes: dict[str, Any]) -> dict[str, Any] | None:
    settings = _under(_REQUEST, attributes)
    settings.pop("model", None)
    return settings or None


def _usage(attributes: dict[str, Any]) -> dict[str, int] | None:
    counts = _under(_USAGE, attributes)
    cached = ("cache_read.input_tokens", "cache_read_input_tokens", "details.cache_read_tokens")
    written = ("cache_creation.input_tokens", "cache_write.input_tokens", "cache_creation_input_tokens")
    return values.usage(
        input_tokens=first(counts, "input_tokens", "prompt_tokens"),
        output_tokens=first(counts, "output_tokens", "completion_tokens"),
        cached_tokens=first(counts, *cached),
        cache_write_tokens=first(counts, *written, "cache_write_input_tokens", "details.cache_write_tokens"),
        reasoning_tokens=first(counts, "reasoning.output_tokens", "details.reasoning_tokens"),
    )


def _under(prefix: str, attributes: dict[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(prefix): value for key, value in attributes.items() if key.startswith(prefix)}


def _message(value: Any) -> Message:
    fields = mapping(value)
    if "parts" not in fields:
        return values.message(fields.get("role"), [values.other_part(value)])
    return values.message(fields.get("role"), [_part(part) for part in sequence(fields["parts"])])


def _part(value: Any) -> parts.Part:
    part = mapping(value)
    kind = part.get("type")
    if kind == "text":
        return parts.text(as_text(first(part, "content", "text")))
    if kind in ("reasoning", "thinking"):
        return parts.reasoning(as_text(first(part, "content", "text")))
    if kind == "tool_call":
        return parts.tool_call(first_text(part, "id"), as_text(part.get("name")), part.get("arguments"))
    if kind == "tool_call_response":
        return parts.tool_result(first_text(part, "id"), first(part, "response", "result"))
    if kind in ("blob", "binary"):
        content = first_text(part, "content", "data")
        size = None if content is None else parts.base64_size(content)
        return parts.blob(first_text(part, "mime_type", "media_type"), size)
    if kind == "uri":
        return parts.uri(as_text(part.get("uri")), first_text(part, "mime_type"))
    return values.other_part(value)


_PROMPTS = PromptReader(_message)
_REPLIES = PromptReader(_message)
