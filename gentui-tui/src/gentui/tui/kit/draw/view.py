"""The widget under nearly everything on screen: it paints rows that were laid out once."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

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


def app_of(widget: Widget) -> SafeApp:
    return cast("SafeApp", widget.app)


class LinesView(Widget):
    """Override `draw`, or pass one. It is called again after `redraw`, a resize or a change of theme."""

    DEFAULT_CSS = "LinesView { height: auto; width: 1fr; }"

    def __init__(self, draw: Draw | None = None, **widget: Any) -> None:
        super().__init__(**widget)
        self.auto_links = False
        self._draw = draw
        self._rows: Sequence[Line] = ()
        self._drawn_for: tuple[int, Ink] | None = None
        self._strips: dict[int, tuple[Line, Style, Strip]] = {}

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        return self._draw(width, ink) if self._draw else ()

    def gutter_for(self, y: int, ink: Ink) -> Segment | None:
        """A mark before a row. A subclass that has one leaves room for it in `draw`."""
        return None

    def redraw(self) -> None:
        """Laying the screen out again is the costly part, so that is asked for only if the height has changed."""
        drawn_for, height = self._drawn_for, len(self._rows)
        self._drawn_for = None
        self.refresh(layout=drawn_for is None or len(self.rows(drawn_for[0])) != height)

    def rows(self, width: int | None = None) -> Sequence[Line]:
        key = (width or (self._drawn_for[0] if self._drawn_for else self.size.width), app_of(self).ink)
        if key != self._drawn_for and key[0] > 0:
            if self._drawn_for is not None:
                self._strips.clear()
            self._drawn_for = key
            try:
                self._rows = self.draw(*key)
            except Exception as error:
                self._rows = ()
                app_of(self).widget_failed(self, error)
        return self._rows

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.rows(width))

    def render_line(self, y: int) -> Strip:
        width, base = self.size.width, self.rich_style
        rows = self.rows(width)
        line = rows[y] if y < len(rows) else BLANK
        selection = self.text_selection
        known = self._strips.get(y)
        if known and known[0] is line and known[1] == base and selection is None and known[2].cell_length == width:
            return known[2]
        line_with_gutter = self._decorated(y, line)
        strip = Strip(Segment.apply_style(line_with_gutter.segments, base))
        if selection is not None and (columns := selection.get_span(y)) is not None:
            strip = self._selected(strip, max(columns[0], line_with_gutter.margin), columns[1])
        strip = strip.adjust_cell_length(width, base + line.fill).apply_offsets(0, y)
        if len(self._strips) > 400:
            self._strips.clear()
        if selection is None:
            self._strips[y] = (line, base, strip)
        return strip

    def get_selection(self, selection: Selection) -> tuple[str, str] | None:
        rows = self.rows()
        last = min(selection.end.y + 1, len(rows)) if selection.end else len(rows)
        parts = []
        for y in range(selection.start.y if selection.start else 0, last):
            line = self._decorated(y, rows[y])
            start, end = selection.get_span(y) or (0, 0)
            parts += [line.text[max(start, line.margin) : None if end < 0 else end], line.glue]
        return "".join(parts[:-1]), "\n"

    def select_first(self, text: str) -> int:
        """Select the first match of `text`, in any letter case, and return its row. 0 if there is none."""
        pattern = re.compile(re.escape(text), re.IGNORECASE)
        for y, line in enumerate(self.rows()):
            if match := pattern.search(self._decorated(y, line).text):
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

    def _decorated(self, y: int, line: Line) -> Line:
        mark = self.gutter_for(y, app_of(self).ink)
        return (
            line
            if mark is None
            else line._replace(segments=(mark, *line.segments), margin=line.margin + len(mark.text))
        )

    def _selected(self, strip: Strip, start: int, end: int) -> Strip:
        """A selection counts characters, where a Strip's own methods count cells."""
        mark = Style(bgcolor=self.screen.get_component_rich_style("screen--selection").bgcolor)
        segments, offset = [], 0
        for text, style, _ in strip:
            first, last = max(start - offset, 0), len(text) if end < 0 else max(end - offset, 0)
            last = max(first, last)
            pieces = ((text[:first], style), (text[first:last], style + mark if style else mark), (text[last:], style))
            segments += [Segment(piece, piece_style) for piece, piece_style in pieces if piece]
            offset += len(text)
        return Strip(segments)
