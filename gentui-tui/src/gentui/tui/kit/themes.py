"""The built-in themes, and the user's own."""

from __future__ import annotations

from typing import Any

from textual.color import Color, ColorParseError
from textual.theme import Theme

from gentui_core.errors import UsageError

THEMES = (
    Theme(
        "gentui",
        primary="#2dd4bf",
        secondary="#a78bfa",
        accent="#f472b6",
        foreground="#dfe5ee",
        background="#0e1117",
        surface="#171c26",
        panel="#232a38",
        success="#4ade80",
        warning="#fbbf24",
        error="#fb7185",
    ),
    Theme(
        "gentui-light",
        primary="#0f766e",
        secondary="#6d28d9",
        accent="#be185d",
        foreground="#1c2330",
        background="#fbfcfd",
        surface="#eef1f6",
        panel="#dde3ec",
        success="#15803d",
        warning="#b45309",
        error="#be123c",
        dark=False,
    ),
    Theme(
        "claude",
        primary="#e5805f",
        secondary="#d9b38c",
        accent="#8fb3d9",
        foreground="#ece7df",
        background="#1b1917",
        surface="#272421",
        panel="#36322d",
        success="#8fbf7f",
        warning="#e8b85a",
        error="#f0707a",
    ),
)


def theme_from_table(name: str, table: dict[str, Any]) -> Theme:
    """Make a theme from a `[themes.NAME]` table of the config. Raises UsageError for a value that is no colour."""
    for key, value in table.items():
        if key == "dark":
            continue
        try:
            Color.parse(value)
        except ColorParseError:
            raise UsageError(f"themes.{name}.{key} is not a colour", fix='Write it like "#2dd4bf" or "teal".') from None
    # The primary colour is the only one that Textual requires.
    settings = {"primary": THEMES[0].primary, **table}
    return Theme(name, **settings)
