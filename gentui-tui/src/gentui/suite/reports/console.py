"""Prints lines and, on a terminal, keeps a progress bar below them."""

from __future__ import annotations

import os
import sys
import threading
from typing import Literal, TextIO, TypeAlias

from gentui_core.text import visible

Style: TypeAlias = Literal["good", "bad", "caution", "dim", "bold"]

_CODES: dict[Style, str] = {"good": "32", "bad": "31", "caution": "33", "dim": "2", "bold": "1"}
_CLEAR_LINE = "\r\x1b[K"
_WIDEST_BAR = 30
_USUAL_COLUMNS = 80


class Console:
    """Any thread may call it."""

    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._is_terminal = out.isatty() and os.environ.get("TERM") != "dumb"
        self._has_colour = self._is_terminal and not os.environ.get("NO_COLOR")
        self._bar = ""
        self._lock = threading.Lock()

    def styled(self, text: str, style: Style) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self._has_colour and text else text

    def print(self, lines: list[str]) -> None:
        """Print lines that are already safe, above the bar."""
        with self._lock:
            self._write("".join(f"{line}\n" for line in lines) + self._bar)

    def log(self, text: str) -> None:
        """Print someone else's text to stderr, which may be the same terminal."""
        with self._lock:
            self._write("")
            print(visible(text), file=sys.stderr, flush=True)
            self._write(self._bar)

    def show_progress(self, done: int, total: int, not_passed: int) -> None:
        if not self._is_terminal:
            return
        figures = f"{done:,} of {total:,}"
        problems = f", {not_passed:,} did not pass" if not_passed else ""
        # A bar that wrapped could not be cleared.
        room = self._columns() - len(figures) - len(problems) - 2
        width = min(_WIDEST_BAR, room)
        filled = width * done // total
        bar = self.styled("━" * filled, "bad" if not_passed else "good") + self.styled("─" * (width - filled), "dim")
        with self._lock:
            self._bar = f"{bar} {figures}{self.styled(problems, 'bad')}" if room >= 0 else ""
            self._write(self._bar)

    def end_progress(self) -> None:
        with self._lock:
            self._bar = ""
            self._write("")

    def _columns(self) -> int:
        return os.get_terminal_size(self._out.fileno()).columns or _USUAL_COLUMNS

    def _write(self, text: str) -> None:
        if self._is_terminal:
            text = _CLEAR_LINE + text
        print(text, end="", file=self._out, flush=True)
