"""Turns Gemini's contents, which ADK uses for every model, into a span's messages."""

from __future__ import annotations

from typing import Any

from gentui_host import parts
from gentui_host.parts import Part

_ADK_CALL_ID_PREFIX = "adk-"


def span_message(content: Any) -> dict[str, Any]:
    converted = span_parts(content)
    if content.role == "model":
        return parts.message("assistant", converted)
    if content.parts and all(part.function_response for part in content.parts):
        return parts.message("tool", converted)
    return parts.message(content.role or "user", converted)


def span_parts(content: Any) -> list[Part]:
    converted: list[Part] = []
    for part in (content and content.parts) or ():
        if part.text:
            converted.append(parts.reasoning(part.text) if part.thought else parts.text(part.text))
        elif call := part.function_call:
            converted.append(parts.tool_call(call.id, call.name, call.args or {}))
        elif result := part.function_response:
            # Gemini matches a result to its call by name, and may have no ids.
            converted.append({**parts.tool_result(result.id, result.response), "name": result.name})
            converted.extend(_file_part(file) for file in result.parts or ())
        elif part.inline_data or part.file_data:
            converted.append(_file_part(part))
        else:
            converted.extend(_other_parts(part))
    return converted


def reply_parts(content: Any) -> list[Part]:
    """Convert a model's reply. An id that ADK has made up for a call is left out, as it is from later requests."""
    converted = span_parts(content)
    for part in converted:
        if (part.get("id") or "").startswith(_ADK_CALL_ID_PREFIX):
            part["id"] = None
    return converted


def system_text(instruction: Any) -> str:
    """Return the text of a system instruction, which is text, a Part, a Content or a list of them."""
    if instruction is None or isinstance(instruction, str):
        return instruction or ""
    if isinstance(instruction, list):
        return "\n\n".join(system_text(each) for each in instruction)
    if hasattr(instruction, "parts"):
        return system_text(instruction.parts)
    return str(getattr(instruction, "text", None) or "")


def _file_part(part: Any) -> Part:
    if blob := part.inline_data:
        return parts.blob(blob.mime_type, len(blob.data or b""))
    return parts.uri(part.file_data.file_uri or "", part.file_data.mime_type)


def _other_parts(part: Any) -> list[Part]:
    """Return what else a part holds, such as code and its result, each under ADK's name for it."""
    fields = part.model_dump(exclude_none=True, exclude={"text", "thought", "thought_signature"})
    return [{"type": name, "content": value} for name, value in fields.items()]
