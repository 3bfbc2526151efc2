"""The widget under nearly everything on screen: it paints rows that were laid out once."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Offset, Size
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import BLANK, Line

if TYPE_CHECKING:
    from gentui.tui.kit.app import SafeApp

Draw = Callable[[int, Ink], Sequence[Line]]

_MOST_CACHED_STRIPS = 400


class _CachedStrip(NamedTuple):
    """A painted row, and what it was painted from."""

    line: Line
    base_style: Style
    strip: Strip


def app_of(widget: Widget) -> SafeApp:
    """Return a widget's app, with the type that all of our apps have."""
    return cast("SafeApp", widget.app)


class LinesView(Widget):
    """Shows the rows that `draw` returns, and lets the user select and copy them.

    Override `draw`, or pass one. It is called again after `redraw`, a resize or a change of theme.
    """

    DEFAULT_CSS = "LinesView { height: auto; width: 1fr; }"

    def __init__(self, draw: Draw | None = None, **widget: Any) -> None:
        super().__init__(**widget)
        self.auto_links = False
        self._draw = draw
        self._rows: Sequence[Line] = ()
        self._rows_width: int | None = None
        """The width that the rows were drawn for, or None if they must be drawn again."""
        self._rows_ink: Ink | None = None
        self._strips: dict[int, _CachedStrip] = {}

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        return self._draw(width, ink) if self._draw else ()

    def gutter_for(self, y: int, ink: Ink) -> Segment | None:
        """Return the mark to put before a row. A subclass that has one leaves room for it in `draw`."""
        return None

    def redraw(self) -> None:
        """Draw the rows again.

        Laying the screen out again is the costly part, so that is asked for only if the height has changed.
        """
        width = self._rows_width
        old_height = len(self._rows)
        self._rows_width = None
        needs_layout = width is None or len(self.rows(width)) != old_height
        self.refresh(layout=needs_layout)

    def rows(self, width: int | None = None) -> Sequence[Line]:
        """Return the rows for `width`, or for the last width used. They are drawn only if they are out of date."""
        width = width or self._rows_width or self.size.width
        ink = app_of(self).ink
        up_to_date = width == self._rows_width and ink is self._rows_ink
        if up_to_date or width <= 0:
            return self._rows

        if self._rows_width is not None:
            # The width or the theme has changed. After a `redraw`, the strips of unchanged rows are still good.
            self._strips.clear()
        self._rows_width = width
        self._rows_ink = ink
        try:
            self._rows = self.draw(width, ink)
        except Exception as error:
            self._rows = ()
            app_of(self).widget_failed(self, error)
        return self._rows

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.rows(width))

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        base_style = self.rich_style
        rows = self.rows(width)
        line = rows[y] if y < len(rows) else BLANK
        selection = self.text_selection

        cached = self._strips.get(y)
        if cached is not None and selection is None:
            same_source = cached.line is line and cached.base_style == base_style
            if same_source and cached.strip.cell_length == width:
                return cached.strip

        shown = self._with_gutter(y, line)
        strip = Strip(Segment.apply_style(shown.segments, base_style))
        selected = None if selection is None else selection.get_span(y)
        if selected is not None:
            start, end = selected
            strip = self._shade_selection(strip, max(start, shown.margin), end)
        strip = strip.adjust_cell_length(width, base_style + line.fill).apply_offsets(0, y)

        if len(self._strips) > _MOST_CACHED_STRIPS:
            self._strips.clear()
        if selection is None:
            self._strips[y] = _CachedStrip(line, base_style, strip)
        return strip

    def get_selection(self, selection: Selection) -> tuple[str, str] | None:
        """Return the selected text without its decoration, and with wrapped lines joined again."""
        rows = self.rows()
        first_row = selection.start.y if selection.start else 0
        end_row = min(selection.end.y + 1, len(rows)) if selection.end else len(rows)
        parts = []
        for y in range(first_row, end_row):
            line = self._with_gutter(y, rows[y])
            start, end = selection.get_span(y) or (0, 0)
            if end < 0:
                end = len(line.text)
            parts.append(line.text[max(start, line.margin) : end])
            parts.append(line.glue)
        # The last row's glue joins it to nothing.
        return "".join(parts[:-1]), "\n"

    def select_first(self, text: str) -> int:
        """Select the first match of `text`, in any letter case, and return its row. 0 if there is none."""
        pattern = re.compile(re.escape(text), re.IGNORECASE)
        for y, line in enumerate(self.rows()):
            if match := pattern.search(self._with_gutter(y, line).text):
                selection = Selection(Offset(match.start(), y), Offset(match.end(), y))
                self.call_later(setattr, self.screen, "selections", {self: selection})
                return y
        return 0

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if url := event.style.meta.get("url"):
            event.stop()
            app_of(self).follow_link(url)

    def _with_gutter(self, y: int, line: Line) -> Line:
        mark = self.gutter_for(y, app_of(self).ink)
        if mark is None:
            return line
        return line._replace(segments=(mark, *line.segments), margin=line.margin + len(mark.text))

    def _shade_selection(self, strip: Strip, start: int, end: int) -> Strip:
        """Give the selection's background to the characters from `start` to `end`. An `end` of -1 is the row's end.

        A selection counts characters, where a Strip's own methods count cells.
        """
        shade = Style(bgcolor=self.screen.get_component_rich_style("screen--selection").bgcolor)
        segments = []
        offset = 0
        for text, style, _ in strip:
            first = max(start - offset, 0)
            last = len(text) if end < 0 else end - offset
            last = max(first, last)
            if before := text[:first]:
                segments.append(Segment(before, style))
            if inside := text[first:last]:
                segments.append(Segment(inside, style + shade if style else shade))
            if after := text[last:]:
                segments.append(Segment(after, style))
            offset += len(text)
        return Strip(segments)
