"""A theme's colours as the styles that lines are drawn with."""

from __future__ import annotations

from typing import NamedTuple

from rich.style import Style
from textual.color import BLACK, WHITE, Color
from textual.theme import Theme

BOLD = Style(bold=True)
ITALIC = Style(italic=True)

# A colour whose brightness is no further than this from the background's is hard to read on it.
_LEAST_CONTRAST = 0.38


class ThemeColors(NamedTuple):
    """A theme's colours for text, in the order in which a chart gives them to its series."""

    primary: Color
    secondary: Color
    warning: Color
    accent: Color
    success: Color
    error: Color


class Ink:
    """The styles of one theme.

    Ordinary text has no style here, so that it takes the colour that CSS gives its widget.
    """

    def __init__(self, theme: Theme) -> None:
        variables = theme.to_color_system().generate()
        self.background = Color.parse(variables["background"])
        self.foreground = Color.parse(variables["foreground"])
        self.muted_color = self.background.blend(self.foreground, 0.62)

        self.is_ansi = theme.ansi
        """Whether the theme uses the terminal's own colours, which we cannot know."""
        # `page` and `text` are the background and the foreground as numbers, which for such a theme are a guess.
        if not theme.ansi:
            self.page = self.background.rgb
            self.text = self.foreground.rgb
        elif theme.dark:
            self.page = BLACK.rgb
            self.text = WHITE.rgb
        else:
            self.page = WHITE.rgb
            self.text = BLACK.rgb

        colors = [Color.parse(variables[name]) for name in ThemeColors._fields]
        if not theme.ansi:
            colors = [self._readable(color) for color in colors]
        self.colors = ThemeColors(*colors)
        self.primary = Style(color=self.colors.primary.rich_color)
        self.secondary = Style(color=self.colors.secondary.rich_color)
        self.warning = Style(color=self.colors.warning.rich_color)
        self.accent = Style(color=self.colors.accent.rich_color)
        self.success = Style(color=self.colors.success.rich_color)
        self.error = Style(color=self.colors.error.rich_color)

        # `faint` is for rules and bars, `block` for the shade behind code, and `cursor` for a list's current row.
        if theme.ansi:
            self.muted = Style(dim=True)
            self.faint = Style(dim=True)
            self.block = Style()
            self.cursor = Style(reverse=True)
        else:
            self.muted = Style(color=self.muted_color.rich_color)
            self.faint = Style(color=self.background.blend(self.foreground, 0.28).rich_color)
            self.block = Style(bgcolor=self.background.blend(self.foreground, 0.055).rich_color)
            self.cursor = Style(bgcolor=self.background.blend(self.colors.primary, 0.22).rich_color)

    def _readable(self, color: Color) -> Color:
        """Move a colour towards the foreground if it is too close to the background.

        Textual's own themes have colours that are meant as backgrounds.
        """
        if abs(color.brightness - self.background.brightness) > _LEAST_CONTRAST:
            return color
        return color.blend(self.foreground, 0.4)
