"""Finds the control sequences in a program's output."""

from __future__ import annotations

import re

SEQUENCE = re.compile(
    # The lookahead lets the search skip ordinary text quickly.
    r"(?=[\x1b\n\r\t\x08\x0e\x0f])(?:"
    # A style, a cursor move or an erasure. One that is longer than any program writes is shown as text.
    + r"\x1b\[(?P<parameters>[0-?]{0,128}[ -/]{0,2})(?P<command>[@-~])"
    # A title, a link and their like. Without its end on the same line, it is shown as text.
    + r"|\x1b(?P<opener>[\]PX^_])(?P<payload>[^\x00-\x1f\x9c]*)(?:\x07|\x1b\\|\x9c)"
    + r"|(?P<control>\r*\n|\r+|[\t\x08]|\x1b[78Mc])"
    # Character sets, keypad modes, and a sequence whose end has yet to come.
    + r"|(?P<dropped>[\x0e\x0f]|\x1b[()*+][0-~]|\x1b[=>\\]|\x1b(?:\[[0-?]{0,128}|[()])?\Z))"
)
"""Matches all that is acted on or dropped. Any other control character stays in the text, and gets a mark."""


def has_controls(text: str) -> bool:
    """Whether `text` has styles or cursor moves. A carriage return before a line feed is no move."""
    if any(character in text for character in "\x1b\x08\x0e\x0f"):
        return True
    return "\r" in text and text.count("\r") != text.count("\r\n")
