"""The line under the prompt: the target, the run, the tokens, and the keys that apply now."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style
from textual.timer import Timer

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, clip, span, spread, width_of
from gentui.tui.kit.draw.spinner import SPINNER_SECONDS, spinner_at
from gentui.tui.kit.draw.view import LinesView
from gentui_core.conversation.chat import Chat
from gentui_core.conversation.run import RunStatus
from gentui_core.spans.prices import format_cost
from gentui_core.text import count, duration, one_line

if TYPE_CHECKING:
    from gentui.tui.chat.trace.figures import Figures, TraceFigures

Keys = tuple[tuple[str, str], ...]

_ONE_ROW_FROM = 116
_ONE_ROW_WITH_FIGURES_FROM = 150
_ROOM_FOR_KEYS = 44
_SHORTEST_TARGET = 12
_LONGEST_ACTIVITY = 50
_GAP = 3


class State(Enum):
    """What the chat is doing. The value is the word on the screen."""

    STARTING = "starting"
    LOADING = "loading"
    NOT_LOADED = "not loaded"
    READY = "ready"
    RUNNING = "running"
    WAITING = "waiting for you"
    REPLAYED_QUESTION = "question"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"
    CANCELLED = "cancelled"


_STATE_AFTER: dict[RunStatus, State] = {
    "running": State.RUNNING,
    "success": State.DONE,
    "interrupt": State.DONE,
    "error": State.FAILED,
    "stopped": State.STOPPED,
    "cancelled": State.CANCELLED,
}


@dataclass(frozen=True)
class Status:
    target: str
    state: State = State.READY
    since: float | None = None
    """When the run that is going on began."""
    took: float | None = None
    turn: Figures | None = None
    thread: Figures | None = None
    prompt: int | None = None
    """How many tokens the newest model call was sent."""
    warnings: int = 0
    keys: Keys = ()
    activity: str = ""
    """What the target is busy with, so that a message waits. It is shown in place of the state."""
    side: str = ""
    """In a comparison, the active side's letter. It stands alone if the target does not fit, since a tab names that."""

    @property
    def is_moving(self) -> bool:
        return self.since is not None or self.activity != ""


def status_of(chat: Chat, get_figures: Callable[[], TraceFigures], target: str, keys: Keys) -> Status:
    """What the status line should say about a Chat as it is now."""
    session = chat.session
    if session is None:
        return Status(target, State.STARTING, keys=keys)
    if chat.loading:
        return Status(target, State.LOADING, keys=keys)
    status = Status(target, warnings=session.warning_count, keys=keys)
    run = session.last_run
    if run is None:
        return status
    figures = get_figures()
    spans = session.spans
    turn = spans.turns[-1]
    status = replace(
        status, turn=figures.of_turn(spans, turn), thread=figures.of_thread(spans), prompt=spans.last_prompt_tokens
    )
    if session.busy:
        return replace(status, state=State.RUNNING, since=run.started)
    if session.questions:
        return replace(status, state=State.REPLAYED_QUESTION if chat.read_only else State.WAITING)
    took = None if run.ended is None else turn.working_seconds(run.ended)
    return replace(status, state=_STATE_AFTER[run.status], took=took)


class StatusLine(LinesView):
    DEFAULT_CSS = "StatusLine { padding: 0 1; }"
    ALLOW_SELECT = False

    def __init__(self, target: str, id: str = "status") -> None:
        super().__init__(id=id)
        self.status = Status(target)
        self.room_for_keys = _ROOM_FOR_KEYS
        """How many cells the target's name leaves to the keys, where all is on one row."""
        self._clock: Timer | None = None

    def update(self, status: Status) -> None:
        if status == self.status:
            return
        self.status = status
        if not status.is_moving and self._clock is not None:
            self._clock.stop()
            self._clock = None
        elif status.is_moving and self._clock is None:
            self._clock = self.set_interval(SPINNER_SECONDS, self.redraw)
        self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        status = self.status
        facts = self._facts(width, ink)
        room = width - width_of(facts) - _GAP
        has_figures = status.thread is not None and status.thread.total > 0
        if width >= (_ONE_ROW_WITH_FIGURES_FROM if has_figures else _ONE_ROW_FROM):
            left = [*facts, Segment(" · ", ink.faint), *self._target(room - self.room_for_keys, ink)]
            right = _key_segments(status.keys, width - width_of(left) - _GAP, ink)
            return [spread(left, right, width)]
        if room >= _SHORTEST_TARGET:
            return [spread(facts, self._target(room, ink), width), Line(_key_segments(status.keys, width, ink))]
        keys = _key_segments(status.keys, width - _SHORTEST_TARGET - _GAP, ink)
        target = self._target(width - width_of(keys) - _GAP, ink)
        return [Line(clip(facts, width)), spread(keys, target, width)]

    def _target(self, room: int, ink: Ink) -> list[Segment]:
        status = self.status
        room = max(room, _SHORTEST_TARGET)
        if not status.side:
            return clip([span(status.target, ink.muted)], room)
        whole = [span(f"{status.side} · {status.target}", ink.muted)]
        return whole if width_of(whole) <= room else [span(status.side, ink.muted)]

    def _facts(self, width: int, ink: Ink) -> list[Segment]:
        """Draw the state, as many of the figures as fit, and the warnings."""
        status = self.status
        dot = Segment(" · ", ink.faint)
        facts = self._state(ink)
        warnings = [dot, Segment(count(status.warnings, "warning"), ink.warning)] if status.warnings else []
        texts = _figure_texts(status, in_full=True)
        if width_of([*facts, *warnings]) + sum(width_of([dot, Segment(text)]) for text in texts) > width:
            texts = _figure_texts(status, in_full=False)
        for text in texts:
            figure = [dot, Segment(text, ink.muted)]
            if width_of([*facts, *figure, *warnings]) <= width:
                facts += figure
        return [*facts, *warnings]

    def _state(self, ink: Ink) -> list[Segment]:
        status = self.status
        word = status.state.value
        if status.activity:
            return [span(f"{spinner_at(time.monotonic())} {one_line(status.activity, _LONGEST_ACTIVITY)}", ink.primary)]
        if status.since is not None:
            elapsed = max(time.time() - status.since, 0)
            return [Segment(f"{spinner_at(elapsed)} {word} {int(elapsed)}s", ink.primary)]
        segments = [Segment(f"● {word}", _color_of(status.state, ink))]
        if status.took is not None:
            segments.append(Segment(f" {duration(status.took)}", ink.muted))
        return segments


def _color_of(state: State, ink: Ink) -> Style:
    if state in (State.FAILED, State.NOT_LOADED):
        return ink.error
    if state in (State.WAITING, State.STOPPED):
        return ink.warning
    return ink.success


def _figure_texts(status: Status, *, in_full: bool) -> list[str]:
    """Return the figures in order of importance. While the turn is all of the thread, they are one.

    `in_full` adds the words that say what is counted.
    """
    turn = status.turn
    thread = status.thread
    if turn is None or thread is None or not thread.total:
        return []
    from gentui.tui.chat.trace.figures import in_and_out, short_count

    if turn == thread:
        texts = [_with_cost(f"{in_and_out(turn)} tokens", turn)]
    else:
        unit = " tokens" if in_full else ""
        texts = [_with_cost(f"turn {in_and_out(turn)}{unit}", turn)] if turn.total else []
        texts.append(_with_cost(f"thread {short_count(thread.total)}", thread))
    if status.prompt is not None:
        name = "last prompt" if in_full else "prompt"
        texts.append(f"{name} {short_count(status.prompt)}")
    return texts


def _with_cost(text: str, figures: Figures) -> str:
    return text if figures.cost is None else f"{text} {format_cost(figures.cost)}"


def _key_segments(keys: Keys, width: int, ink: Ink) -> list[Segment]:
    """As many whole hints as fit."""
    segments: list[Segment] = []
    for key, meaning in keys:
        gap = "  " if segments else ""
        hint = [Segment(gap), Segment(key, ink.primary), Segment(f" {meaning}", ink.muted)]
        if width_of([*segments, *hint]) <= width:
            segments += hint
    return segments
