"""The content of an AG-UI message, files included, as parts of a Chat Completions message."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import ag_ui.core as ag

from gentui_core.models import chat
from gentui_core.models.reply import Json
from gentui_core.protocol.wire import to_wire
from gentui_host.errors import HostError
from gentui_host.inputs import File, content_of

_AUDIO_FORMATS = {"mpeg": "mp3", "wave": "wav", "vnd.wave": "wav", "mp4": "m4a"}
"""The subtypes that the API knows by another name."""


def content_parts(message: ag.UserMessage | ag.ToolMessage, notify: Callable[[str], None]) -> list[Json]:
    """Convert a message's content. Both the model and `notify` are told of a file that cannot be sent."""
    if isinstance(message.content, str):
        return [chat.text_part(message.content)]
    parts = []
    for piece in content_of(to_wire(message)):
        if isinstance(piece, str):
            parts.append(chat.text_part(piece))
        elif part := _file_part(piece):
            parts.append(part)
        else:
            notify(
                f"{piece.name} ({piece.mime_type}) was not sent. A bare model takes images, PDFs, audio and text, "
                "and only an image can be given as a URL."
            )
            parts.append(chat.text_part(piece.as_missing()))
    return parts


def is_text(part: Json) -> bool:
    return bool(part["type"] == "text")


def joined_text(parts: list[Json]) -> str:
    return "\n\n".join(part["text"] for part in parts if is_text(part))


def _file_part(file: File) -> Json | None:
    """Convert a file, or return None if the API has no place for it."""
    if file.kind == "image" and file.source in ("data", "url"):
        return chat.image_part(file.address())
    if not file.has_data:
        return None
    if file.kind == "audio":
        subtype = file.mime_type.partition("/")[2].removeprefix("x-")
        audio = {"data": file.value, "format": _AUDIO_FORMATS.get(subtype, subtype)}
        return {"type": "input_audio", "input_audio": audio}
    if file.mime_type == "application/pdf":
        return {"type": "file", "file": {"filename": file.name, "file_data": file.address()}}
    if file.is_text:
        with suppress(HostError):
            return chat.text_part(file.as_text())
    return None
