"""A list with a cursor that draws only the rows in view, however many there are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, clip
from gentui.tui.kit.draw.view import LinesView

Row = TypeVar("Row")

WHEEL_ROWS = 3
"""How far one notch of the mouse wheel moves."""


class RowList(LinesView, Generic[Row], can_focus=True):
    """Shows each entry as one row, which `draw_row` draws. With no entries, it shows the text `empty`."""

    DEFAULT_CSS = "RowList { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", "first"),
        Binding("end", "last"),
        Binding("enter", "choose"),
    ]

    class Chosen(Message):
        """The user has clicked a row, or pressed Enter on it."""

        def __init__(self, row: Any) -> None:
            super().__init__()
            self.row = row

    class Moved(Message):
        """The user has moved the cursor."""

    def __init__(self, draw_row: Callable[[Row, int, Ink], Sequence[Segment]], empty: str = "", **widget: Any) -> None:
        super().__init__(**widget)
        self._draw_row = draw_row
        self.empty = empty
        self.entries: Sequence[Row] = ()
        self.cursor = 0
        self._top = 0

    @property
    def current(self) -> Row | None:
        return self.entries[self.cursor] if self.entries else None

    def set_entries(self, entries: Sequence[Row], cursor: int = 0) -> None:
        """Replace the entries, and put the cursor on the one nearest to `cursor`."""
        self.entries = entries
        self.cursor = max(min(cursor, len(entries) - 1), 0)
        self.redraw()

    def show_at_top(self, index: int) -> None:
        """Put the cursor on an entry, and scroll so that as much as possible of what follows it is in view."""
        self._top = index
        self.set_entries(self.entries, index)

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        if not self.entries:
            return [Line([Segment(self.empty, ink.muted)])]
        height = max(self.size.height, 1)
        self._keep_cursor_in_view(height)
        lines = []
        for index in range(self._top, min(self._top + height, len(self.entries))):
            segments = clip(self._draw_row(self.entries[index], width, ink), width)
            fill = ink.cursor if index == self.cursor else None
            lines.append(Line(list(Segment.apply_style(segments, fill)), fill=fill))
        return lines

    def action_move(self, rows: int) -> None:
        self.set_entries(self.entries, self.cursor + rows)
        self.post_message(self.Moved())

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 1, 1))

    def action_first(self) -> None:
        self.action_move(-len(self.entries))

    def action_last(self) -> None:
        self.action_move(len(self.entries))

    def action_choose(self) -> None:
        if self.entries:
            self.post_message(self.Chosen(self.current))

    def on_resize(self) -> None:
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None:
            return
        clicked = self._top + offset.y
        if clicked < len(self.entries):
            self.action_move(clicked - self.cursor)
            self.action_choose()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.action_move(-WHEEL_ROWS)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.action_move(WHEEL_ROWS)

    def _keep_cursor_in_view(self, height: int) -> None:
        """Scroll as little as it takes to show the cursor, and to leave no empty rows under the last entry."""
        highest_top = min(self.cursor, len(self.entries) - height)
        lowest_top = max(self.cursor - height + 1, 0)
        self._top = max(min(self._top, highest_top), lowest_top)
