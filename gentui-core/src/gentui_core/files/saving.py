"""Writes a conversation's file to disk. Its name comes from a backend, so it is not trusted."""

from __future__ import annotations

import itertools
import mimetypes
import re
from pathlib import Path, PurePosixPath

from gentui_core.errors import UsageError
from gentui_core.files.file import File

# The types that Python does not know in every version, or for which it has suffixes that do not fit.
_SUFFIXES = {
    "application/octet-stream": [".bin"],
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": [".pptx"],
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": [".xlsx"],
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": [".docx"],
    "audio/flac": [".flac"],
    "audio/mp3": [".mp3"],
    "audio/mp4": [".m4a"],
    "audio/ogg": [".ogg"],
    "audio/wav": [".wav"],
    "image/bmp": [".bmp"],
    "image/jpg": [".jpg", ".jpeg"],
    "image/webp": [".webp"],
    "text/markdown": [".md"],
    "text/plain": [".txt", ".log"],
}
# A file system takes 255 bytes, and a character may need four.
_LONGEST_STEM = 55
_UNFIT_FOR_A_NAME = re.compile(r"[^\w.+-]+")


def save(file: File, folder: Path) -> Path:
    """Write a file in `folder`, under a name that is not taken, and return its path. Raises UsageError."""
    data = file.read()
    stem, suffix = _name_on_disk(file)
    try:
        return _write_new(data, folder.absolute(), stem, suffix)
    except OSError as error:
        raise UsageError(f"Cannot save {file.name} in {folder}", f"{error.strerror}.") from None


def _write_new(data: bytes, folder: Path, stem: str, suffix: str) -> Path:
    path = folder / f"{stem}{suffix}"
    numbers = itertools.count(2)
    while True:
        try:
            with path.open("xb") as output:
                output.write(data)
        except FileExistsError:
            path = folder / f"{stem}-{next(numbers)}{suffix}"
        else:
            return path


def _name_on_disk(file: File) -> tuple[str, str]:
    """Return a stem that is no path, option or hidden file, and a suffix that fits the type."""
    last_part = file.name.replace("\\", "/").rpartition("/")[2]
    name = PurePosixPath(_UNFIT_FOR_A_NAME.sub("-", last_part).strip(".-") or "file")
    suffixes = _suffixes_for(file.mime_type)
    if name.suffix.lower() in suffixes:
        return name.stem[:_LONGEST_STEM], name.suffix
    return name.name[:_LONGEST_STEM], suffixes[0]


def _suffixes_for(mime_type: str) -> list[str]:
    """Return the suffixes of a type, with the usual one first."""
    # A new table has only Python's own entries, and so is the same on every machine.
    return _SUFFIXES.get(mime_type) or mimetypes.MimeTypes().guess_all_extensions(mime_type) or [".bin"]
