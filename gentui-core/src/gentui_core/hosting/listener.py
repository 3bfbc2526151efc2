"""What a hosted agent has to say outside its runs."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TextIO, TypeAlias

from gentui_core.errors import GentuiError

Dialogue: TypeAlias = Callable[[TextIO, TextIO], None]
"""Talks with the user through a terminal's input and output, and returns when it is done."""


class HostListener:
    """Any thread may call it. As it is, it suits a command with no screen; the app has a subclass."""

    shows_printed_lines = True

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify

    def notify(self, text: str) -> None:
        """Show a line, or several lines as a warning."""
        self._notify(text)

    def printed(self, line: str) -> None:
        """The agent has printed or logged a line."""
        self._notify(line)

    def working(self, activity: str) -> None:
        """A message would now wait for `activity`, such as "importing agent.py". An empty one ends the wait."""

    def loaded(self, label: str) -> None:
        """An agent is ready, and `label` names it and its environment."""

    def load_failed(self, error: GentuiError) -> None:
        """There is no agent. Whoever was waiting for it gets this error too."""

    def lend_terminal(self, dialogue: Dialogue) -> bool:
        """Give the terminal to `dialogue` until it returns. Return False if there is no terminal."""
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            return False
        dialogue(sys.stdin, sys.stderr)
        return True
