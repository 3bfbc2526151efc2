"""Moves files between AG-UI's content parts and LangChain's content blocks, where the adapter falls short."""

from __future__ import annotations

import base64
from contextlib import suppress
from typing import Any

from ag_ui.core import RunAgentInput
from ag_ui_langgraph.utils import agui_messages_to_langchain, convert_agui_multimodal_to_langchain
from langchain_core.messages import HumanMessage

from gentui_host import events, inputs
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.history import Message
from gentui_host.inputs import File
from gentui_host.json_text import to_json

_FILE_BLOCKS = {"image": "image/*", "audio": "audio/*", "video": "video/*", "file": "application/octet-stream"}
"""Each with the MIME type for a block that names none."""
_ONLY_AN_ID = "LangGraph's adapter cannot pass on a provider's file id. Send the file's data or its URL."
_NO_MESSAGES = 'This graph takes text, not messages. Give its state the key "messages".'


def file_notices(request: Request, *, takes_messages: bool) -> list[Event]:
    notices = []
    for file in inputs.user_files(request):
        if not takes_messages and not file.is_text:
            notices += inputs.file_notice(request, file, _NO_MESSAGES)
        elif file.source == "file":
            notices += inputs.file_notice(request, file, _ONLY_AN_ID)
    return notices


def with_usable_files(message: Message) -> Message:
    """Return the message with its text files as text. OpenAI and Anthropic take only a PDF in a `file` block."""
    return inputs.with_files_as_text(message, _text_for)


def to_langchain(input: RunAgentInput) -> list[Any]:
    """Convert a request's messages. The adapter would write the parts of a tool's result as their repr."""
    converted: list[Any] = agui_messages_to_langchain(input.messages)
    contents = {message.id: message.content for message in input.messages if message.role == "tool"}
    for message in converted:
        if isinstance(contents.get(message.id), list):
            message.content = convert_agui_multimodal_to_langchain(contents[message.id])
    return converted


def result_parts(message: Any) -> list[Event] | None:
    """Return a ToolMessage as content parts, or None if it has no file. The adapter writes a file as JSON."""
    if isinstance(message.content, str) or not events.has_result_parts():
        return None
    # LangChain reads each provider's own blocks only in a message of the user's.
    blocks = HumanMessage(message.content).content_blocks
    parts = [_content_part(block) for block in blocks]
    return parts if any(part["type"] != "text" for part in parts) else None


def _text_for(file: File) -> str | None:
    if file.is_text:
        return file.as_text()
    return file.as_missing() if file.source == "file" else None


def _content_part(block: Any) -> Event:
    if block["type"] == "text" and isinstance(block.get("text"), str):
        return events.text_part(block["text"])
    if block["type"] in _FILE_BLOCKS:
        mime_type = block.get("mime_type") or _FILE_BLOCKS[block["type"]]
        name = block.get("filename") or block.get("extras", {}).get("filename")
        if isinstance(block.get("url"), str):
            return events.file_part(mime_type, block["url"], name)
        with suppress(KeyError, TypeError, ValueError):
            return events.file_part(mime_type, base64.b64decode(block["base64"]), name)
    return events.text_part(to_json(block, bytes_as_size=True))
