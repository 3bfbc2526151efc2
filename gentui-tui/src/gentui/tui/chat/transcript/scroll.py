"""A scrolling container that holds only a part of its content, with a scrollbar that stands for all of it."""

from __future__ import annotations

from textual.scrollbar import ScrollBar, ScrollTo
from textual.widget import Widget

from gentui.tui.kit.textual_internals import ManualScrollbar


class PartialScroll(ManualScrollbar):
    """A subclass estimates how much lies outside what it has mounted, and goes there when told to `jump`."""

    @property
    def rows_above(self) -> int:
        """An estimate of the rows above what is mounted."""
        raise NotImplementedError

    @property
    def rows_below(self) -> int:
        """An estimate of the rows below what is mounted."""
        raise NotImplementedError

    def jump(self, rows: int) -> None:
        """Go this many rows past the end of what is mounted or, if negative, before its start."""
        raise NotImplementedError

    def set_position(self, y: float) -> None:
        """Scroll without running a watcher, as is needed in the middle of a layout."""
        y = max(y, 0)
        self.set_reactive(Widget.scroll_y, y)
        self.set_reactive(Widget.scroll_target_y, y)
        self.vertical_scrollbar.set_reactive(ScrollBar.position, self.rows_above + self.scroll_y)

    def place_scrollbar(self) -> None:
        """Size and place the scrollbar as if all the content were mounted."""
        above = self.rows_above
        self.vertical_scrollbar.window_virtual_size = above + self.virtual_size.height + self.rows_below
        self.vertical_scrollbar.position = above + self.scroll_y

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.place_scrollbar()

    def on_scroll_to(self, message: ScrollTo) -> None:
        """Follow a drag of the scrollbar: scroll within what is mounted, or jump outside it."""
        message.stop().prevent_default()
        y = int((message.y or 0) - self.rows_above)
        rows_past_end = y - self.max_scroll_y
        at_very_end = 0 < self.rows_below <= rows_past_end
        if y < 0 and self.rows_above > 0:
            self.jump(y)
        elif rows_past_end > self.size.height or at_very_end:
            self.jump(rows_past_end)
        else:
            self.scroll_to(y=y, animate=False, immediate=True)
