"""A theme's colours as the styles that lines are drawn with."""

from __future__ import annotations

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

BOLD = Style(bold=True)
ITALIC = Style(italic=True)


class Ink:
    """Ordinary text has no style here, so that it takes the colour that CSS gives its widget."""

    def __init__(self, theme: Theme) -> None:
        variables = theme.to_color_system().generate()

        def color(name: str) -> Color:
            return Color.parse(variables[name])

        def readable(name: str) -> Color:
            """Textual's own themes have colours that are meant as backgrounds."""
            shade = color(name)
            if theme.ansi or abs(shade.brightness - self.background.brightness) > 0.38:
                return shade
            return shade.blend(self.foreground, 0.4)

        self.background, self.foreground = color("background"), color("foreground")
        names = ("primary", "secondary", "warning", "accent", "success", "error")
        self.colors = tuple(map(readable, names))
        self.primary, self.secondary, self.warning, self.accent, self.success, self.error = (
            Style(color=shade.rich_color) for shade in self.colors
        )
        self.muted_color = self.background.blend(self.foreground, 0.62)
        if theme.ansi:
            self.muted = self.faint = Style(dim=True)
            self.block, self.cursor = Style(), Style(reverse=True)
        else:
            self.muted = Style(color=self.muted_color.rich_color)
            self.faint = Style(color=self.background.blend(self.foreground, 0.28).rich_color)
            self.block = Style(bgcolor=self.background.blend(self.foreground, 0.055).rich_color)
            self.cursor = Style(bgcolor=self.background.blend(self.colors[0], 0.22).rich_color)
