"""The Events page: every frame as it was sent, and what happened around it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import ClassVar

from rich.segment import Segment
from textual.binding import Binding, BindingType

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import span
from gentui.tui.kit.draw.rows import RowList
from gentui.tui.kit.draw.view import app_of
from gentui.tui.shell.inspector.detail import Detail
from gentui.tui.shell.inspector.entries import entry_row, entry_text, entry_title
from gentui.tui.shell.inspector.folds import Deltas, EventRows
from gentui.tui.shell.inspector.log import Entry, Log
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.text import one_line


class EventsPage(RowList[Entry | Deltas]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("c", "copy"), Binding("w", "next_warning")]

    def __init__(self, log: Log, secrets: Sequence[str]) -> None:
        super().__init__(self._draw_event_row, "No events to show.")
        self._event_log = log
        self._secrets = secrets
        self._event_rows = EventRows(log)
        self._words: list[str] = []
        self._following = True
        """Whether the cursor moves on to each new entry."""
        self._synced_revision: int | None = None

    def set_filter(self, text: str) -> None:
        self._words = text.casefold().split()
        self._following = True
        self._synced_revision = None
        self.sync()

    def sync(self) -> None:
        """List the entries that pass the filter, with the cursor on the newest or on the one that it was on."""
        log = self._event_log
        log.collect()
        if log.revision == self._synced_revision:
            return
        self._synced_revision = log.revision
        rows = self._event_rows.rows(self._words)
        if self._following:
            cursor = len(rows) - 1
        elif self.current in rows:
            cursor = rows.index(self.current)
        else:
            cursor = self.cursor
        self.set_entries(rows, cursor)

    def describe_totals(self) -> str:
        """Say how many entries there are, how many pass the filter, and how many have been dropped."""
        log = self._event_log
        text = app_of(self).count(len(log.entries), "{} entry", "{} entries")
        if self._words:
            text = f"{self._event_rows.matching:,} of {text}"
        if log.dropped:
            text += f" · {log.dropped:,} older dropped"
        return text

    def action_copy(self) -> None:
        """Copy the entry under the cursor, or a run of deltas with a frame to a line."""
        row = self.current
        if row is not None:
            entries = row.entries if isinstance(row, Deltas) else [row]
            app_of(self).copy_and_tell("\n".join(entry_text(entry, self._secrets) for entry in entries))

    def action_next_warning(self) -> None:
        """Move to the next entry that has a warning, or after the last one, to the first."""
        marked = [index for index, row in enumerate(self.entries) if isinstance(row, Entry) and row.warnings]
        if not marked:
            return
        later = [index for index in marked if index > self.cursor]
        target = later[0] if later else marked[0]
        self.action_move(target - self.cursor)

    def on_row_list_moved(self) -> None:
        self._following = self.cursor == len(self.entries) - 1

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        """Open an entry as a tree, or open or close a run of deltas."""
        chosen.stop()
        row = chosen.row
        if isinstance(row, Entry):
            notes = [f"{warning.message}. {warning.fix}" for warning in row.warnings]
            self.app.push_screen(Detail(entry_title(row), entry_text(row, self._secrets), notes))
            return
        row.is_open = not row.is_open
        self._following = False
        self._synced_revision = None
        self.sync()
        if row.is_open:
            self.show_at_top(self.cursor)

    def _draw_event_row(self, row: Entry | Deltas, width: int, ink: Ink) -> Sequence[Segment]:
        if isinstance(row, Entry):
            return entry_row(row, width, ink, self._secrets)
        first = row.entries[0]
        return [
            Segment(f"{first.elapsed:7.3f}", ink.muted),
            Segment("▾" if row.is_open else "▸", ink.primary),
            Segment(f"{first.number:>3} ", ink.muted),
            Segment(f"{row.event_type} ", ink.primary),
            Segment(f"×{len(row.entries):,} ", BOLD),
            span(one_line(to_json(_joined_deltas(row, width)), width), ink.muted),
        ]


def _joined_deltas(row: Deltas, width: int) -> str:
    """Return as much of what the deltas add up to as a row can show."""
    events = [parse_json(entry.text) for entry in islice(row.entries, width)]
    return "".join(str(event.get("delta") or "") for event in events if isinstance(event, dict))[:width]
