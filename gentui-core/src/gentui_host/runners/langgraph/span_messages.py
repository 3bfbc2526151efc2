"""Turns LangChain's messages into a span's, whichever provider's blocks they hold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from gentui_host import parts
from gentui_host.parts import Part

_ROLES = {
    "HumanMessage": "user",
    "AIMessage": "assistant",
    "SystemMessage": "system",
    "ToolMessage": "tool",
    "FunctionMessage": "tool",
    "human": "user",
    "ai": "assistant",
    "function": "tool",
    "developer": "system",
}
_CALL_BLOCKS = ("tool_call", "tool_call_chunk", "invalid_tool_call", "tool_use", "function_call")
_FILE_BLOCKS = (
    *("image", "audio", "video", "file", "document", "media", "text-plain"),
    *("image_url", "input_image", "input_audio", "input_file", "base64"),
)


def convert_message(message: Any) -> dict[str, Any]:
    # Every call converts the whole history, and `getattr` is slow for a field that a message lacks.
    fields = vars(message)
    # A chunk's type is the name of its class.
    kind = (fields.get("role") or fields["type"]).removesuffix("Chunk")
    role = _ROLES.get(kind, kind)
    calls = [*fields.get("tool_calls", ()), *fields.get("invalid_tool_calls", ())]
    content = _content_of(message)
    if calls:
        # Its blocks may repeat the calls.
        content = [part for part in content if part["type"] not in _CALL_BLOCKS]
        content += [parts.tool_call(call["id"], call["name"], call["args"]) for call in calls]
    if role == "tool":
        text = "\n".join(part["content"] for part in content if part["type"] == "text")
        others = [part for part in content if part["type"] != "text"]
        content = [parts.tool_result(fields.get("tool_call_id"), text), *others]
    return parts.message(role, content)


def _content_of(message: Any) -> list[Part]:
    if isinstance(message.content, str) and "reasoning_content" not in message.additional_kwargs:
        # This is the usual message, and `content_blocks` would try each provider's form on it.
        return [parts.text(message.content)] if message.content else []
    return [_part(block) for block in message.content_blocks if block.get("text") != ""]


def _part(block: dict[str, Any]) -> Part:
    """Convert one of LangChain's standard blocks, or a provider's own that it could not translate."""
    if block.get("type") == "non_standard":
        block = block["value"]
    kind = block.get("type") or next(iter(block), "unknown")
    if kind in ("text", "text-plain", "input_text", "output_text") and isinstance(block.get("text"), str):
        return parts.text(block["text"])
    if kind == "reasoning":
        summary = [each.get("text", "") for each in block.get("summary") or ()]
        return parts.reasoning(block.get("reasoning") or "\n\n".join(summary))
    if kind == "thinking":
        return parts.reasoning(block.get("thinking", ""))
    if kind == "tool_call":
        return parts.tool_call(block.get("id"), block["name"], block.get("args"))
    if kind == "tool_result":
        return parts.tool_result(block.get("tool_use_id"), _without_files(block.get("content")))
    return {"type": kind, **_without_files(block)}


def _without_files(value: Any) -> Any:
    """Return a copy of a block, in which a part stands for each file."""
    if isinstance(value, list):
        return [_without_files(item) for item in value]
    if not isinstance(value, dict):
        return value
    kind = value.get("type") or next(iter(value), None)
    file = _file(value) if kind in _FILE_BLOCKS else None
    return file or {key: _without_files(item) for key, item in value.items() if key != "index"}


def _file(block: dict[str, Any]) -> Part | None:
    """Return the part for a file. Each provider has its own keys, at a depth of its own."""
    fields = dict(_leaves(block))
    mime_type = fields.get("mime_type") or fields.get("media_type")
    for name in ("base64", "data", "bytes", "file_data"):
        data = fields.get(name)
        if isinstance(data, bytes):
            return parts.blob(mime_type, len(data))
        if isinstance(data, str) and data.startswith("data:"):
            return parts.uri(data, mime_type)
        if isinstance(data, str):
            return parts.blob(mime_type, parts.base64_size(data))
    for name in ("url", "image_url", "file_url", "file_uri", "uri", "file_id"):
        if isinstance(fields.get(name), str):
            return parts.uri(fields[name], mime_type)
    return None


def _leaves(block: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in block.items():
        if isinstance(value, dict):
            yield from _leaves(value)
        else:
            yield key, value
