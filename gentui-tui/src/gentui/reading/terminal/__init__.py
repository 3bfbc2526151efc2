"""Reads what a program printed as a terminal would show it, except that no text can hide.

Rich's own decoder reads styles alone. It takes a carriage return to delete its line, knows no cursor moves, and keeps
concealed text and a link's target out of sight.
"""

from __future__ import annotations

from gentui.reading.terminal.row import Run as Run
from gentui.reading.terminal.row import expand_tabs
from gentui.reading.terminal.screen import Screen
from gentui.reading.terminal.sequences import has_controls
from gentui.reading.terminal.style import PLAIN
from gentui.reading.terminal.style import TextStyle as TextStyle
from gentui_core.text import visible


def read_terminal(text: str) -> list[list[Run]]:
    """Return the rows that a terminal of any width would be left showing. Their text is safe to print.

    What a terminal would keep out of sight is a dim note at the end of its row: a link's target, a window's title, or
    `‹overwritten›` where more than a progress bar was. `colors.readable_colors` gives the colours to draw a run in.
    """
    if not has_controls(text):
        return [[Run(line, PLAIN)] if line else [] for line in _plain_rows(text)]
    screen = Screen()
    screen.feed(text)
    return screen.finish()


def without_styles(text: str) -> str:
    """Return the rows of `read_terminal` as plain text."""
    if not has_controls(text):
        return "\n".join(_plain_rows(text))
    return "\n".join("".join([run.text for run in row]) for row in read_terminal(text))


def _plain_rows(text: str) -> list[str]:
    # Row by row, since one search of megabytes would keep Python's lock from the other threads.
    rows = [row if row.isprintable() else visible(row) for row in text.replace("\r\n", "\n").split("\n")]
    if "\t" in text:
        return [expand_tabs(row) for row in rows]
    return rows
