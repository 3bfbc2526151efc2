"""Reads what the child prints, and keeps its end for the report of a crash."""

from __future__ import annotations

import io
import os
import re
import signal
from collections import deque
from collections.abc import Callable
from typing import IO

_LONGEST_LINE = 10_000
# After a fatal signal, Python prints up to 100 frames.
_LINES_KEPT = 150
_LINES_REPORTED = 15
_LONGEST_REPORTED_LINE = 300
_FATAL_FRAME = re.compile(r'  File "(?P<file>.*)", line \d+ in ')
_LIBRARY_FILE = re.compile(r"[/\\](site-packages|python\d\.\d+t?|gentui_(host|core|strands))[/\\]|^<frozen ")
_LIST_OF_EXTENSIONS = "Extension modules: "


class Output:
    def __init__(self, on_line: Callable[[str], None]) -> None:
        self._on_line = on_line
        self._last_lines: deque[str] = deque(maxlen=_LINES_KEPT)

    def read(self, pipe: IO[bytes]) -> None:
        """Pass on each line until the pipe closes."""
        with io.TextIOWrapper(pipe, encoding="utf-8", errors="replace") as text:
            while line := text.readline(_LONGEST_LINE):
                self.add(line.rstrip("\n"))

    def add(self, line: str) -> None:
        self._last_lines.append(line)
        self._on_line(line)

    def forget(self) -> None:
        """Drop the lines so far, which have nothing to do with a later crash."""
        self._last_lines.clear()

    def ending(self, hide_secrets: Callable[[str], str]) -> str:
        """Return the last lines. Of the stack that follows a fatal signal, only the user's frames are kept."""
        lines = [line for line in list(self._last_lines) if _is_worth_reporting(line)]
        shown = [hide_secrets(line)[:_LONGEST_REPORTED_LINE] for line in lines[-_LINES_REPORTED:]]
        return "\n".join(shown)


def describe_exit(code: int) -> str:
    """Say how a process ended, as in "exited with code 3"."""
    if code >= 0 or os.name != "posix":
        return f"exited with code {code}"
    return f"was ended by signal {-code} ({signal.strsignal(-code)})"


def _is_worth_reporting(line: str) -> bool:
    if frame := _FATAL_FRAME.match(line):
        return not _LIBRARY_FILE.search(frame["file"])
    return bool(line.strip()) and not line.startswith(_LIST_OF_EXTENSIONS)
