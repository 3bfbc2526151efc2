"""The inspector: every frame as it was sent, the state, and each run's figures."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from gentui.tui.kit.draw.data import pretty
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, spread
from gentui.tui.kit.draw.rows import RowList
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.focus import FocusArea
from gentui.tui.kit.picker import SearchInput
from gentui.tui.kit.textual_internals import Guarded
from gentui.tui.shell.inspector.detail import Detail
from gentui.tui.shell.inspector.entries import entry_matches, entry_row, entry_text, entry_title
from gentui.tui.shell.inspector.log import Entry, Log
from gentui.tui.shell.inspector.reports import run_report, state_report

if TYPE_CHECKING:
    from gentui_core import Session

# While a run goes on, a report is drawn again no more often than this.
_REPORT_SECONDS = 0.5
_NARROWEST_REPORT = 20


class Page(Enum):
    """The inspector's pages, numbered in the order of their tabs."""

    EVENTS = 0
    STATE = 1
    RUNS = 2


class _ListSettings(NamedTuple):
    """All that the list's rows depend on, apart from the log."""

    page: Page
    filter: str
    width: int
    ink: Ink


class Inspector(Guarded, Vertical):
    """A pane with tabs over one list. The list holds the log's entries on the Events page, and lines on the others."""

    FOCUS_AREA = FocusArea.INSPECTOR
    DEFAULT_CSS = """
    Inspector {
        width: 1fr; padding: 0 1; border: round $foreground 25%;
        border-title-style: bold; border-title-color: $text-secondary;
    }
    Inspector:focus-within { border: round $secondary; }
    Inspector SearchInput, Inspector SearchInput:focus {
        height: 1; padding: 0 1; border: none; background: $foreground 7%;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)"),
        Binding("right", "turn(1)"),
        Binding("slash", "filter"),
        Binding("c", "copy"),
        Binding("w", "next_warning"),
    ]

    def __init__(self, log: Log, session: Callable[[], Session | None], secrets: Sequence[str], *, focus: bool) -> None:
        super().__init__(id="inspector")
        self.border_title = "Inspector"
        self._event_log = log
        self._session = session
        self._secrets = secrets
        self._take_focus = focus
        self._page = Page.EVENTS
        self._following = True
        """Whether the cursor moves on to each new entry."""
        self._synced_revision: int | None = None
        self._synced_settings: _ListSettings | None = None
        self._reported_at = 0.0
        self._matches: dict[Entry, bool] = {}
        """Whether each entry passes the filter, so that only new entries need testing."""
        self._tabs = LinesView(self._draw_tabs)
        self.filter = SearchInput(placeholder="/ filter by type or text; -word hides", select_on_focus=False)
        self.list = RowList[Any](self._row, "Nothing here yet.")

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self.filter
        yield self.list

    def on_mount(self) -> None:
        self.filter.intercept = self._filter_key
        if self._take_focus:
            self.screen.set_focus(self.list)

    def on_resize(self) -> None:
        self.call_after_refresh(self.sync)

    def sync(self) -> None:
        """Bring the list up to date with the log, if either has changed."""
        log = self._event_log
        log.collect()
        settings = _ListSettings(self._page, self.filter.value, self.list.size.width, app_of(self).ink)
        same_settings = settings == self._synced_settings
        if not self.is_mounted or (same_settings and log.revision == self._synced_revision):
            return

        session = self._session()
        if self._page is Page.EVENTS or session is None:
            self._show_entries()
        else:
            reported_lately = time.monotonic() - self._reported_at < _REPORT_SECONDS
            if same_settings and session.running and reported_lately:
                return
            self._show_report(session, settings)
        self._synced_revision = log.revision
        self._synced_settings = settings
        self._tabs.redraw()

    def action_turn(self, step: int) -> None:
        """Go to the next page or the one before, round and round."""
        self._open_page(Page((self._page.value + step) % len(Page)))

    def action_filter(self) -> None:
        if self._page is Page.EVENTS:
            self.filter.focus()

    def action_copy(self) -> None:
        """Copy the entry under the cursor, or else the state, or else the whole page."""
        row = self.list.current
        session = self._session()
        if isinstance(row, Entry):
            text = entry_text(row, self._secrets)
        elif self._page is Page.STATE and session is not None:
            text = pretty(session.conversation.state)
        else:
            text = "\n".join(line.text for line in self.list.entries)
        app_of(self).copy_and_tell(text)

    def action_next_warning(self) -> None:
        """Move to the next entry that has a warning, or after the last one, to the first."""
        cursor = self.list.cursor
        marked = [index for index, row in enumerate(self.list.entries) if isinstance(row, Entry) and row.warnings]
        if not marked:
            return
        later = [index for index in marked if index > cursor]
        target = later[0] if later else marked[0]
        self.list.action_move(target - cursor)

    def on_click(self, event: events.Click) -> None:
        clicked_tab = event.style.meta.get("page")
        if clicked_tab is not None:
            self._open_page(Page(clicked_tab))

    def on_input_changed(self) -> None:
        self._matches = {}
        self._following = True
        self.sync()

    def on_row_list_moved(self) -> None:
        self._following = self.list.cursor == len(self.list.entries) - 1

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        """Open the chosen entry as a tree, or on the State page, the state."""
        row = chosen.row
        session = self._session()
        if isinstance(row, Entry):
            notes = [f"{warning.message}. {warning.fix}" for warning in row.warnings]
            self.app.push_screen(Detail(entry_title(row), entry_text(row, self._secrets), notes))
        elif self._page is Page.STATE and session is not None:
            self.app.push_screen(Detail("state", pretty(session.conversation.state)))

    def _open_page(self, page: Page) -> None:
        self._page = page
        self._following = True
        self.filter.display = page is Page.EVENTS
        self.list.set_entries([])
        self.list.focus()
        self.sync()

    def _show_entries(self) -> None:
        """List the entries that pass the filter, with the cursor on the newest or on the one that it was on."""
        entries = self._filtered_entries()
        if self._following:
            cursor = len(entries) - 1
        elif self.list.current in entries:
            cursor = entries.index(self.list.current)
        else:
            cursor = 0
        self.list.set_entries(entries, cursor)

    def _show_report(self, session: Session, settings: _ListSettings) -> None:
        self._reported_at = time.monotonic()
        width = max(settings.width, _NARROWEST_REPORT)
        if settings.page is Page.STATE:
            lines = state_report(session.conversation, width, settings.ink)
        else:
            lines = run_report(session, session.runs, width, settings.ink)
        self.list.set_entries(lines, self.list.cursor)

    def _filter_key(self, event: events.Key) -> bool:
        """Move the focus to the list on a key that leaves the filter, and return whether this was one."""
        if event.key in ("enter", "down", "up", "escape"):
            self.list.focus()
            return True
        return False

    def _filtered_entries(self) -> list[Entry]:
        words = self.filter.value.casefold().split()
        if not words:
            return list(self._event_log.entries)
        # The table is built anew, so that it forgets the entries that the log has dropped.
        known = self._matches
        matches = {}
        for entry in self._event_log.entries:
            matches[entry] = known[entry] if entry in known else entry_matches(entry, words)
        self._matches = matches
        return [entry for entry, matched in matches.items() if matched]

    def _draw_tabs(self, width: int, ink: Ink) -> Sequence[Line]:
        tabs = []
        for page in Page:
            style = ink.secondary + BOLD + Style(reverse=True) if page is self._page else ink.muted
            tabs.append(Segment(f" {page.name.title()} ", style + Style(meta={"page": page.value})))
        totals = []
        if self._page is Page.EVENTS:
            totals.append(Segment(self._describe_totals(), ink.muted))
        return [spread(tabs, totals, width)]

    def _describe_totals(self) -> str:
        """Say how many entries there are, how many pass the filter, and how many have been dropped."""
        log = self._event_log
        text = f"{len(log.entries):,}"
        if self.filter.value:
            text = f"{len(self.list.entries):,} of {text}"
        if log.dropped:
            text += f" · {log.dropped:,} older dropped"
        return text

    def _row(self, row: Entry | Line, width: int, ink: Ink) -> Sequence[Segment]:
        if isinstance(row, Line):
            return row.segments
        return entry_row(row, width, ink, self._secrets)
