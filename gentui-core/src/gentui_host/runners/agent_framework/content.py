"""Passes the content of messages to the adapter, and puts back what it would lose."""

from __future__ import annotations

import json
from typing import Any

from agent_framework import Content

from gentui_host import events, history, inputs
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.history import Message
from gentui_host.inputs import File

HIDDEN_CAUSE = "\nThe model was not told the cause: "

_HELD_BACK = "(Gentui puts this result back.)"


def for_adapter(message: Message) -> Message:
    """Return a message as the model saw it, or is to see it.

    A result is held back if it has a file, which the adapter would lose, or if the adapter would take it for an answer.
    """
    if message["role"] != "tool":
        return inputs.with_files_as_text(message, text_in_place_of)
    text = history.text_of(message).partition(HIDDEN_CAUSE)[0]
    is_held_back = inputs.files_of(message) or _looks_like_an_answer(text)
    return {**message, "content": _HELD_BACK if is_held_back else text}


def text_in_place_of(file: File) -> str | None:
    """Return the text to send for a file, if it cannot go as it is. OpenAI's clients would drop a text file."""
    if file.is_text:
        return file.as_text()
    return None if _is_allowed(file) else file.as_missing()


def file_notices(request: Request) -> list[Event]:
    notices = []
    for file in inputs.user_files(request):
        if not _is_allowed(file):
            notices += inputs.file_notice(request, file, "The framework's adapter takes a file's data or its HTTP URL.")
    return notices


def restore_content(messages: list[Any], request: Request) -> None:
    """Give the adapter's messages their earlier results, and their files' names, without which OpenAI refuses a PDF."""
    names = {file.address(): file.name for file in inputs.user_files(request)}
    results = {message["id"]: message for message in request["messages"] if message["role"] == "tool"}
    for message in messages:
        for index, content in enumerate(message.contents):
            if content.type in ("data", "uri") and content.uri in names:
                content.additional_properties["filename"] = names[content.uri]
            elif content.type == "function_result" and content.result == _HELD_BACK:
                items = contents_of(results[message.message_id])
                message.contents[index] = Content.from_function_result(content.call_id, result=items)


def contents_of(message: Message) -> list[Any]:
    return [_content_for(piece) for piece in inputs.content_of(message)]


def result_parts(result: Any) -> list[Event]:
    """Return a tool's result as content parts, or none if it holds no file."""
    items = [item for item in result.items or () if item.type in ("text", "data", "uri")]
    if all(item.type == "text" for item in items):
        return []
    return [_part_for(item) for item in items]


def _looks_like_an_answer(text: str) -> bool:
    try:
        value = json.loads(text)
    except ValueError:
        return False
    return isinstance(value, dict) and "accepted" in value


def _is_allowed(file: File) -> bool:
    return file.has_data or (file.source == "url" and file.value.lower().startswith(("http://", "https://")))


def _content_for(piece: str | File) -> Any:
    if isinstance(piece, str):
        return Content.from_text(piece)
    if not _is_allowed(piece):
        return Content.from_text(piece.value)
    return Content.from_uri(piece.address(), media_type=piece.mime_type, additional_properties={"filename": piece.name})


def _part_for(item: Any) -> Event:
    if item.type == "text":
        return events.text_part(item.text)
    file = File.of({"type": "document", "source": {"type": "url", "value": item.uri, "mimeType": item.media_type}})
    content = file.data() if file.has_data else file.value
    return events.file_part(file.mime_type, content, item.additional_properties.get("filename"))
