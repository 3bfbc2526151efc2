"""The widget that paints a surface's rows."""

from __future__ import annotations

from textual.geometry import Region

from gentui.tui.kit.draw.view import LinesView
from gentui.tui.widgets.a2ui.blocks import Rows

_MOST_ROWS_COMPARED = 150


class Canvas(LinesView):
    """Paints again only the rows that have changed. A key in a field changes one or two of a whole screen."""

    def redraw(self) -> None:
        before = self._rows
        width = self._rows_width
        if width is None or not isinstance(before, Rows) or len(before.made) > _MOST_ROWS_COMPARED:
            super().redraw()
            return
        self._rows_width = None
        rows = self.rows(width)
        if len(rows) != len(before):
            self.refresh(layout=True)
        elif changed := [Region(0, y, width, 1) for y, line in before.made.items() if rows[y] != line]:
            self.refresh(*changed)
