"""Turns a model's request and response into the fields of a span."""

from __future__ import annotations

import dataclasses
import itertools
from typing import Any

from gentui_host import parts
from gentui_host.parts import Part

_PROVIDERS = {
    "bedrock": "aws",
    "google-cloud": "google",
    "google-gla": "google",
    "google-vertex": "google",
    "function": None,
    "test": None,
}
_FILE_ADDRESSES = ("image-url", "audio-url", "video-url", "document-url")


def model_fields(model: Any) -> dict[str, Any]:
    return {"name": model.model_name, "model": model.model_name, "provider": _provider(model.system)}


def message_fields(messages: list[Any]) -> dict[str, Any]:
    """Describe the messages, without the system prompt that they begin with."""
    converted = [each for message in messages for each in _messages_in(message)]
    return {"messages": converted[1:] if _opening_prompts(messages) else converted}


def option_fields(messages: list[Any], settings: Any, parameters: Any) -> dict[str, Any]:
    """Describe the system prompt, the tools and the settings."""
    system = [*_opening_prompts(messages), *_instructions(messages, parameters)]
    # A tool whose loading is deferred is among the function tools, but the model is not told of it.
    function_tools = getattr(parameters, "declared_function_tools", parameters.function_tools)
    tools = [
        parts.tool_definition(tool.name, tool.description, tool.parameters_json_schema)
        for tool in (*function_tools, *parameters.output_tools)
    ]
    return {"system": "\n\n".join(system), "tools": tools, "settings": _settings(settings, parameters)}


def response_fields(response: Any) -> dict[str, Any]:
    details = response.provider_details or {}
    fields = {
        "output": _messages_in(response),
        "finish_reason": details.get("finish_reason") or response.finish_reason,
    }
    if response.model_name:
        fields["model"] = response.model_name
    if getattr(response, "pricing_provider", None):
        fields["provider"] = _provider(response.pricing_provider)
    usage = response.usage
    # A provider that gave no counts leaves zeros.
    if usage.input_tokens or usage.output_tokens:
        fields["usage"] = _usage(usage)
    return fields


def _provider(name: str) -> str | None:
    return _PROVIDERS.get(name, name)


def _usage(usage: Any) -> dict[str, int]:
    counts = {
        "cached_tokens": usage.cache_read_tokens,
        "cache_write_tokens": usage.cache_write_tokens,
        "reasoning_tokens": getattr(usage, "output_reasoning_tokens", 0) or usage.details.get("reasoning_tokens"),
    }
    return parts.usage(usage.input_tokens, usage.output_tokens, counts)


def _settings(given: Any, parameters: Any) -> dict[str, Any]:
    settings = dict(given or {})
    # Any header may hold a credential, whatever its name.
    settings.pop("extra_headers", None)
    for name in ("thinking", "cache"):
        if getattr(parameters, name, None) is not None:
            settings[name] = getattr(parameters, name)
    if parameters.output_mode != "text":
        settings["output_mode"] = parameters.output_mode
    if parameters.output_mode == "tool" and not parameters.allow_text_output:
        settings.setdefault("tool_choice", "required")
    if parameters.output_object is not None:
        settings["output_schema"] = parameters.output_object.json_schema
    native_tools = getattr(parameters, "native_tools", ())
    if native_tools:
        settings["native_tools"] = [tool.kind for tool in native_tools]
    return settings


def _opening_prompts(messages: list[Any]) -> list[str]:
    first_parts = messages[0].parts if messages else ()
    opening = itertools.takewhile(lambda part: part.part_kind == "system-prompt", first_parts)
    return [part.content for part in opening]


def _instructions(messages: list[Any], parameters: Any) -> list[str]:
    """Return the instructions. Without an agent, they are on the newest request that has any."""
    instruction_parts = getattr(parameters, "instruction_parts", None)
    if instruction_parts is not None:
        joined = "\n\n".join(part.content for part in instruction_parts).strip()
        return [joined] if joined else []
    requests = [message for message in messages[-3:] if message.kind == "request"]
    return [request.instructions for request in requests if request.instructions][-1:]


def _messages_in(message: Any) -> list[dict[str, Any]]:
    """Return a message for each role. One request may hold a system prompt, results and the user's text."""
    converted: list[dict[str, Any]] = []
    for part in message.parts:
        role = "assistant" if message.kind == "response" else _role_of(part)
        if converted and converted[-1]["role"] == role:
            converted[-1]["parts"] += _parts_in(part)
        else:
            converted.append(parts.message(role, _parts_in(part)))
    return converted


def _role_of(part: Any) -> str:
    if part.part_kind == "system-prompt":
        return "system"
    return "tool" if getattr(part, "tool_name", None) else "user"


def _parts_in(part: Any) -> list[Part]:
    kind = part.part_kind
    if kind in ("text", "system-prompt"):
        return [parts.text(part.content)]
    if kind == "thinking":
        return [parts.reasoning(part.content)]
    if kind in ("user-prompt", "file"):
        items = part.content if isinstance(part.content, list | tuple) else [part.content]
        return [_content(item) for item in items]
    if kind in ("tool-call", "builtin-tool-call"):
        return [parts.tool_call(part.tool_call_id, part.tool_name, part.args or {})]
    if kind in ("tool-return", "builtin-tool-return"):
        if isinstance(part.content, str) and getattr(part, "outcome", "success") == "success":
            # This is the usual result, and looking for files in it is slow.
            return [parts.tool_result(part.tool_call_id, part.content)]
        files = [_content(file) for file in getattr(part, "files", ())]
        return [parts.tool_result(part.tool_call_id, part.model_response_str()), *files]
    if kind == "retry-prompt" and part.tool_name:
        return [parts.tool_result(part.tool_call_id, part.model_response())]
    if kind == "retry-prompt":
        return [parts.text(part.model_response())]
    return [_other(kind, part)]


def _content(item: Any) -> Part:
    if isinstance(item, str):
        return parts.text(item)
    if item.kind in ("text-content", "structured-content"):
        return parts.text(item.content)
    if item.kind == "binary":
        return parts.blob(item.media_type, len(item.data))
    if item.kind in _FILE_ADDRESSES:
        return parts.uri(item.url)
    if item.kind == "uploaded-file":
        return parts.uri(item.file_id)
    return _other(item.kind, item)


def _other(kind: str, value: Any) -> Part:
    names = [field.name for field in dataclasses.fields(value) if field.name not in ("kind", "part_kind", "timestamp")]
    return {"type": kind, **{name: getattr(value, name) for name in names if getattr(value, name) is not None}}
