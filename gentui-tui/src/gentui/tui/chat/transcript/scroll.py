"""A scrolling container that holds only a part of its content, with a scrollbar that stands for all of it."""

from __future__ import annotations

from textual.scrollbar import ScrollBar, ScrollTo
from textual.widget import Widget

from gentui.tui.kit.textual_internals import ManualScrollbar


class PartialScroll(ManualScrollbar):
    @property
    def rows_outside(self) -> tuple[int, int]:
        """A guess at the rows above and below what is mounted."""
        raise NotImplementedError

    def jump(self, rows: int) -> None:
        """Go this many rows past the end of what is mounted or, if negative, before its start."""
        raise NotImplementedError

    def set_position(self, y: float) -> None:
        """Scroll in the middle of a layout, when no watcher may run."""
        self.set_reactive(Widget.scroll_y, max(y, 0))
        self.set_reactive(Widget.scroll_target_y, max(y, 0))
        self.vertical_scrollbar.set_reactive(ScrollBar.position, self.rows_outside[0] + self.scroll_y)

    def place_scrollbar(self) -> None:
        above, below = self.rows_outside
        self.vertical_scrollbar.window_virtual_size = above + self.virtual_size.height + below
        self.vertical_scrollbar.position = above + self.scroll_y

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.place_scrollbar()

    def on_scroll_to(self, message: ScrollTo) -> None:
        """The scrollbar has been dragged."""
        message.stop().prevent_default()
        above, below = self.rows_outside
        y = int((message.y or 0) - above)
        if y < 0 and above:
            self.jump(y)
        elif y > self.max_scroll_y + self.size.height or (below and y >= self.max_scroll_y + below):
            self.jump(y - self.max_scroll_y)
        else:
            self.scroll_to(y=y, animate=False, immediate=True)
