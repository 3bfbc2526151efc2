"""A project's copies of the images that scripts have shown."""

from __future__ import annotations

import re
from pathlib import Path

from gentui_core.jsonl import private_folder
from uv_agent.paths import digest, write_private
from uv_agent.runner.script import BadCall
from uv_agent.threads.records import Image

# Anthropic takes 5 MB after base64, and an image that a provider refuses would fail every later request.
_MAX_IMAGE_BYTES = 3_750_000
_SIGNATURES = {"png": rb"\x89PNG\r\n\x1a\n", "jpeg": rb"\xff\xd8\xff", "gif": rb"GIF8[79]a", "webp": rb"RIFF....WEBP"}


class ImageStore:
    def __init__(self, project: Path) -> None:
        self.attachments = project / "attachments"

    def attach(self, source: Path, note: str) -> Image:
        """Keep a copy of an image that the model is to see. Raises BadCall."""
        if not source.is_file():
            raise BadCall(f"{source} is not a file")
        with source.open("rb") as file:
            data = file.read(_MAX_IMAGE_BYTES + 1)
        kind = _image_format(data)
        if kind is None:
            raise BadCall(f"{source} is not a PNG, JPEG, GIF or WebP image. Convert it first.")
        if len(data) > _MAX_IMAGE_BYTES:
            raise BadCall(f"{source} is larger than {_MAX_IMAGE_BYTES / 1e6:g} MB. Shrink it first.")
        name = f"img_{digest(data)}.{kind}"
        write_private(private_folder(self.attachments) / name, data)
        return Image(file=name, media_type=f"image/{kind}", source=str(source), note=note)


def _image_format(data: bytes) -> str | None:
    for name, signature in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return name
    return None
