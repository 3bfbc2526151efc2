"""The widget that paints a card, with a cursor and clicks for the tree among its rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rich.segment import Segment
from textual import events
from textual.message import Message

from gentui.reading.results.outline import Path
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lazy import joined
from gentui.tui.kit.draw.lines import Line, indent
from gentui.tui.kit.draw.view import Draw, LinesView
from gentui.tui.widgets.results.tree import Row
from gentui.tui.widgets.state import ViewState

# A card's rows are put together by its subclasses, so the tree is found among them by this empty segment.
_TREE_START = Segment("")


class CardView(LinesView):
    """Paints what `draw` returns. A card passes its result's rows through `take_tree` while it draws.

    `reveal` opens the way to a text in the result, and returns the path at which it is.
    """

    class Revealed(Message):
        """Parts have been opened to show the text `sought`."""

        def __init__(self, sought: str) -> None:
            super().__init__()
            self.sought = sought

    class Folded(Message):
        """The user has opened or folded a part, which is now in `rows` of this widget."""

        def __init__(self, rows: range) -> None:
            super().__init__()
            self.rows = rows

    def __init__(self, draw: Draw, state: Callable[[], ViewState], reveal: Callable[[str], Path | None]) -> None:
        super().__init__(draw)
        self.tree_rows: Sequence[Row] = ()
        self.can_fold = False
        """Whether a tree with parts that fold is shown."""
        self.shows_cursor = False
        self._state = state
        self._reveal = reveal
        self._tree_top = 0

    @property
    def cursor_row(self) -> Row | None:
        cursor = self._cursor
        return None if cursor is None else self.tree_rows[cursor]

    @property
    def cursor_y(self) -> int:
        """The row of this widget that the keyboard is on."""
        cursor = self._cursor
        return 0 if cursor is None else self._tree_top + cursor

    @property
    def _cursor(self) -> int | None:
        cursor = self._state().cursor
        return None if cursor is None or not self.can_fold else min(cursor, len(self.tree_rows) - 1)

    def take_tree(self, rows: Sequence[Row], ink: Ink) -> list[Line]:
        """Remember the rows of a result, and return them behind a corner."""
        self.tree_rows = rows
        self.can_fold = any(row.is_open is not None for row in rows)
        lines = indent([row.line for row in rows], Segment("└ ", ink.faint))
        if lines:
            lines[0] = lines[0]._replace(segments=(*lines[0].segments, _TREE_START))
        return lines

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        self.tree_rows = ()
        self.can_fold = False
        lines = super().draw(width, ink)
        if not self.tree_rows:
            return lines
        # From below, since the arguments above the tree can be very long.
        lowest_first = range(len(lines) - len(self.tree_rows), -1, -1)
        starts = (y for y in lowest_first if any(part is _TREE_START for part in lines[y].segments))
        self._tree_top = next(starts, 0)
        if not self.shows_cursor or self._cursor is None:
            return lines
        y = self.cursor_y
        line = lines[y]
        shaded = list(Segment.apply_style(line.segments, ink.cursor))
        return joined(lines[:y], [line._replace(segments=shaded, fill=ink.cursor)], lines[y + 1 :])

    def move_cursor(self, step: int, in_view: range) -> None:
        """Move by some rows. Above the tree is the card itself, and a cursor that is out of view comes into it."""
        y = self._tree_top - 1 if self._cursor is None else self.cursor_y
        if in_view and self.cursor_y not in in_view and abs(step) == 1:
            y = max(in_view[0] if step > 0 else in_view[-1], self._tree_top)
        else:
            y += step
        self._put_cursor(None if y < self._tree_top else min(y - self._tree_top, len(self.tree_rows) - 1))

    def fold_at_cursor(self, *, opened: bool) -> None:
        """Open or fold the part under the cursor. If it is so already, go down into it, or up to its parent."""
        row = self.cursor_row
        if row is not None and row.is_open is (not opened):
            self._fold(row.path, opened=opened)
            self._put_cursor(self._first_row_of(row.path))
        elif opened and (row is None or row.is_open):
            self.move_cursor(1, range(0))
        elif not opened and row is not None:
            self._put_cursor(self._first_row_of(row.path[:-1]) if len(row.path) > 1 else None)

    def select_first(self, text: str) -> int:
        """Select a match, and return its row. If it is folded away, open the way to it and ask to be called again."""
        state = self._state()
        before = (state.raw, dict(state.folds))
        rows = self.rows()
        outside_the_tree = rows[: self._tree_top] if self.tree_rows else rows
        path = None if _holds(outside_the_tree, text) else self._reveal(text)
        if (state.raw, state.folds) != before:
            # This is the middle of a layout, in which the height must not change.
            self.call_later(self._show_revealed, text)
            return 0
        return super().select_first(text) or self._row_near(text, path)

    def on_click(self, event: events.Click) -> None:
        """Fold the part that is clicked. A click outside the tree is left to the card."""
        offset = event.get_content_offset(self)
        index = -1 if offset is None else offset.y - self._tree_top
        if not (self.can_fold and 0 <= index < len(self.tree_rows) and self.tree_rows[index].path):
            return
        event.stop()
        row = self.tree_rows[index]
        is_end_of_drag = bool(self.screen.selections)
        if row.is_open is not None and event.chain == 1 and not is_end_of_drag:
            self._state().cursor = None
            self._fold(row.path, opened=not row.is_open)

    def _row_near(self, text: str, path: Path | None) -> int:
        """Return the row for a match that no one row holds: it is wrapped, or is not drawn as it was sent."""
        rows = self.rows()
        for y in range(len(rows)):
            if _holds(rows[y : y + 2], text):
                return y
        index = None if path is None else self._first_row_of(path)
        return 0 if index is None else self._tree_top + index

    def _show_revealed(self, text: str) -> None:
        self.redraw()
        self.post_message(self.Revealed(text))

    def _fold(self, path: Path, *, opened: bool) -> None:
        self._state().folds[path] = opened
        self.redraw()
        inside = [index for index, row in enumerate(self.tree_rows) if row.path[: len(path)] == path]
        self.post_message(self.Folded(range(self._tree_top + inside[0], self._tree_top + inside[-1] + 1)))

    def _put_cursor(self, index: int | None) -> None:
        self._state().cursor = index
        self.redraw()

    def _first_row_of(self, path: Path) -> int | None:
        return next((index for index, row in enumerate(self.tree_rows) if row.path == path), None)


def _holds(lines: Sequence[Line], text: str) -> bool:
    joined = "".join(line.text[line.margin :] + line.glue for line in lines)
    return text.lower() in joined.lower()
