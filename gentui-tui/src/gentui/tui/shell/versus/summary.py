"""The line that compares one turn: the tools called, the time, the tokens and the cost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.segment import Segment

from gentui.comparison.turns import Pair, Sent, calls_in
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span, width_of
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.shell.side import Side
from gentui_core.spans.prices import format_cost
from gentui_core.text import NAME_LIMIT, duration, one_line

_UNKNOWN = "?"
_ENDINGS = {"error": "failed", "stopped": "stopped", "cancelled": "cancelled"}


class _Wording(NamedTuple):
    turn: str
    verb: str
    versus: str
    with_names: bool


# From the fullest to the shortest.
_WORDINGS = (
    _Wording("Turn {}: ", "called ", " vs ", with_names=True),
    _Wording("#{} ", "", " vs ", with_names=True),
    _Wording("Turn {}: ", "", " vs ", with_names=False),
    _Wording("#{} ", "", " vs ", with_names=False),
    _Wording("#{} ", "", "/", with_names=False),
)


@dataclass(frozen=True)
class Facts:
    """One side's turn, in words. What no one has reported is `?`."""

    tools: tuple[str, ...]
    time: str
    """How long it worked, or how it ended if it did not finish."""
    tokens: str
    cost: str


@dataclass(frozen=True)
class Summary:
    number: int
    a: Facts
    b: Facts


def summary_of_pair(sides: Sequence[Side], pair: Pair) -> Summary:
    """Sum up a message that both sides have finished with."""
    assert pair.a is not None and pair.b is not None
    return Summary(pair.a.number, _facts(sides[0], pair.a), _facts(sides[1], pair.b))


def summary_line(summary: Summary, width: int, ink: Ink) -> Line:
    """Draw the fullest wording that fits. The figures go on every one, and the tools' names give way."""
    a = summary.a
    b = summary.b
    row: list[Segment] = []
    for wording in _WORDINGS:
        versus = wording.versus
        parts = [_tools(a.tools, b.tools, wording, ink), _both(a.time, b.time, versus, ink)]
        if (a.tokens, b.tokens) != (_UNKNOWN, _UNKNOWN):
            parts.append([*_both(a.tokens, b.tokens, versus, ink), Segment(" tokens", ink.muted)])
        if (a.cost, b.cost) != (_UNKNOWN, _UNKNOWN):
            parts.append(_both(a.cost, b.cost, versus, ink))
        row = [Segment(wording.turn.format(summary.number), BOLD), *parts[0]]
        for part in parts[1:]:
            row += [Segment(" · ", ink.faint), *part]
        if width_of(row) <= width:
            break
    return Line(clip(row, width))


class SummaryLine(LinesView):
    DEFAULT_CSS = "SummaryLine { padding: 0 1; background: $foreground 5%; }"

    def __init__(self) -> None:
        super().__init__(id="summary")
        self._summary: Summary | None = None

    def show(self, summary: Summary | None) -> None:
        if summary != self._summary:
            self._summary = summary
            self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        return [] if self._summary is None else [summary_line(self._summary, width, ink)]


def _facts(side: Side, sent: Sent) -> Facts:
    from gentui.tui.chat.trace.figures import short_count

    assert side.chat.session is not None
    turn = sent.turn
    last_run = turn.runs[-1]
    figures = side.figures.of_turn(side.chat.session.spans, turn)
    seconds = turn.working_seconds(last_run.started) - side.load_waits.seconds_in(turn)
    return Facts(
        tools=tuple(one_line(call.name, NAME_LIMIT) for call in calls_in(turn)),
        time=_ENDINGS.get(last_run.status) or duration(max(seconds, 0)),
        tokens=short_count(figures.total) if figures.total else _UNKNOWN,
        cost=_UNKNOWN if figures.cost is None else format_cost(figures.cost),
    )


def _both(a: str, b: str, versus: str, ink: Ink) -> list[Segment]:
    return [span(a, ink.primary), Segment(versus, ink.muted), span(b, ink.secondary)]


def _tools(a: tuple[str, ...], b: tuple[str, ...], wording: _Wording, ink: Ink) -> list[Segment]:
    _, verb, versus, with_names = wording
    if not a and not b:
        return [Segment("no tools", ink.muted)]
    if a == b:
        if with_names:
            return [Segment(f"both {verb}", ink.muted), span(_names(a))]
        return [Segment("same tools", ink.muted)]
    if with_names and Counter(a) == Counter(b):
        return [span(_names(a)), Segment(" in another order", ink.muted)]
    if with_names:
        return [Segment(verb, ink.muted), *_both(_names(a), _names(b), versus, ink)]
    if len(a) == len(b):
        return [Segment("tools differ", ink.warning)]
    return [*_both(str(len(a)), str(len(b)), versus, ink), Segment(" tools", ink.muted)]


def _names(tools: tuple[str, ...]) -> str:
    names = [name if times == 1 else f"{name}×{times}" for name, times in Counter(tools).items()]
    return ", ".join(names) or "no tools"
