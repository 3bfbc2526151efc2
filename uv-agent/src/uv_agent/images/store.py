"""A project's copies of the images that scripts have shown. Decoding is slow, so keep it off the event loop."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from gentui_core.jsonl import private_folder
from uv_agent.paths import digest, write_private
from uv_agent.runner.script import BadCall
from uv_agent.threads.records import Image

if TYPE_CHECKING:
    from uv_agent.images.fit import Fitted

_MAX_FILE_BYTES = 30_000_000
_CACHED_IMAGES = 128


class ImageStore:
    def __init__(self, project: Path) -> None:
        self._folder = project / "attachments"
        self.fitted = functools.lru_cache(_CACHED_IMAGES)(self._read)
        """Returns a stored image, by its file's name, as the model gets it. Raises BadCall."""
        self._just_attached: dict[str, Fitted] = {}
        """Kept for the next request, which would otherwise decode and scale each image again."""

    def attach(self, source: Path, note: str) -> Image:
        """Keep a copy of an image that the model is to see. Raises BadCall."""
        if not source.is_file():
            raise BadCall(f"{source} is not a file")
        with source.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
        if len(data) > _MAX_FILE_BYTES:
            raise BadCall(f"{source} is larger than {_MAX_FILE_BYTES / 1e6:g} MB. Shrink it first.")
        fitted = _fit(data, str(source))
        name = f"img_{digest(data)}.{fitted.kind}"
        write_private(private_folder(self._folder) / name, data)
        self._just_attached[name] = fitted
        return Image(file=name, media_type=f"image/{fitted.kind}", source=str(source), note=note)

    def _read(self, name: str) -> Fitted:
        if fitted := self._just_attached.pop(name, None):
            return fitted
        try:
            data = (self._folder / Path(name).name).read_bytes()
        except OSError:
            raise BadCall("the stored copy is gone.") from None
        return _fit(data, "the stored copy")


def _fit(data: bytes, name: str) -> Fitted:
    from uv_agent.images.fit import BadImage, fit  # It imports Pillow, which most turns never need.

    try:
        return fit(data)
    except BadImage as problem:
        raise BadCall(f"{name} {problem}") from None
