"""Turns Agno's messages and tools into those of a span."""

from __future__ import annotations

from typing import Any

from gentui_host import parts
from gentui_host.parts import Part

_SYSTEM_ROLES = ("system", "developer")
_ROLES = {"developer": "system", "model": "assistant"}


def prompt(messages: list[Any], *, is_compressed: bool) -> dict[str, Any]:
    """Return the `system` and `messages` of a report. With `is_compressed`, a tool's result is sent as its summary."""
    start = 0
    while start < len(messages) and messages[start].role in _SYSTEM_ROLES:
        start += 1
    return {
        "system": "\n".join(_system_text(message.content) for message in messages[:start]),
        "messages": [_message(message, is_compressed) for message in messages[start:]],
    }


def reply(pieces: list[Any], calls: list[Any]) -> dict[str, Any]:
    """Join the pieces of a reply into the message that later prompts will hold."""
    thought = "".join(piece.reasoning_content for piece in pieces if piece.reasoning_content)
    contents = [piece.content for piece in pieces if piece.content]
    if all(isinstance(content, str) for content in contents):
        contents = ["".join(contents)]
    found = _reasoning(thought) + [part for content in contents for part in _content(content)]
    for piece in pieces:
        if piece.images or piece.videos or piece.files:
            found += _media(piece.images, piece.videos, piece.files)
    if sounds := [piece.audio for piece in pieces if piece.audio]:
        found.append(parts.blob(sounds[0].mime_type, None))
    return parts.message("assistant", found + [_call(call) for call in calls])


def _system_text(content: Any) -> str:
    return "\n".join(part.get("content") or str(part) for part in _content(content))


def _message(message: Any, is_compressed: bool) -> dict[str, Any]:
    if message.role == "tool":
        content = message.content
        if is_compressed and message.compressed_content is not None:
            content = message.compressed_content
        found = [parts.tool_result(message.tool_call_id, content)]
    else:
        found = _reasoning(message.reasoning_content) + _content(message.content)
    if message.images or message.audio or message.videos or message.files:
        found += _media(message.images, message.audio, message.videos, message.files)
    if message.tool_calls:
        found += [_call(call) for call in message.tool_calls]
    return parts.message(_ROLES.get(message.role, message.role), found)


def _reasoning(thought: str | None) -> list[Part]:
    return [parts.reasoning(thought)] if thought else []


def _content(content: Any) -> list[Part]:
    if not content:
        return []
    if isinstance(content, list):
        return [_block(block) for block in content]
    return [_block(content)]


def _block(block: Any) -> Part:
    """Convert text, or a block that the user has written in a provider's own form."""
    match block:
        case str(text) | {"text": str(text)}:
            return parts.text(text)
        case (
            {"image_url": str(url) | {"url": str(url)}}
            | {"file_data": str(url)}
            | {"file": {"file_data": str(url)}}
            | {"source": {"url": str(url)}}
        ):
            return parts.uri(url)
        case {"source": {"type": "base64", "data": str(data)} as source}:
            return parts.blob(source.get("media_type"), parts.base64_size(data))
        case {"input_audio": {"data": str(data)}}:
            return parts.blob(None, parts.base64_size(data))
    return {"type": "other", "value": block}


def _media(*groups: Any) -> list[Part]:
    return [_medium(medium) for group in groups for medium in group or ()]


def _medium(medium: Any) -> Part:
    if medium.content:
        return parts.blob(medium.mime_type, len(medium.content))
    address = medium.url or medium.filepath
    if address:
        return parts.uri(str(address), medium.mime_type)
    return parts.blob(medium.mime_type, None)


def _call(call: dict[str, Any]) -> Part:
    function = call.get("function") or {}
    return parts.tool_call(call.get("id"), function.get("name", ""), function.get("arguments"))
