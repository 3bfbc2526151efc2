"""Moves files between AG-UI's content parts and Pydantic AI's types, where its adapter falls short."""

from __future__ import annotations

from typing import Any

from pydantic_ai import AudioUrl, BinaryContent, DocumentUrl, ImageUrl, VideoUrl

from gentui_host import events, inputs
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.history import Message
from gentui_host.inputs import File

_REFUSAL = "Pydantic AI takes a file's data, or an http or https URL. Send one of those."


def file_notices(request: Request) -> list[Event]:
    """Return a notice for each file that the adapter would drop with only a warning in the log."""
    refused = [file for file in inputs.user_files(request) if _is_refused(file)]
    return [notice for file in refused for notice in inputs.file_notice(request, file, _REFUSAL)]


def with_usable_files(message: Message) -> Message:
    if message["role"] != "user" or isinstance(message["content"], str):
        return message
    return {**message, "content": [_usable(part) for part in message["content"]]}


def result_parts(event: Any) -> list[Event] | None:
    """Return a tool's result as content parts, or None if it has no file. The adapter writes a file as JSON."""
    result: Any = getattr(event, "part", None)
    if not hasattr(result, "content_items") or not events.has_result_parts():
        return None
    # A ToolReturn has more content, which the model gets as a message of its own.
    more = getattr(event, "content", None)
    items = [*result.content_items(mode="str"), *(more if isinstance(more, list) else ())]
    parts = [part for part in map(_content_part, items) if part is not None]
    return parts if any(part["type"] != "text" for part in parts) else None


def _is_refused(file: File) -> bool:
    return not file.has_data and not file.value.lower().startswith(("http://", "https://"))


def _usable(part: dict[str, Any]) -> dict[str, Any]:
    if part["type"] == "text":
        return part
    file = File.of(part)
    if _is_refused(file):
        return events.text_part(file.as_missing())
    if not file.has_data:
        return part
    # Plain text is the only kind of text that every provider takes.
    mime_type = "text/plain" if file.is_text else file.mime_type
    metadata = part.get("metadata")
    if isinstance(metadata, dict) and "filename" in metadata:
        metadata = {"identifier": file.name, **metadata}
    return {**part, "source": {"type": "data", "value": file.value, "mimeType": mime_type}, "metadata": metadata}


def _content_part(item: Any) -> Event | None:
    if isinstance(item, str):
        return events.text_part(item)
    if isinstance(item, BinaryContent):
        return events.file_part(item.media_type, bytes(item.data))
    if not isinstance(item, ImageUrl | AudioUrl | VideoUrl | DocumentUrl):
        return None
    try:
        return events.file_part(item.media_type, item.url)
    except ValueError:
        # The URL does not tell the type.
        return {"type": item.kind.removesuffix("-url"), "source": {"type": "url", "value": item.url}}
