"""Puts what a Strands model is passed into the form that a span holds."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from gentui_host import parts
from gentui_strands.files import mime_type_of

_MEDIA_KINDS = ("image", "document", "video", "audio")


def describe_request(
    messages: list[Any], tool_specs: list[Any] | None = None, system_prompt: str | None = None, *_: Any, **options: Any
) -> dict[str, Any]:
    """Describe the arguments of `Model.stream`."""
    settings = {}
    if options.get("tool_choice"):
        settings["tool_choice"] = options["tool_choice"]
    if options.get("structured_output_model"):
        settings["output_schema"] = _schema_of(options["structured_output_model"])
    if system_prompt is None:
        blocks = options.get("system_prompt_content") or ()
        system_prompt = "\n".join(block["text"] for block in blocks if "text" in block)
    return {
        "settings": settings,
        "system": system_prompt,
        "messages": [to_message(message) for message in messages],
        "tools": [_tool_definition(spec) for spec in tool_specs or ()],
    }


def describe_structured_request(
    output_model: type, prompt: list[Any], system_prompt: str | None = None, *_: Any, **options: Any
) -> dict[str, Any]:
    """Describe the arguments of `Model.structured_output`."""
    return describe_request(prompt, None, system_prompt, structured_output_model=output_model)


def to_message(message: Any) -> dict[str, Any]:
    return parts.message(message["role"], [_part(block) for block in message["content"]])


def tool_response(content: Any) -> Any:
    """Return a result's content: its text or its data if it has only that, and otherwise its parts."""
    if not isinstance(content, list):
        return content
    if len(content) == 1 and "text" in content[0]:
        return content[0]["text"]
    if len(content) == 1 and "json" in content[0]:
        return content[0]["json"]
    return [_part(block) for block in content]


def _part(block: dict[str, Any]) -> parts.Part:
    if "text" in block:
        return parts.text(block["text"])
    if "toolUse" in block:
        use = block["toolUse"]
        return parts.tool_call(use.get("toolUseId"), use.get("name"), use.get("input"))
    if "toolResult" in block:
        return _result_part(block["toolResult"])
    if "reasoningContent" in block:
        return parts.reasoning(block["reasoningContent"].get("reasoningText", {}).get("text", ""))
    for kind in _MEDIA_KINDS:
        if kind in block:
            return _media_part(kind, block[kind])
    return {"type": next(iter(block), "empty"), **block}


def _result_part(result: dict[str, Any]) -> parts.Part:
    part = parts.tool_result(result.get("toolUseId"), tool_response(result.get("content")))
    if result.get("status") == "error":
        part["is_error"] = True
    return part


def _media_part(kind: str, media: dict[str, Any]) -> parts.Part:
    mime_type = mime_type_of(kind, media.get("format"))
    source = media.get("source") or {}
    address = (source.get("location") or {}).get("uri")
    if address:
        return parts.uri(address, mime_type)
    data = source.get("bytes")
    return parts.blob(mime_type, None if data is None else len(data))


def _tool_definition(spec: dict[str, Any]) -> dict[str, Any]:
    schema = spec.get("inputSchema") or {}
    return parts.tool_definition(spec["name"], spec.get("description"), schema.get("json", schema))


@lru_cache(maxsize=32)
def _schema_of(output_model: Any) -> Any:
    return output_model.model_json_schema()
