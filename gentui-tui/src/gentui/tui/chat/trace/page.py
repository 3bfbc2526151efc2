"""The Trace page: a waterfall for each turn of a Chat's thread."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from textual.binding import Binding, BindingType
from textual.timer import Timer

from gentui.trace_json import span_json, turn_json
from gentui.tui.chat.pacing import time_of_next_redraw
from gentui.tui.chat.trace.detail import SpanDetail
from gentui.tui.chat.trace.figures import TraceFigures
from gentui.tui.chat.trace.outline import Subject
from gentui.tui.chat.trace.rows import span_matches, span_rows
from gentui.tui.chat.trace.waterfall import Columns, NoteRow, SpanRow, TraceRow, TurnRow, draw_row, name_cells
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.data import pretty
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import BLANK, indent, plain
from gentui.tui.kit.draw.rows import RowList
from gentui.tui.kit.draw.view import app_of
from gentui_core.conversation.chat import Chat
from gentui_core.conversation.items import Item
from gentui_core.spans.privacy import scrub_fields
from gentui_core.spans.store import SpanStore
from gentui_core.spans.timeline import span_of_item
from gentui_core.spans.turn import Turn

_TURNS_OPEN_AT_FIRST = 20
_TICK_SECONDS = 0.25
_NARROWEST = 20
_FROM_EVENTS = "The agent sent no trace, so these times come from its events."


class Advice(NamedTuple):
    """How to get a target's spans."""

    text: str
    variables: str
    """What to set on the backend, a variable to a line."""


class _Shown(NamedTuple):
    """All that the rows depend on, apart from the clock."""

    store: SpanStore
    revision: int
    has_prices: bool
    words: tuple[str, ...]
    width: int
    ink: Ink


@dataclass(frozen=True)
class _TurnRows:
    revision: int
    rows: list[SpanRow]


class TracePage(RowList[TraceRow]):
    """Call `sync` when the Chat has changed. `advice` is shown while the thread has no spans."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("c", "copy")]

    def __init__(
        self, chat: Chat, figures: TraceFigures, *, advice: Advice | None = None, secrets: Sequence[str] = ()
    ) -> None:
        super().__init__(self._draw_trace_row)
        self._chat = chat
        self._figures = figures
        self._advice = advice
        self._secrets = secrets
        self._words: tuple[str, ...] = ()
        self._shown: _Shown | None = None
        self._next_fill_at = 0.0
        self._columns = Columns()
        self._is_open: dict[Turn, bool] = {}
        self._rows_of: dict[Turn, _TurnRows] = {}
        self._following = True
        """Whether the cursor moves on to the newest turn's last model call."""
        self._wanted_item: Item | None = None
        self._clock: Timer | None = None

    def set_filter(self, text: str) -> None:
        """Show only the spans that have these words, in their names or in what they were sent."""
        self._words = tuple(text.casefold().split())
        self._following = True
        self.sync()

    def go_to(self, item: Item) -> None:
        """Put the cursor on the span of a card or a reply."""
        self._wanted_item = item
        self._shown = None
        self.sync()

    def sync(self) -> None:
        session = self._chat.session
        if session is None or self._chat.loading or not self.is_mounted or not self.display:
            return
        store = session.spans
        width = max(self.size.width, _NARROWEST)
        shown = _Shown(store, store.revision, self._figures.prices.has_list, self._words, width, app_of(self).ink)
        before = self._shown
        if session.running and before is not None:
            same_view = before._replace(revision=shown.revision) == shown
            if same_view and time.monotonic() < self._next_fill_at:
                self._wake_later()
                return
        elif shown == before:
            return
        if before is None or (before.store, before.has_prices) != (store, shown.has_prices):
            self._rows_of = {}
        self._shown = shown
        began = time.monotonic()
        self._fill(shown)
        self._next_fill_at = time_of_next_redraw(began, _TICK_SECONDS)
        if session.running:
            self._wake_later()

    def on_resize(self) -> None:
        self.call_after_refresh(self.sync)

    def on_focus(self) -> None:
        """Make the rows before the first layout, so that a key which follows at once finds them."""
        self.sync()

    def action_move(self, rows: int) -> None:
        self._following = False
        super().action_move(rows)

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        chosen.stop()
        row = chosen.row
        if isinstance(row, TurnRow):
            self._is_open[row.turn] = not row.is_open
            self._following = False
            self._shown = None
            self.sync()
        elif isinstance(row, SpanRow) and row.span.kind != "wait" and self._shown is not None:
            previous = self._shown.store.call_before(row.span) if row.span.kind == "model" else None
            subject = Subject(row.span, row.axis.seconds_of(row.span), row.cost, previous)
            self.app.push_screen(SpanDetail(subject, lambda: self._json_of(row)))

    def action_copy(self) -> None:
        """Copy the span under the cursor, or the whole turn, as JSON. On a note, copy the advice's variables."""
        row = self.current
        if isinstance(row, TurnRow | SpanRow):
            app_of(self).copy_and_tell(self._json_of(row))
        elif self._advice is not None:
            app_of(self).copy_and_tell(self._advice.variables)

    def _json_of(self, row: TurnRow | SpanRow) -> str:
        prices = self._figures.prices
        data = turn_json(row.turn, prices) if isinstance(row, TurnRow) else span_json(row.span, prices)
        return pretty(scrub_fields(data, self._secrets))

    def _wake_later(self) -> None:
        """Sync again in a moment, since a span grows while nothing arrives. No timer runs while the app is idle."""
        if self._clock is None:
            self._clock = self.set_timer(_TICK_SECONDS, self._tick)

    def _tick(self) -> None:
        self._clock = None
        self.sync()

    def _now(self) -> float:
        assert self._chat.session is not None
        return self._chat.session.conversation.now if self._chat.read_only else time.time()

    def _fill(self, shown: _Shown) -> None:
        turns = shown.store.turns
        wanted = self._wanted_item
        rows: list[TraceRow] = []
        if not shown.words and not shown.store.has_spans:
            rows += self._advice_rows(shown)
        for index, turn in enumerate(turns):
            if wanted is not None and wanted.turn == turn.number:
                self._is_open[turn] = True
            is_open = self._is_open.get(turn, index >= len(turns) - _TURNS_OPEN_AT_FIRST)
            rows += self._turn_rows(turn, is_open or bool(shown.words), shown)
        if not rows:
            empty = "Nothing in the trace has those words." if turns else "Send a message, and its trace appears here."
            rows += [NoteRow(line) for line in plain(app_of(self).say(empty), shown.width, shown.ink.muted)]
        self._columns = _columns_of(rows, app_of(self))
        self.set_entries(rows, self._cursor_in(rows))

    def _advice_rows(self, shown: _Shown) -> list[TraceRow]:
        if self._advice is None:
            return []
        lines = plain(self._advice.text, shown.width)
        lines += [*plain(self._advice.variables, shown.width, shown.ink.muted), BLANK]
        return [NoteRow(line) for line in lines]

    def _turn_rows(self, turn: Turn, is_open: bool, shown: _Shown) -> list[TraceRow]:
        now = self._now()
        heading = TurnRow(turn, self._figures.of_turn(shown.store, turn), turn.working_seconds(now), is_open)
        if not is_open:
            return [heading]
        known = self._rows_of.get(turn)
        if known is None or known.revision != turn.revision or turn.runs[-1].ended is None:
            known = _TurnRows(turn.revision, span_rows(turn, self._figures, now))
            self._rows_of[turn] = known
        if shown.words:
            matching = [row for row in known.rows if span_matches(row.span, shown.words)]
            return [heading, *matching] if matching else []
        if turn.spans:
            return [heading, *known.rows]
        text = app_of(self).say(_FROM_EVENTS)
        if self._advice is not None and not shown.store.has_spans:
            text += " " + app_of(self).say("Press Home to see how to get a trace.")
        note = indent(plain(text, shown.width - 2, shown.ink.muted), Segment("  "))
        return [heading, *known.rows, *(NoteRow(line) for line in note)]

    def _cursor_in(self, rows: list[TraceRow]) -> int:
        """Return where the cursor goes: to the span that was asked for, to the newest call, or where it was."""
        item = self._wanted_item
        self._wanted_item = None
        if item is not None:
            self._following = False
            spans = [row.span for row in rows if isinstance(row, SpanRow) and row.turn.number == item.turn]
            span = span_of_item(spans, item)
            if span is not None:
                return _last_index(rows, lambda row: isinstance(row, SpanRow) and row.span is span)
            return _last_index(rows, lambda row: isinstance(row, TurnRow) and row.turn.number == item.turn)
        if self._following:
            return _newest_call(rows)
        key = _key_of(self.current)
        if key is None:
            return self.cursor
        return _last_index(rows, lambda row: _key_of(row) == key, default=self.cursor)

    def _draw_trace_row(self, row: TraceRow, width: int, ink: Ink) -> list[Segment]:
        return draw_row(row, self._columns, width, ink, app_of(self))


def _columns_of(rows: list[TraceRow], app: SafeApp) -> Columns:
    spans = [row for row in rows if isinstance(row, SpanRow)]
    headings = [row for row in rows if isinstance(row, TurnRow)]
    has_figures = any(row.result_size is not None or row.span.end is None for row in spans)
    return Columns(
        longest_name=max((name_cells(row, app) for row in spans if row.span.kind != "wait"), default=0),
        has_tokens=has_figures or any(row.figures.total for row in headings),
        has_cost=any(row.cost is not None for row in spans) or any(row.figures.cost is not None for row in headings),
    )


def _newest_call(rows: list[TraceRow]) -> int:
    """Return the index of the last turn's last model call, or else of the last row. With no turn, of the first."""
    heading = _last_index(rows, lambda row: isinstance(row, TurnRow), default=-1)
    if heading < 0:
        return 0
    call = _last_index(rows, lambda row: isinstance(row, SpanRow) and row.span.kind == "model")
    return call if call > heading else len(rows) - 1


def _last_index(rows: list[TraceRow], is_wanted: Callable[[TraceRow], bool], default: int = 0) -> int:
    for index in reversed(range(len(rows))):
        if is_wanted(rows[index]):
            return index
    return default


def _key_of(row: TraceRow | None) -> tuple[int, str] | None:
    """Return what stays the same about a row when the rows are made again."""
    if isinstance(row, TurnRow):
        return row.turn.number, ""
    if isinstance(row, SpanRow):
        return row.turn.number, row.span.id
    return None
