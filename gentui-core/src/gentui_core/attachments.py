"""The files that go with a user's message, and their form as AG-UI content parts."""

from __future__ import annotations

import base64
import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from gentui_core.errors import UsageError
from gentui_core.text import file_size, one_line

# In base64 this is 27 MB, so a snapshot that repeats the message stays under the limit of one event.
MAX_ATTACHED_BYTES = 20_000_000

Content: TypeAlias = str | list[dict[str, Any]]
"""A message's content on the wire: text, or parts."""

# `mimetypes` answers differently on each machine, and takes a TypeScript file for a video.
_BINARY_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".bmp": "image/bmp",
    ".heic": "image/heic",
    ".tif": "image/tiff",
    ".tiff": "image/tiff",
    ".pdf": "application/pdf",
    ".wav": "audio/wav",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".aac": "audio/aac",
    ".flac": "audio/flac",
    ".ogg": "audio/ogg",
    ".opus": "audio/opus",
}
_TEXT_TYPES = {".md": "text/markdown", ".csv": "text/csv", ".html": "text/html"}


@dataclass(frozen=True)
class Attachment:
    """An image, a PDF, a sound or a text file, to pass to `Session.send`."""

    name: str
    mime_type: str
    data: bytes = field(repr=False)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Attachment:
        """Read a file, whose type is told by its suffix. Raises UsageError for one that cannot be sent."""
        file = Path(path)
        data = _read(file)
        name = one_line(file.name, limit=255)
        suffix = file.suffix.lower()
        if suffix in _BINARY_TYPES:
            return cls(name, _BINARY_TYPES[suffix], data)
        return cls(name, _TEXT_TYPES.get(suffix, "text/plain"), _as_plain_text(data, file))


def check_total_size(attachments: Sequence[Attachment]) -> None:
    """Raise UsageError if these files are too large for one message."""
    total = sum(len(attachment.data) for attachment in attachments)
    if total > MAX_ATTACHED_BYTES:
        raise _too_large("Together, these files are too large")


def content_of(text: str, attachments: Sequence[Attachment]) -> Content:
    """Return the content of a message with these files. Without any it is plain text, which every backend takes."""
    if not attachments:
        return text
    check_total_size(attachments)
    parts = [_part_for(attachment) for attachment in attachments]
    if text:
        parts.insert(0, {"type": "text", "text": text})
    return parts


def text_in(content: Content) -> str:
    """Return what the user typed, without the files."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


def summary_of(content: Content) -> str:
    """Return what the user typed, followed by the name of each file."""
    names = [f"[{name_of(part)}]" for part in file_parts(content)]
    return " ".join([text_in(content), *names]).strip()


def attachments_in(content: Content) -> list[Attachment]:
    """Return the files that `content_of` put in a message."""
    attachments = []
    for part in file_parts(content):
        source = part["source"]
        attachments.append(Attachment(name_of(part), source["mimeType"], base64.b64decode(source["value"])))
    return attachments


def file_parts(content: Content) -> list[dict[str, Any]]:
    """Return the parts that hold a file's data."""
    if isinstance(content, str):
        return []
    return [part for part in content if part.get("source", {}).get("type") == "data"]


def name_of(part: dict[str, Any]) -> str:
    """Return the name of a part's file, or its kind if it has none."""
    metadata = part.get("metadata")
    if isinstance(metadata, dict) and metadata.get("filename"):
        return str(metadata["filename"])
    return str(part["type"])


def _part_for(attachment: Attachment) -> dict[str, Any]:
    kind = attachment.mime_type.partition("/")[0]
    if kind not in ("image", "audio", "video"):
        kind = "document"
    value = base64.b64encode(attachment.data).decode("ascii")
    source = {"type": "data", "value": value, "mimeType": attachment.mime_type}
    return {"type": kind, "source": source, "metadata": {"filename": attachment.name}}


def _read(file: Path) -> bytes:
    try:
        status = file.stat()
        # Reading a pipe or a device might never end.
        if not stat.S_ISREG(status.st_mode):
            raise UsageError(f"{file} is not a file", fix="Attach an image, a PDF, a sound or a text file.")
        if status.st_size > MAX_ATTACHED_BYTES:
            raise _too_large(f"{file} is too large")
        data = file.read_bytes()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise UsageError(f"Cannot read {file}", reason, "Check the path.") from None
    if not data:
        raise UsageError(f"{file} is empty", fix="Check that it was saved, or attach another file.")
    return data


def _as_plain_text(data: bytes, file: Path) -> bytes:
    """Return a text file as UTF-8 with no BOM. Raises UsageError for any other file."""
    refusal = UsageError(
        f"{file} is not an image, a PDF, a sound or UTF-8 text",
        fix="If it is text, save it again with the UTF-8 encoding. Otherwise convert it to a PDF or a PNG.",
    )
    if b"\0" in data:
        raise refusal
    try:
        return data.decode("utf-8-sig").encode()
    except UnicodeDecodeError:
        raise refusal from None


def _too_large(title: str) -> UsageError:
    return UsageError(title, fix=f"One message takes {file_size(MAX_ATTACHED_BYTES)} of files at most.")
