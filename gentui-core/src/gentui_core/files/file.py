"""One file of a conversation."""

from __future__ import annotations

import base64
import re
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote_to_bytes

from gentui_core.errors import UsageError
from gentui_core.text import file_size, one_line

_LONGEST_NAME = 120
_LONGEST_PLACE = 200
_MIME_TYPE = re.compile(r"[a-z0-9.+-]{1,40}/[a-z0-9.+-]{1,100}")
_FROM_URL_SAFE_BASE64 = bytes.maketrans(b"-_", b"+/")


@dataclass(frozen=True)
class File:
    """A file that a message holds, or only points to. Its data is decoded when it is read, and no sooner."""

    name: str
    """One safe line, but not yet fit to be a name on disk."""
    mime_type: str
    """Empty if the backend gave none."""
    encoded: str | None = field(default=None, repr=False)
    """The data in base64, or else percent-encoded. None for a file that is kept elsewhere."""
    is_base64: bool = True
    location: str = ""
    """Where a file with no data is: a URL, or a provider's id for it."""

    @cached_property
    def size(self) -> int | None:
        """Its length in bytes, if it has data."""
        encoded = self.encoded
        if encoded is None:
            return None
        length = len(encoded)
        if "%" in encoded:
            length = max(length - 2 * encoded.count("%"), 0)
        if not self.is_base64:
            return length
        if "\n" in encoded:
            length -= encoded.count("\n") + encoded.count("\r")
        return base64_size(length - encoded[-4:].count("="))

    @property
    def facts(self) -> list[str]:
        """Its type, and its size or else where it is."""
        extent = one_line(self.location, _LONGEST_PLACE) if self.size is None else file_size(self.size)
        return [fact for fact in (self.mime_type, extent) if fact]

    @property
    def label(self) -> str:
        """What stands for it in text, as in "[chart.png · image/png · 12 kB]"."""
        return f"[{' · '.join([self.name, *self.facts])}]"

    def read(self) -> bytes:
        """Return its data. Raises UsageError if it has none, or that is damaged."""
        if self.encoded is None:
            where = one_line(self.location, _LONGEST_PLACE)
            raise UsageError(f"{self.name} is not in the conversation", f"It is at {where}, and is not fetched.")
        data = unquote_to_bytes(self.encoded.encode(errors="replace"))
        if not self.is_base64:
            return data
        digits = data.translate(_FROM_URL_SAFE_BASE64, delete=b" \r\n").rstrip(b"=")
        padding = b"=" * (-len(digits) % 4)
        try:
            return base64.b64decode(digits + padding, validate=True)
        except ValueError:
            raise UsageError(f"{self.name} is damaged", "Its data is not valid base64.") from None


def base64_size(digits: int) -> int:
    """Return how many bytes this many digits of base64 stand for."""
    return digits * 3 // 4


def clean_type(given: object) -> str:
    """Return a backend's MIME type in lower case and without its parameters, or nothing if it is not one."""
    mime_type = str(given).partition(";")[0].strip().lower()
    return mime_type if _MIME_TYPE.fullmatch(mime_type) else ""


def clean_name(given: str, mime_type: str) -> str:
    """Return a backend's name for a file as one safe line. Without one, a file is called by its kind."""
    if name := one_line(given, _LONGEST_NAME).strip():
        return name
    kind = mime_type.partition("/")[0]
    return kind if kind in ("image", "audio", "video") else "document"
