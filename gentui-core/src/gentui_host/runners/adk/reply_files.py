"""Carries the files of a model's reply through AG-UI, whose replies are text, as Markdown links."""

from __future__ import annotations

import base64
import re
from typing import Any

from google.genai.types import Blob, Part

_FILE_IN_TEXT = re.compile(r"\n\n!\[[^\]\n]*\]\(data:(?P<type>[\w.+/-]+);base64,(?P<data>[A-Za-z0-9+/]*={0,2})\)\n\n")
_UNFIT_FOR_A_LINK = re.compile(r"[\[\]\n]")


def as_markdown(part: Any) -> str:
    file = part.inline_data or part.file_data
    name = _UNFIT_FOR_A_LINK.sub(" ", file.display_name or "")
    if part.inline_data is None:
        return f"\n\n[{name or file.mime_type or 'file'}](<{file.file_uri}>)\n\n"
    mime_type = (file.mime_type or "application/octet-stream").partition(";")[0]
    return f"\n\n![{name}](data:{mime_type};base64,{base64.b64encode(file.data or b'').decode()})\n\n"


def with_files_restored(parts: list[Any]) -> list[Any]:
    """Return the parts of a rebuilt reply with its files as files again. As text, they would fill the context."""
    restored = []
    for part in parts:
        restored += _split(part.text) if part.text else [part]
    return restored


def _split(text: str) -> list[Any]:
    parts = []
    copied = 0
    for link in _FILE_IN_TEXT.finditer(text):
        if len(link["data"]) % 4:
            # A model has made this one up.
            continue
        if before := text[copied : link.start()]:
            parts.append(Part(text=before))
        parts.append(Part(inline_data=Blob(mime_type=link["type"], data=base64.b64decode(link["data"]))))
        copied = link.end()
    if rest := text[copied:]:
        parts.append(Part(text=rest))
    return parts
