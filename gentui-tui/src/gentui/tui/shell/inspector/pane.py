"""The inspector: the trace, every frame as it was sent, the state, and each run's figures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from gentui.tui.chat.trace.figures import TraceFigures
from gentui.tui.chat.trace.page import Advice, TracePage
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, spread
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.focus import FocusArea
from gentui.tui.kit.picker import SearchInput
from gentui.tui.kit.textual_internals import Guarded
from gentui.tui.shell.inspector.events_page import EventsPage
from gentui.tui.shell.inspector.log import Log
from gentui.tui.shell.inspector.report_page import ReportPage, RunsPage, StatePage
from gentui_core.conversation.chat import Chat
from gentui_core.conversation.items import Item

_FULL_SCREEN_KEYS = "enter open · ←→ page · / filter · c copy · f back · ^d close"


class Inspector(Guarded, Vertical):
    """A pane with tabs over its pages. `advice` says how to get spans from this target."""

    FOCUS_AREA = FocusArea.INSPECTOR
    ALLOW_MAXIMIZE = True
    DEFAULT_CSS = """
    Inspector {
        width: 1fr; padding: 0 1; border: round $foreground 25%; background: $background;
        border-title-style: bold; border-title-color: $text-secondary; border-subtitle-color: $foreground 62%;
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
        Binding("f", "full_screen"),
        Binding("w", "warning"),
    ]

    def __init__(
        self, chat: Chat, log: Log, figures: TraceFigures, *, advice: Advice | None, secrets: Sequence[str], focus: bool
    ) -> None:
        super().__init__(id="inspector")
        self.border_title = "Inspector"
        self._take_focus = focus
        self._trace = TracePage(chat, figures, advice=advice, secrets=secrets)
        self._events = EventsPage(log, secrets)
        self._pages: dict[str, TracePage | EventsPage | ReportPage] = {
            "Trace": self._trace,
            "Events": self._events,
            "State": StatePage(chat, log),
            "Runs": RunsPage(chat, log),
        }
        self.page = self._pages["Trace"]
        self._totals = ""
        self._tabs = LinesView(self._draw_tabs)
        self.filter = SearchInput(placeholder="/ filter by type or text; -word hides", select_on_focus=False)
        self._show_only_page()

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self.filter
        yield from self._pages.values()

    def on_mount(self) -> None:
        self.filter.intercept = self._filter_key
        if self._take_focus:
            self.screen.set_focus(self.page)

    def on_resize(self) -> None:
        self.border_subtitle = _FULL_SCREEN_KEYS if self.is_maximized else ""
        self.call_after_refresh(self.sync)

    def sync(self) -> None:
        """Bring the open page up to date."""
        if not self.is_mounted:
            return
        self.page.sync()
        totals = self._events.describe_totals() if self.page is self._events else ""
        if totals != self._totals:
            self._totals = totals
            self._tabs.redraw()

    def go_to(self, item: Item) -> None:
        """Show the span of a card or a reply."""
        if self.is_mounted:
            self._open_page(self._trace)
        self._trace.go_to(item)

    def action_turn(self, step: int) -> None:
        """Go to the next page or the one before, round and round."""
        pages = list(self._pages.values())
        self._open_page(pages[(pages.index(self.page) + step) % len(pages)])

    def action_filter(self) -> None:
        if not isinstance(self.page, ReportPage):
            self.filter.display = True
            self.screen.set_focus(self.filter)

    def action_full_screen(self) -> None:
        if self.is_maximized:
            self.screen.minimize()
        else:
            self.screen.maximize(self, container=False)

    def action_warning(self) -> None:
        """Go to a frame that has a warning, from any page."""
        self._open_page(self._events)
        self._events.action_next_warning()

    def on_click(self, event: events.Click) -> None:
        clicked_tab = event.style.meta.get("page")
        if clicked_tab is not None:
            self._open_page(self._pages[clicked_tab])

    def on_input_changed(self) -> None:
        if not isinstance(self.page, ReportPage):
            self.page.set_filter(self.filter.value)
        self.sync()

    def _open_page(self, page: TracePage | EventsPage | ReportPage) -> None:
        if page is not self.page:
            self.filter.value = ""
            if not isinstance(self.page, ReportPage):
                self.page.set_filter("")
        self.page = page
        self._show_only_page()
        self.screen.set_focus(page)
        self._tabs.redraw()
        self.sync()

    def _show_only_page(self) -> None:
        """Hide the other pages. On the Trace page, the filter takes a row only while it is in use."""
        for page in self._pages.values():
            page.display = page is self.page
        self.filter.display = self.page is self._events or bool(self.filter.value)

    def _filter_key(self, event: events.Key) -> bool:
        """Move the focus to the page on a key that leaves the filter, and return whether this was one."""
        if event.key in ("enter", "down", "up", "escape"):
            self._open_page(self.page)
            return True
        return False

    def _draw_tabs(self, width: int, ink: Ink) -> Sequence[Line]:
        tabs = []
        for name, page in self._pages.items():
            style = ink.secondary + BOLD + Style(reverse=True) if page is self.page else ink.muted
            tabs.append(Segment(f" {name} ", style + Style(meta={"page": name})))
        return [spread(tabs, [Segment(self._totals, ink.muted)], width)]
