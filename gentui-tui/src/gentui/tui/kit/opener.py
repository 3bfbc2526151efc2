"""Hands a conversation's file to the program that the system has for it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from gentui_core.files.file import File

_SAFE_TYPES = re.compile(
    r"image/(png|jpe?g|gif|webp|bmp|tiff|heic)|audio/(wav|x-wav|mpeg|mp3|mp4|aac|flac|ogg|opus)|application/pdf|text/plain"
)
# Some openers go by what a file holds, whatever its suffix: markup, a script, a launcher or a program.
_ACTIVE_CONTENT = re.compile(rb"(\xef\xbb\xbf)?\s*(<|#!|%!|\[Desktop Entry\]|MZ|\x7fELF)")
_MARKUP = re.compile(rb"<(!doctype|html|head|body|script|svg|\?xml)", re.IGNORECASE)
_SNIFFED_BYTES = 4096
# An opener that is still running by then is showing the file.
_FAILURE_SECONDS = 3


def has_safe_type(file: File) -> bool:
    """Whether a file says that it is a picture, a PDF, a sound or plain text."""
    return _SAFE_TYPES.fullmatch(file.mime_type) is not None


def is_safe_to_open(file: File) -> bool:
    """Whether a file has a safe type, and holds nothing that an opener would take for another. Raises UsageError."""
    if not has_safe_type(file):
        return False
    start = file.read()[:_SNIFFED_BYTES]
    if _ACTIVE_CONTENT.match(start):
        return False
    return file.mime_type != "text/plain" or not _MARKUP.search(start)


def open_with_system(path: Path) -> bool:
    """Start the system's opener, away from our terminal. Returns False if there is none, or it fails. This blocks."""
    try:
        if sys.platform == "win32":
            os.startfile(path)
            return True
        opener = _find_opener()
        if opener is None:
            return False
        nowhere = subprocess.DEVNULL
        process = subprocess.Popen(
            [opener, path], stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        )
        return process.wait(_FAILURE_SECONDS) == 0
    except subprocess.TimeoutExpired:
        return True
    except OSError:
        return False


def _find_opener() -> str | None:
    """Return the opener's path, unless there is no screen in front of the user for it to use."""
    if sys.platform == "darwin":
        return None if os.environ.get("SSH_CONNECTION") else shutil.which("open")
    has_screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return shutil.which("xdg-open") if has_screen else None
