"""`show_table`: a window onto any number of rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span, width_of
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.widgets.generic import GenericCard
from gentui_core.contract import Table, as_text, read_table
from gentui_core.text import count, one_line

_ROWS = 12
_WIDEST_CELL = 60


class Grid(LinesView, can_focus=True):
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
        Binding("home", "slide(-1000000000, 0)"),
        Binding("end", "slide(1000000000, 0)"),
    ]

    def __init__(self, table: Table, drafts: dict[str, Any]) -> None:
        super().__init__()
        self._table = table
        self._drafts = drafts
        self._widths: dict[int, int] = {}
        self._more_to_the_right = False

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        table, (top, left) = self._table, self._drafts.get("corner", (0, 0))
        columns: dict[int, int] = {}
        for index in range(left, len(table.columns)):
            size = min(self._width(index), width)
            if columns and sum(columns.values()) + 3 * len(columns) + size > width:
                break
            columns[index] = size
        self._more_to_the_right = left + len(columns) < len(table.columns)
        rows = table.rows[top : top + _ROWS]
        lines = [self._row(table.columns, columns, ink, heading=True)]
        lines.append(Line([Segment("─┼─".join("─" * size for size in columns.values()), ink.faint)]))
        lines += [self._row(row, columns, ink) for row in rows]
        notes = [f"rows {top + 1:,}–{top + len(rows):,} of {len(table.rows):,}"] * (len(table.rows) > _ROWS)
        notes += [f"columns {left + 1}–{left + len(columns)} of {len(table.columns)}"] * (
            len(columns) < len(table.columns)
        )
        self.can_focus = bool(notes)
        notes += ["arrows scroll" if self.has_focus else "click or tab here to scroll"] * bool(notes)
        if any(self._width(index) >= min(_WIDEST_CELL, width) for index in columns):
            notes.append("expand the card for whole cells")
        return [*lines, Line(clip([Segment(" · ".join(notes), ink.muted)], width))] if notes else lines

    def action_slide(self, rows: int, columns: int) -> None:
        top, left = self._drafts.get("corner", (0, 0))
        columns = columns if columns < 0 or self._more_to_the_right else 0
        self._drafts["corner"] = (max(min(top + rows, len(self._table.rows) - _ROWS), 0), max(left + columns, 0))
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        event.stop()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -3)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 3)

    def _wheel(self, event: events.MouseEvent, rows: int) -> None:
        """Only once chosen, or a long table would trap the wheel as it passes under the pointer."""
        if self.has_focus:
            event.stop()
            self.action_slide(rows, 0)

    def _width(self, index: int) -> int:
        if index not in self._widths:
            cells = {as_text(row[index]) for row in (self._table.columns, *self._table.rows) if index < len(row)}
            self._widths[index] = min(max(cell_len(one_line(cell, _WIDEST_CELL)) for cell in cells) or 1, _WIDEST_CELL)
        return self._widths[index]

    def _row(self, row: Sequence[Any], columns: dict[int, int], ink: Ink, heading: bool = False) -> Line:
        segments: list[Segment] = []
        for index, size in columns.items():
            value = row[index] if index < len(row) else None
            cell = clip([span(one_line(as_text(value), _WIDEST_CELL), ink.primary + BOLD if heading else None)], size)
            padding = Segment(" " * (size - width_of(cell)))
            first = self._table.rows[0] if heading and self._table.rows else row
            is_number = index < len(first) and type(first[index]) in (int, float)
            segments += [Segment(" │ ", ink.faint)] * bool(segments) + (
                [padding, *cell] if is_number else [*cell, padding]
            )
        return Line(segments)


class TableCard(GenericCard):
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
        return super().preview(width, ink) if self._table is None or self.call.status == "failed" else []
