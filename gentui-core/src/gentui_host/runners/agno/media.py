"""Converts files between AG-UI's content parts and Agno's media.

The adapter leaves out a file's name and format. Agno's models then call every sound a WAV, and Bedrock refuses.
"""

from __future__ import annotations

import mimetypes
import re
from typing import Any

from agno import media

from gentui_host import events, inputs
from gentui_host.events import Event
from gentui_host.framework import Request
from gentui_host.history import Message
from gentui_host.inputs import File

MEDIA_FIELDS = {"image": "images", "audio": "audio", "video": "videos", "document": "files"}
"""What Agno's runs, messages and events call each kind of file."""

_CLASSES = {"image": media.Image, "audio": media.Audio, "video": media.Video, "document": media.File}
_FORMATS = {"audio/mpeg": "mp3", "audio/x-wav": "wav"}


def read_content(message: Message) -> tuple[str, dict[str, list[Any]]]:
    """Return a message's text, and its media by field. A text file goes as text, since most models refuse its File."""
    texts = []
    found: dict[str, list[Any]] = {}
    for piece in inputs.content_of(message):
        if isinstance(piece, str):
            texts.append(piece)
        elif piece.is_text:
            texts.append(piece.as_text())
        elif _refusal_of(piece):
            texts.append(piece.as_missing())
        else:
            found.setdefault(MEDIA_FIELDS[piece.kind], []).append(_medium_for(piece))
    return "\n".join(texts), found


def file_notices(request: Request, agent: Any) -> list[Event]:
    notices = []
    for file in inputs.user_files(request):
        if reason := _refusal_of(file):
            notices += inputs.file_notice(request, file, reason)
        elif not file.is_text and not agent.send_media_to_model:
            line = f"{file.name} is there for the agent's tools, but send_media_to_model=False keeps it from the model."
            notices += inputs.notice_once(request, line, file.value)
    return notices


def part_for(medium: Any, kind: str) -> Event:
    """Convert a file that a tool has returned. One that it names by a path is not read."""
    name = getattr(medium, "filename", None)
    address = medium.url or medium.filepath
    guessed, _ = mimetypes.guess_type(f"file.{medium.format}" if medium.format else str(name or address))
    mime_type = medium.mime_type or guessed or "application/octet-stream"
    content = medium.content.encode() if isinstance(medium.content, str) else medium.content
    if not content and not medium.url:
        return events.text_part(f"[{kind} {address or name or medium.id}]")
    return {**events.file_part(mime_type, content or medium.url, name), "type": kind}


def _refusal_of(file: File) -> str | None:
    """Return why Agno cannot take a file, if it cannot."""
    if file.source == "file" or not (file.value or file.is_text):
        return "Agno takes a file's data or its URL."
    if file.kind != "document" or not file.has_data or file.is_text:
        return None
    if file.mime_type not in media.File.valid_mime_types():
        return "Agno's File does not allow this type. Send it as a PDF or as text."
    return None


def _medium_for(file: File) -> Any:
    fields: dict[str, Any] = {"content": file.data()} if file.has_data else {"url": file.value}
    if file.kind != "document":
        subtype = file.mime_type.partition("/")[2]
        if file.mime_type.startswith(file.kind):
            fields.update(mime_type=file.mime_type, format=_FORMATS.get(file.mime_type, subtype))
        return _CLASSES[file.kind](**fields)
    if file.mime_type in media.File.valid_mime_types():
        extension = mimetypes.guess_extension(file.mime_type) or ""
        fields.update(mime_type=file.mime_type, format=extension.removeprefix(".") or None)
    # Bedrock needs `name`, and allows only these characters in it.
    plain_name = re.sub(r"[^A-Za-z0-9()\[\]]+", "-", file.name)
    return media.File(**fields, filename=file.name, name=plain_name)
