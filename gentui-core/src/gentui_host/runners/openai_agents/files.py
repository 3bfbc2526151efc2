"""Converts files between AG-UI's content parts and those of the Responses API."""

from __future__ import annotations

import mimetypes
from typing import Any

from gentui_host import events, inputs
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.inputs import File
from gentui_host.runners.openai_agents.items import Item, is_input_parts
from gentui_host.runners.openai_agents.private_api import uses_responses_api

_AUDIO_FORMATS = {"audio/wav": "wav", "audio/x-wav": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3"}
_ADDRESS_FIELDS = {
    "input_image": {"data": "image_url", "url": "image_url", "file": "file_id"},
    "input_file": {"data": "file_data", "url": "file_url", "file": "file_id"},
}


def input_part(piece: str | File, agent: Any) -> Item:
    """Convert a text or a file of a message. A text file goes as text, since Chat Completions takes only a PDF."""
    if isinstance(piece, str):
        return {"type": "input_text", "text": piece}
    if piece.is_text:
        return input_part(piece.as_text(), agent)
    if _refusal_of(piece, agent):
        return input_part(piece.as_missing(), agent)
    if piece.kind == "audio":
        return {"type": "input_audio", "input_audio": {"data": piece.value, "format": _AUDIO_FORMATS[piece.mime_type]}}
    kind = "input_image" if piece.kind == "image" else "input_file"
    part = {"type": kind, _ADDRESS_FIELDS[kind][piece.source]: piece.address()}
    if piece.kind == "image":
        part["detail"] = "auto"
    elif piece.has_data:
        part["filename"] = piece.name
    return part


def file_notices(request: Request, agent: Any) -> list[Event]:
    notices = []
    for file in inputs.user_files(request):
        if reason := _refusal_of(file, agent):
            notices += inputs.file_notice(request, file, reason)
    return notices


def result_parts(output: Any) -> list[Event]:
    """Return a tool's output as content parts, or none if it holds no image and no file."""
    if not is_input_parts(output) or all(part["type"] == "input_text" for part in output):
        return []
    return [_result_part(part) for part in output]


def generated_image(call: Item) -> list[Item]:
    """Return the image of a hosted call that has made one, in the form of a function's output."""
    if call["type"] != "image_generation_call" or not call.get("result"):
        return []
    address = f"data:image/{call.get('output_format') or 'png'};base64,{call['result']}"
    return [{"type": "input_image", "image_url": address}]


def _refusal_of(file: File, agent: Any) -> str | None:
    """Return why an agent cannot take a file, if it cannot."""
    if file.kind == "video":
        return "The OpenAI Agents SDK has no input for video."
    if file.kind != "audio":
        return None
    if uses_responses_api(agent):
        return "The Responses API takes no audio. Give the agent an OpenAIChatCompletionsModel that does."
    if not file.has_data or file.mime_type not in _AUDIO_FORMATS:
        return "The OpenAI Agents SDK takes audio only as an attached WAV or MP3 file."
    return None


def _result_part(part: Item) -> Event:
    if part["type"] == "input_text":
        return events.text_part(part["text"])
    name = part.get("filename")
    field = next(field for field in ("image_url", "file_data", "file_url", "file_id") if part.get(field))
    source = {"type": "url", "value": part[field]}
    if field == "file_id":
        source["type"] = "file"
    elif part[field].startswith("data:"):
        file = File.of({"type": "document", "source": source})
        source = {"type": file.source, "value": file.value, "mimeType": file.mime_type}
    elif field == "file_data":
        source["type"] = "data"
        source["mimeType"] = mimetypes.guess_type(name or "")[0] or "application/octet-stream"
    converted = {"type": "image" if part["type"] == "input_image" else "document", "source": source}
    return {**converted, "metadata": {"filename": name}} if name else converted
