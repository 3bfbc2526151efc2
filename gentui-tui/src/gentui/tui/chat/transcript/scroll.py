"""A scrolling container that holds only a part of its content, with a scrollbar that stands for all of it."""

from __future__ import annotations

from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from rich.segment import Segment
from textual.geometry import Region
from textual.scrollbar import ScrollBar, ScrollBarRender, ScrollTo
from textual.widget import Widget

from gentui.tui.kit.textual_internals import ManualScrollbar


class _BarPlace(NamedTuple):
    height: int = 0
    all_rows: int = 0
    position: float = 0


@lru_cache(maxsize=2)
def _cells_of(place: _BarPlace) -> list[Segment]:
    """Return a scrollbar's cells from the top down, in colours that only serve to compare them."""
    window = place.height if place.height < place.all_rows else 0
    return list(ScrollBarRender.render_bar(place.height, place.all_rows, window, place.position).segments)


class PartialScroll(ManualScrollbar):
    """A subclass estimates how much lies outside what it has mounted, and goes there when told to `jump`."""

    _bar_place = _BarPlace()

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
        """Size and place the scrollbar as if all the content were mounted, and paint the cells that this changes."""
        above = self.rows_above
        place = _BarPlace(
            height=self.container_size.height,
            all_rows=above + self.virtual_size.height + self.rows_below,
            position=above + self.scroll_y,
        )
        bar = self.vertical_scrollbar
        bar.set_reactive(ScrollBar.window_size, place.height)
        bar.set_reactive(ScrollBar.window_virtual_size, place.all_rows)
        bar.set_reactive(ScrollBar.position, place.position)
        if place == self._bar_place:
            return
        cells = zip_longest(_cells_of(self._bar_place), _cells_of(place))
        changed = [Region(0, y, bar.thickness, 1) for y, (before, after) in enumerate(cells) if before != after]
        self._bar_place = place
        if changed:
            bar.refresh(*changed)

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
