"""The inspector: every frame as it was sent, the state, and each run's figures."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from gentui.tui.kit.draw.data import pretty
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, span, spread
from gentui.tui.kit.draw.rows import RowList
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.focus import FocusArea
from gentui.tui.kit.picker import SearchInput
from gentui.tui.kit.textual_internals import Guarded
from gentui.tui.shell.inspector.detail import Detail
from gentui.tui.shell.inspector.log import Entry, Log
from gentui.tui.shell.inspector.reports import run_report, state_report
from gentui_core.conversation.records import Request
from gentui_core.protocol.wire import parse_json, to_json, to_wire
from gentui_core.redact import redact, scrub
from gentui_core.text import count, one_line

if TYPE_CHECKING:
    from gentui_core import Session

_PAGES = ("Events", "State", "Runs")
_TYPE = re.compile(r'"type"\s*:\s*"([A-Z_]{3,60})"')
_REPORT_SECONDS = 0.5


class Inspector(Guarded, Vertical):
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
        self._entries, self._session, self._secrets = log, session, secrets
        self._take_focus = focus
        self._page = 0
        self._following = True
        self._painted: object = None
        self._reported = 0.0
        self._matches: dict[Entry, bool] = {}
        self._tabs = LinesView(self._draw_tabs)
        self.filter = SearchInput(placeholder="/ filter by type or text; -word hides", select_on_focus=False)
        self.list = RowList[Any](self._row, "Nothing here yet.")

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self.filter, self.list)

    def on_mount(self) -> None:
        self.filter.intercept = self._filter_key
        if self._take_focus:
            self.screen.set_focus(self.list)

    def on_resize(self) -> None:
        self.call_after_refresh(self.sync)

    def sync(self) -> None:
        log, session, ink = self._entries, self._session(), app_of(self).ink
        log.collect()
        key = (log.revision, self._page, self.filter.value, self.list.size.width, ink)
        if key == self._painted or not self.is_mounted:
            return
        if self._page and session is not None:
            same_page = isinstance(self._painted, tuple) and self._painted[1:] == key[1:]
            if same_page and session.running and time.monotonic() - self._reported < _REPORT_SECONDS:
                return
            width, self._reported = max(self.list.size.width, 20), time.monotonic()
            rows = (
                state_report(session.conversation, width, ink)
                if self._page == 1
                else run_report(session, session.runs, width, ink)
            )
            self.list.set_entries(rows, self.list.cursor)
        else:
            entries, current = self._filtered(), self.list.current
            held = None if self._following else next((i for i, entry in enumerate(entries) if entry is current), 0)
            self.list.set_entries(entries, len(entries) if held is None else held)
        self._painted = key
        self._tabs.redraw()

    def action_turn(self, step: int) -> None:
        self._page, self._following = (self._page + step) % len(_PAGES), True
        self.filter.display = not self._page
        self.list.set_entries([])
        self.list.focus()
        self.sync()

    def action_filter(self) -> None:
        if not self._page:
            self.filter.focus()

    def action_copy(self) -> None:
        row, session = self.list.current, self._session()
        if isinstance(row, Entry):
            text = self._raw(row)
        else:
            text = (
                pretty(session.conversation.state)
                if session and self._page == 1
                else "\n".join(line.text for line in self.list.entries)
            )
        self.app.copy_to_clipboard(text)
        self.app.notify(f"Copied {count(len(text), 'character')}.")

    def action_next_warning(self) -> None:
        entries, cursor = self.list.entries, self.list.cursor
        marked = [index for index, entry in enumerate(entries) if isinstance(entry, Entry) and entry.warnings]
        if marked:
            self.list.action_move(next((index for index in marked if index > cursor), marked[0]) - cursor)

    def on_click(self, event: events.Click) -> None:
        if (page := event.style.meta.get("page")) is not None:
            self.action_turn(page - self._page)

    def on_input_changed(self) -> None:
        self._matches, self._following = {}, True
        self.sync()

    def on_row_list_moved(self) -> None:
        self._following = self.list.cursor == len(self.list.entries) - 1

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        entry, session = chosen.row, self._session()
        if isinstance(entry, Entry):
            moment = time.strftime("%H:%M:%S", time.localtime(entry.t)) + f"{entry.t % 1:.3f}"[1:]
            title = f"{'request of run' if entry.source == 'run' else entry.source} {entry.number or ''}".strip()
            notes = [f"{warning.message}. {warning.fix}" for warning in entry.warnings]
            self.app.push_screen(Detail(f"{title} · {moment}", self._raw(entry), notes))
        elif self._page == 1 and session is not None:
            self.app.push_screen(Detail("state", pretty(session.conversation.state)))

    def _filter_key(self, event: events.Key) -> bool:
        if event.key in ("enter", "down", "up", "escape"):
            self.list.focus()
            return True
        return False

    def _filtered(self) -> list[Entry]:
        words = self.filter.value.casefold().split()
        if not words:
            return list(self._entries.entries)

        def matches(entry: Entry) -> bool:
            text = f"{entry.source} {entry.text} {' '.join(f'warning {w.message}' for w in entry.warnings)}".casefold()
            return all(word[1:] not in text if word.startswith("-") and word[1:] else word in text for word in words)

        known = self._matches
        self._matches = {entry: known[entry] if entry in known else matches(entry) for entry in self._entries.entries}
        return [entry for entry, matched in self._matches.items() if matched]

    def _raw(self, entry: Entry) -> str:
        if entry.request is None:
            return entry.text if entry.source == "frame" else scrub(entry.text, self._secrets)
        if isinstance(entry.request, Request):
            return scrub(pretty(asdict(entry.request)), self._secrets)
        body = to_wire(entry.request)
        return scrub(pretty({**body, "forwardedProps": redact(body.get("forwardedProps"))}), self._secrets)

    def _draw_tabs(self, width: int, ink: Ink) -> Sequence[Line]:
        tabs = []
        for page, name in enumerate(_PAGES):
            style = ink.secondary + BOLD + Style(reverse=True) if page == self._page else ink.muted
            tabs.append(Segment(f" {name} ", style + Style(meta={"page": page})))
        log = self._entries
        shown = f"{len(self.list.entries):,} of " * bool(self.filter.value) + f"{len(log.entries):,}"
        note = shown + f" · {log.dropped:,} older dropped" * bool(log.dropped)
        return [spread(tabs, [] if self._page else [Segment(note, ink.muted)], width)]

    def _row(self, entry: Entry | Line, width: int, ink: Ink) -> Sequence[Segment]:
        if isinstance(entry, Line):
            return entry.segments
        if entry.source == "run":
            return [Segment(f"run {entry.number} ", ink.secondary + BOLD), span(one_line(entry.text, width), BOLD)]
        head = [
            Segment(f"{entry.elapsed:7.3f}", ink.muted),
            Segment("!" if entry.warnings else " ", ink.warning + BOLD),
        ]
        if entry.source != "frame":
            text = one_line(scrub(entry.text[: width * 8], self._secrets), width)
            return [*head, span(f"{one_line(entry.source, 16)} ", ink.secondary), span(text, ink.muted)]
        head.append(Segment(f"{entry.number:>3} ", ink.muted))
        data = parse_json(entry.text) if len(entry.text) < 4000 else None
        found = _TYPE.search(entry.text, 0, 4000)
        kind = str(data.get("type")) if isinstance(data, dict) else found[1] if found else "?"
        rest = entry.text
        if isinstance(data, dict):
            # Ids would fill the row, and say the least.
            keys = sorted(
                data.keys() - {"type"}, key=lambda key: (key.endswith(("Id", "stamp")), key == "rawEvent", key)
            )
            rest = " ".join(f"{key}={to_json(data[key])}" for key in keys)
        color = ink.warning if entry.warnings else ink.error if "ERROR" in kind or kind == "?" else ink.primary
        return [*head, span(f"{one_line(kind, 40)} ", color), span(one_line(rest, width), ink.muted)]
