"""The bars beside the work of sub-agents."""

from __future__ import annotations

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from gentui.tui.kit.draw.view import app_of

# As in the transcript's styles.
_BAR_STRENGTH = 0.45
_BAR = "│ "


class OuterBars:
    """Draws the bars that pass to the left of deeply nested views. A view's own border can be only the innermost."""

    def __init__(self, transcript: Widget) -> None:
        self._transcript = transcript
        self._bars_by_row: dict[int, int] = {}

    @property
    def are_shown(self) -> bool:
        return bool(self._bars_by_row)

    def place(self, regions: dict[Widget, Region], height: int) -> None:
        """Find the bars on each row of the viewport, and have the transcript painted again if they have changed."""
        top = round(self._transcript.scroll_y)
        bars_by_row = {}
        for widget, region in regions.items():
            if region.x > 0 and widget.has_class("-nested"):
                for row in range(max(region.y - top, 0), min(region.bottom - top, height)):
                    bars_by_row[row] = region.x // len(_BAR)
        if bars_by_row != self._bars_by_row:
            self._bars_by_row = bars_by_row
            self._transcript.refresh()

    def strip_for(self, row: int) -> Strip | None:
        if row not in self._bars_by_row:
            return None
        background = self._transcript.rich_style
        bars = Segment(_BAR * self._bars_by_row[row], background + bar_style(self._transcript))
        return Strip([bars]).adjust_cell_length(self._transcript.size.width, background)


def bar_style(widget: Widget) -> Style:
    """Return the style of the bar beside a card's work, so that what we draw can join up with it."""
    app = app_of(widget)
    color = Color.parse(app.theme_variables["secondary"])
    if not app.ink.is_ansi:
        color = app.ink.background.blend(color, _BAR_STRENGTH)
    return Style(color=color.rich_color)
