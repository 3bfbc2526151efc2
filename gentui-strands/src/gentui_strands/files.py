"""Converts between AG-UI's content parts and Strands' content blocks."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import Any, cast

from strands import Agent
from strands.types.content import ContentBlock

from gentui_host.inputs import File

_FORMATS = {
    "image/png": "png",
    "image/jpeg": "jpeg",
    "image/jpg": "jpeg",
    "image/gif": "gif",
    "image/webp": "webp",
    "audio/mpeg": "mp3",
    "audio/mp3": "mp3",
    "audio/wav": "wav",
    "audio/x-wav": "wav",
    "audio/ogg": "ogg",
    "audio/opus": "opus",
    "audio/flac": "flac",
    "audio/x-flac": "flac",
    "audio/aac": "aac",
    "audio/mp4": "m4a",
    "audio/x-m4a": "m4a",
    "audio/webm": "webm",
    "video/mp4": "mp4",
    "video/mpeg": "mpeg",
    "video/quicktime": "mov",
    "video/webm": "webm",
    "application/pdf": "pdf",
    "application/msword": "doc",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.ms-excel": "xls",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "text/plain": "txt",
    "text/markdown": "md",
    "text/csv": "csv",
    "text/html": "html",
}
_MEDIA_KINDS = ("image", "audio", "video")
# What Strands' providers can send. Any other block would fail every later call of the thread.
_TYPES_BY_PROVIDER = {
    "anthropic": ("image/*", "application/pdf", "text/*"),
    "gemini": ("image/*", "video/*", "application/pdf", "text/*"),
    "litellm": ("image/*", "application/pdf"),
    "llamaapi": ("image/*",),
    "llamacpp": ("image/*", "audio/*", "application/pdf"),
    "mistral": ("image/*",),
    "ollama": ("image/*",),
    "openai": ("image/*", "application/pdf"),
    "openai_responses": ("image/*", "application/*", "text/*"),
    "writer": ("image/*",),
}
# Bedrock refuses any other character in a document's name.
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9()\[\]-]+")


class BlockMaker:
    """Makes the blocks of messages for some agents. `on_refusal` gets each file that they cannot take, and why."""

    def __init__(self, agents: Iterable[Agent], on_refusal: Callable[[File, str], None]) -> None:
        self._agents = list(agents)
        self._on_refusal = on_refusal
        self._document_names: set[str] | None = None

    def blocks(self, content: Any) -> list[ContentBlock]:
        """Return the blocks for the content of an AG-UI message, without blank text."""
        if not isinstance(content, list):
            return [{"text": content}] if content and content.strip() else []
        blocks: list[ContentBlock] = []
        for part in content:
            if part.type == "text":
                blocks += self.blocks(part.text)
            else:
                blocks.append(self._file_block(File.of(part.model_dump(by_alias=True))))
        return blocks

    def user_blocks(self, content: Any) -> list[ContentBlock]:
        """Return `blocks` for a message of the user's. Bedrock refuses one with a document and no text."""
        blocks = self.blocks(content)
        if any("document" in block for block in blocks) and not any("text" in block for block in blocks):
            blocks.insert(0, {"text": "See the attachment."})
        return blocks

    def _file_block(self, file: File) -> ContentBlock:
        refusal = self._refusal(file)
        if refusal and file.is_text:
            return {"text": file.as_text()}
        if refusal:
            self._on_refusal(file, refusal)
            return {"text": file.as_missing()}
        media: dict[str, Any] = {"format": _FORMATS[file.mime_type], "source": {"bytes": file.data()}}
        kind = file.mime_type.partition("/")[0]
        if kind in _MEDIA_KINDS:
            return cast(ContentBlock, {kind: media})
        return cast(ContentBlock, {"document": {**media, "name": self._new_document_name(file)}})

    def _refusal(self, file: File) -> str:
        """Return why the file cannot be a block, or nothing if it can."""
        if not file.has_data:
            return "Strands needs the file's data, and Gentui does not fetch URLs. Attach the file."
        if file.mime_type not in _FORMATS:
            return "Strands has no content block for that type. Convert it to a common one, such as PNG, PDF or WAV."
        for agent in self._agents:
            if not _can_send(agent.model, file.mime_type):
                return f"Strands' {type(agent.model).__name__} does not take that type here. Use a model that does."
        return ""

    def _new_document_name(self, file: File) -> str:
        """Return a name that no document of the conversation has, since Bedrock refuses a repeat."""
        if self._document_names is None:
            blocks = [block for agent in self._agents for message in agent.messages for block in message["content"]]
            self._document_names = {block["document"].get("name", "") for block in blocks if "document" in block}
        stem = _NOT_IN_A_NAME.sub(" ", PurePath(file.name).stem).strip() or "document"
        name = stem
        count = 1
        while name in self._document_names:
            count += 1
            name = f"{stem} ({count})"
        self._document_names.add(name)
        return name


def mime_type_of(kind: str, media_format: Any) -> str:
    """Return the MIME type of an image, audio, video or document block."""
    prefixes = ("application/", "text/") if kind == "document" else (f"{kind}/",)
    for mime_type, known_format in _FORMATS.items():
        if known_format == media_format and mime_type.startswith(prefixes):
            return mime_type
    return f"{prefixes[0]}{media_format}"


def _can_send(model: Any, mime_type: str) -> bool:
    providers = [base.__module__.removeprefix("strands.models.") for base in type(model).__mro__]
    limits = [_TYPES_BY_PROVIDER[name] for name in providers if name in _TYPES_BY_PROVIDER][:1]
    # Strands replaces what this leaves out with a line of text, and tells no one.
    accepted = model.model_info.capabilities.accepted_mime_types
    if accepted is not None:
        limits.append(accepted)
    names = {mime_type, f"{mime_type.partition('/')[0]}/*"}
    return all(names.intersection(limit) for limit in limits)
