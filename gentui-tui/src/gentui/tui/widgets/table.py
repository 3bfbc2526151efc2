"""`show_table`: a window onto any number of rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType

from gentui.tui.kit.draw.grid import SEPARATOR, Cell, grid_row, grid_rule
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span
from gentui.tui.kit.draw.rows import WHEEL_ROWS
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.widgets.generic import GenericCard
from gentui_core.contract import Table, as_text, read_table
from gentui_core.text import count, one_line

_ROWS = 12
_WIDEST_CELL = 60


class _Corner(NamedTuple):
    """The first row and the first column that are in view."""

    row: int = 0
    column: int = 0


class Grid(LinesView, can_focus=True):
    """Draws the part of a table that fits, and scrolls through the rest.

    It keeps its position in `drafts`, so that a card that is built again shows the same part.
    """

    DEFAULT_CSS = """
    Grid { margin-left: 2; }
    Grid:focus { background: $primary 8%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "slide(-1, 0)"),
        Binding("down", "slide(1, 0)"),
        Binding("left", "slide(0, -1)"),
        Binding("right", "slide(0, 1)"),
        Binding("pageup", f"slide(-{_ROWS}, 0)"),
        Binding("pagedown", f"slide({_ROWS}, 0)"),
        Binding("home", "first_rows"),
        Binding("end", "last_rows"),
    ]

    def __init__(self, table: Table, drafts: dict[str, Any]) -> None:
        super().__init__()
        self._table = table
        self._drafts = drafts
        self._column_widths: dict[int, int] = {}
        self._more_to_the_right = False

    @property
    def _corner(self) -> _Corner:
        corner: _Corner = self._drafts.get("corner", _Corner())
        return corner

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        table = self._table
        top, left = self._corner
        columns = self._columns_in_view(width)
        rows = table.rows[top : top + _ROWS]
        self._more_to_the_right = left + len(columns) < len(table.columns)

        lines = self._heading_lines(columns, ink)
        for row in rows:
            lines.append(_row_line(row, columns, ink, align_like=row))

        notes = self._position_notes(len(rows), len(columns))
        can_scroll = bool(notes)
        self.can_focus = can_scroll
        if can_scroll:
            notes.append("arrows scroll" if self.has_focus else "click or tab here to scroll")
        widest_cell = min(_WIDEST_CELL, width)
        if any(self._column_width(index) >= widest_cell for index in columns):
            notes.append("expand the card for whole cells")
        if notes:
            lines.append(Line(clip([Segment(" · ".join(notes), ink.muted)], width)))
        return lines

    def action_slide(self, rows: int, columns: int) -> None:
        """Scroll by a number of rows and columns, as far as the table goes."""
        top, left = self._corner
        highest_top = len(self._table.rows) - _ROWS
        top = max(min(top + rows, highest_top), 0)
        if columns < 0 or self._more_to_the_right:
            left = max(left + columns, 0)
        self._drafts["corner"] = _Corner(top, left)
        self.redraw()

    def action_first_rows(self) -> None:
        self.action_slide(-len(self._table.rows), 0)

    def action_last_rows(self) -> None:
        self.action_slide(len(self._table.rows), 0)

    def on_click(self, event: events.Click) -> None:
        event.stop()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -WHEEL_ROWS)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, WHEEL_ROWS)

    def _wheel(self, event: events.MouseEvent, rows: int) -> None:
        """Scroll, but only with the focus. Otherwise a long table would trap the wheel as it passes the pointer."""
        if self.has_focus:
            event.stop()
            self.action_slide(rows, 0)

    def _columns_in_view(self, width: int) -> dict[int, int]:
        """Return the width of each column that fits, by its index. The first one is cut to fit if need be."""
        columns: dict[int, int] = {}
        used = 0
        for index in range(self._corner.column, len(self._table.columns)):
            column_width = min(self._column_width(index), width)
            if used + column_width > width:
                break
            columns[index] = column_width
            used += column_width + len(SEPARATOR)
        return columns

    def _column_width(self, index: int) -> int:
        """Return the width of a column's widest cell. It is measured once, when the column is first needed."""
        if index not in self._column_widths:
            rows = (self._table.columns, *self._table.rows)
            texts = {as_text(row[index]) for row in rows if index < len(row)}
            widest = max(cell_len(one_line(text, _WIDEST_CELL)) for text in texts)
            self._column_widths[index] = min(max(widest, 1), _WIDEST_CELL)
        return self._column_widths[index]

    def _heading_lines(self, columns: dict[int, int], ink: Ink) -> list[Line]:
        """Draw the headings, aligned like the first row, and the rule under them."""
        table = self._table
        first_row = table.rows[0] if table.rows else table.columns
        headings = _row_line(table.columns, columns, ink, align_like=first_row, style=ink.primary + BOLD)
        return [headings, grid_rule(columns.values(), ink)]

    def _position_notes(self, rows_shown: int, columns_shown: int) -> list[str]:
        """Say which rows and which columns are in view, unless all of them are."""
        table = self._table
        top, left = self._corner
        notes = []
        if len(table.rows) > _ROWS:
            notes.append(f"rows {top + 1:,}–{top + rows_shown:,} of {len(table.rows):,}")
        if columns_shown < len(table.columns):
            notes.append(f"columns {left + 1}–{left + columns_shown} of {len(table.columns)}")
        return notes


class TableCard(GenericCard):
    """Shows a table's title and size, and the table in a Grid."""

    _table: Table | None = None

    def on_end(self, args: dict[str, Any]) -> None:
        self._table = read_table(args)
        self.show(Grid(self._table, self.state.drafts))

    def title(self, width: int, ink: Ink) -> list[Segment]:
        if self._table is None:
            return super().title(width, ink)
        title = span(one_line(self._table.title, width) or "Table", BOLD)
        return [title, Segment(f"  {count(len(self._table.rows), 'row')}", ink.muted)]

    def preview(self, width: int, ink: Ink) -> Sequence[Line]:
        if self._table is None or self.call.status == "failed":
            return super().preview(width, ink)
        return []


def _row_line(
    row: Sequence[Any], columns: dict[int, int], ink: Ink, *, align_like: Sequence[Any], style: Style | None = None
) -> Line:
    """Draw one row of a table. A cell is aligned to the right where `align_like` has a number."""
    cells = []
    for index, column_width in columns.items():
        text = one_line(as_text(_value_at(row, index)), _WIDEST_CELL)
        # `isinstance` would take true and false for numbers.
        is_number = type(_value_at(align_like, index)) in (int, float)
        cells.append(Cell([span(text, style)], column_width, to_the_right=is_number))
    return grid_row(cells, ink)


def _value_at(row: Sequence[Any], index: int) -> Any:
    """Return a row's value in a column, or None if the row is too short."""
    return row[index] if index < len(row) else None
