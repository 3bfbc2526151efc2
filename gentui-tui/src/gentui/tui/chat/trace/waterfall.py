"""The rows of the Trace page, and how each is drawn."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from gentui.tui.chat.trace.axis import Axis
from gentui.tui.chat.trace.figures import Figures, short_count
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import BOLD, ITALIC, Ink
from gentui.tui.kit.draw.lines import Line, clip, span, width_of
from gentui_core.spans.prices import format_cost
from gentui_core.spans.span import Span
from gentui_core.spans.tokens import Tokens
from gentui_core.spans.turn import Turn
from gentui_core.text import one_line

# The time column is as wide as this many seconds are when written out.
_WIDEST_SECONDS = 599
_INPUT_CELLS = 8
_OUTPUT_CELLS = 7
_COST_CELLS = 9
_NARROWEST_NAME = 14
_WIDEST_NAME = 44
_NARROWEST_BAR = 10
_DEEPEST_INDENT = 6
_BAR_GLYPHS = {"agent": "─", "gap": "╌"}
_MARKS = {"agent": "◈ ", "model": "● ", "tool": "◆ ", "step": "› ", "gap": "? "}


@dataclass(frozen=True, slots=True)
class TurnRow:
    turn: Turn
    figures: Figures
    seconds: float
    is_open: bool


@dataclass(frozen=True, slots=True)
class SpanRow:
    turn: Turn
    span: Span
    depth: int
    axis: Axis
    cost: float | None = None
    result_size: int | None = None
    """How many characters a tool returned."""
    is_slowest: bool = False
    is_bloated: bool = False


@dataclass(frozen=True, slots=True)
class NoteRow:
    line: Line


TraceRow: TypeAlias = TurnRow | SpanRow | NoteRow


@dataclass(frozen=True)
class Columns:
    """What the page's rows share, so that their columns line up."""

    longest_name: int = 0
    has_tokens: bool = False
    has_cost: bool = False


def name_of(shown: Span, app: SafeApp) -> str:
    """Return a span's name. That of a model or a tool is never ours, and so is never translated."""
    return shown.name if shown.kind in ("model", "tool") else app.translate(shown.name)


def name_cells(row: SpanRow, app: SafeApp) -> int:
    """Return how wide a row's name is, with its indent and its mark."""
    return 4 + 2 * min(row.depth, _DEEPEST_INDENT) + width_of([span(name_of(row.span, app)[:_WIDEST_NAME])])


def draw_row(row: TraceRow, columns: Columns, width: int, ink: Ink, app: SafeApp) -> list[Segment]:
    if isinstance(row, NoteRow):
        return list(row.line.segments)
    if isinstance(row, TurnRow):
        return _turn_row(row, columns, width, ink, app)
    if row.span.kind == "wait":
        return _wait_row(row, width, ink, app)
    return _span_row(row, columns, width, ink, app)


def color_of(span: Span, ink: Ink) -> Style:
    if span.error:
        return ink.error
    return {"model": ink.secondary, "tool": ink.primary, "gap": ink.warning}.get(span.kind, ink.muted)


def _turn_row(row: TurnRow, columns: Columns, width: int, ink: Ink, app: SafeApp) -> list[Segment]:
    figures = [_time_cell(row.seconds, BOLD, app)]
    tokens = row.figures.tokens
    if tokens.input is None and row.figures.total:
        total = app.say("{} tokens", short_count(row.figures.total))
        figures.append(_cell(total, _INPUT_CELLS + _OUTPUT_CELLS, BOLD))
    elif columns.has_tokens:
        figures += _token_cells(tokens, BOLD)
    if columns.has_cost:
        figures.append(_cost_cell(row.figures.cost, BOLD))
    room = width - width_of(figures)
    title = [Segment("▾ " if row.is_open else "▸ ", ink.primary)]
    if row.turn.runs[-1].status == "error":
        title.append(Segment("✗ ", ink.error))
    title.append(span(one_line(row.turn.message, max(room, 2)) or app.say("turn {}", row.turn.number), BOLD))
    return [*_padded(title, room), *figures]


def _wait_row(row: SpanRow, width: int, ink: Ink, app: SafeApp) -> list[Segment]:
    words = app.say("waiting for you")
    if row.span.end is not None:
        words = app.say("waited {} for you", app.duration(row.axis.seconds_of(row.span)))
    if row.span.note:
        words += f" · {one_line(app.translate(row.span.note), max(width - cell_len(words) - 10, 2))}"
    text = f"  ┄┄ {words} "
    return [Segment(text, ink.warning + ITALIC), Segment("┄" * (width - cell_len(text)), ink.faint)]


def _span_row(row: SpanRow, columns: Columns, width: int, ink: Ink, app: SafeApp) -> list[Segment]:
    figures = _figures(row, columns, ink, app)
    room = width - width_of(figures)
    name_room = min(columns.longest_name + 1, room - max(_NARROWEST_BAR, room * 2 // 5))
    name_room = min(max(name_room, _NARROWEST_NAME), room)
    return [*_padded(_name(row, ink, app), name_room), *_bar(row, room - name_room, ink), *figures]


def _name(row: SpanRow, ink: Ink, app: SafeApp) -> list[Segment]:
    shown = row.span
    margin = "  " * (1 + min(row.depth, _DEEPEST_INDENT))
    mark = "✗ " if shown.error else _MARKS[shown.kind]
    style = ink.muted if shown.kind in ("step", "gap") else None
    name = one_line(name_of(shown, app), _WIDEST_NAME) or shown.kind
    return [Segment(margin), Segment(mark, color_of(shown, ink)), span(name, style)]


def _bar(row: SpanRow, cells: int, ink: Ink) -> list[Segment]:
    """Draw a span's place on the axis. A model call is dim until its first token."""
    if cells < 1:
        return []
    shown = row.span
    axis = row.axis
    first = min(int(axis.fraction(shown.start) * cells + 0.5), cells - 1)
    last = max(round(axis.fraction(axis.end_of(shown)) * cells), first + 1)
    color = color_of(shown, ink)
    silent = 0
    if shown.first_token is not None:
        silent = min(max(round(axis.fraction(shown.first_token) * cells) - first, 0), last - first - 1)
    glyph = _BAR_GLYPHS.get(shown.kind, "━")
    bar = [Segment(glyph * silent, color + Style(dim=True)), Segment(glyph * (last - first - silent), color)]
    return [Segment(" " * first), *bar, Segment(" " * (cells - last))]


def _figures(row: SpanRow, columns: Columns, ink: Ink, app: SafeApp) -> list[Segment]:
    shown = row.span
    time_style = ink.warning + BOLD if row.is_slowest else ink.muted
    cells = [_time_cell(row.axis.seconds_of(shown), time_style, app)]
    both = _INPUT_CELLS + _OUTPUT_CELLS
    if shown.end is None:
        cells.append(_cell(app.say("running" if row.axis.is_running(shown) else "unfinished"), both, ink.warning))
    elif row.result_size is not None:
        style = ink.warning + BOLD if row.is_bloated else ink.muted
        cells.append(_cell(app.say("{} chars", short_count(row.result_size)), both, style))
    elif columns.has_tokens:
        tokens = shown.tokens if shown.kind == "model" else None
        cells += _token_cells(tokens or Tokens(), ink.muted)
    if columns.has_cost:
        cells.append(_cost_cell(row.cost, ink.muted))
    return cells


def _time_cell(seconds: float, style: Style, app: SafeApp) -> Segment:
    return _cell(app.duration(seconds), cell_len(app.duration(_WIDEST_SECONDS)) + 1, style)


def _token_cells(tokens: Tokens, style: Style) -> list[Segment]:
    sent = "" if tokens.input is None else f"↑{short_count(tokens.input)}"
    written = "" if tokens.output is None else f"↓{short_count(tokens.output)}"
    return [_cell(sent, _INPUT_CELLS, style), _cell(written, _OUTPUT_CELLS, style)]


def _cost_cell(cost: float | None, style: Style) -> Segment:
    return _cell("" if cost is None else format_cost(cost), _COST_CELLS, style)


def _cell(text: str, cells: int, style: Style) -> Segment:
    return Segment(" " * max(cells - cell_len(text), 1) + text, style)


def _padded(segments: list[Segment], cells: int) -> list[Segment]:
    """Cut or pad segments to `cells`, of which the last is blank."""
    kept = clip(segments, cells - 1)
    return [*kept, Segment(" " * (cells - width_of(kept)))]
