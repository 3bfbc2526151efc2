"""The widget under nearly everything on screen: it paints rows that were laid out once."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Offset, Region, Size
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import BLANK, Line
from gentui.tui.kit.textual_internals import KeepsPaintedRows

if TYPE_CHECKING:
    from gentui.tui.kit.app import SafeApp

Draw = Callable[[int, Ink], Sequence[Line]]

_MOST_PAINTED_ROWS = 200
"""Past this many, the painted rows are forgotten, since most of them have left the screen."""


class _Painted(NamedTuple):
    """What a row was painted from."""

    line: Line
    mark: Segment | None


def app_of(widget: Widget) -> SafeApp:
    """Return a widget's app, with the type that all of our apps have."""
    return cast("SafeApp", widget.app)


class LinesView(KeepsPaintedRows):
    """Shows the rows that `draw` returns, and lets the user select and copy them.

    Override `draw`, or pass one. It is called again after `redraw`, a resize or a change of theme.
    It may return `LazyRows` of any height, so a frame must neither copy all the rows nor go through them.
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
        self._painted: dict[int, _Painted] = {}
        """The rows of which Textual may hold a painted copy."""
        self._is_in_frame = False
        """Whether Textual is asking for rows that it will keep, and not for what is under the mouse."""
        self._base_style: Style | None = None
        """The widget's own style, once it has been found for this frame. That costs more than painting a row."""

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        return self._draw(width, ink) if self._draw else ()

    def gutter_for(self, y: int, ink: Ink) -> Segment | None:
        """Return the mark to put before a row. A subclass that has one leaves room for it in `draw`."""
        return None

    def redraw(self) -> None:
        """Draw the rows again, and paint those that have changed.

        Laying the screen out again is the costly part, so that is asked for only if the height has changed.
        """
        width = self._rows_width
        old_height = len(self._rows)
        self._rows_width = None
        if width is None:
            self._painted.clear()
            self.refresh(layout=True)
            return
        rows = self.rows(width)
        if len(rows) != old_height:
            self.refresh(repaint=False, layout=True)
        if len(self._painted) > _MOST_PAINTED_ROWS:
            self._painted.clear()
            self.refresh()
        elif changed := self._forget_changed_rows(rows):
            self.refresh(*[Region(0, y, width, 1) for y in changed])

    def rows(self, width: int | None = None) -> Sequence[Line]:
        """Return the rows for `width`, or for the last width used. They are drawn only if they are out of date."""
        width = width or self._rows_width or self.size.width
        ink = app_of(self).ink
        up_to_date = width == self._rows_width and ink is self._rows_ink
        if up_to_date or width <= 0:
            return self._rows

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

    def render_lines(self, crop: Region) -> list[Strip]:
        self._is_in_frame = True
        try:
            return super().render_lines(crop)
        finally:
            self._is_in_frame = False
            self._base_style = None

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        rows = self.rows(width)
        line = rows[y] if y < len(rows) else BLANK
        mark = self.gutter_for(y, app_of(self).ink)
        base_style = self.rich_style if self._base_style is None else self._base_style
        if self._is_in_frame:
            self._base_style = base_style
            self._painted[y] = _Painted(line, mark)

        shown = _with_mark(line, mark)
        strip = Strip(Segment.apply_style(shown.segments, base_style))
        selection = self.text_selection
        selected = None if selection is None else selection.get_span(y)
        if selected is not None:
            start, end = selected
            strip = self._shade_selection(strip, max(start, shown.margin), end)
        return strip.adjust_cell_length(width, base_style + line.fill).apply_offsets(0, y)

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
        return _with_mark(line, self.gutter_for(y, app_of(self).ink))

    def _forget_changed_rows(self, rows: Sequence[Line]) -> list[int]:
        """Return the painted rows that are now different, and forget them."""
        ink = app_of(self).ink
        changed = []
        for y, painted in self._painted.items():
            line = rows[y] if y < len(rows) else BLANK
            if line != painted.line or self.gutter_for(y, ink) != painted.mark:
                changed.append(y)
        for y in changed:
            del self._painted[y]
        return changed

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


def _with_mark(line: Line, mark: Segment | None) -> Line:
    if mark is None:
        return line
    return line._replace(segments=(mark, *line.segments), margin=line.margin + len(mark.text))
