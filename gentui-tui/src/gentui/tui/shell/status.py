"""The line under the prompt: the target, the run, the tokens, and the keys that apply now."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from rich.segment import Segment
from rich.style import Style
from textual.timer import Timer

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, clip, span, spread, width_of
from gentui.tui.kit.draw.spinner import SPINNER_SECONDS, spinner_at
from gentui.tui.kit.draw.view import LinesView
from gentui_core.conversation.chat import Chat
from gentui_core.conversation.run import RunStatus, Usage
from gentui_core.text import count, duration, one_line

Keys = tuple[tuple[str, str], ...]

_ONE_ROW_FROM = 116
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
    usage: Usage | None = None
    warnings: int = 0
    keys: Keys = ()
    activity: str = ""
    """What the target is busy with, so that a message waits. It is shown in place of the state."""

    @property
    def is_moving(self) -> bool:
        return self.since is not None or self.activity != ""


def status_of(chat: Chat, target: str, keys: Keys) -> Status:
    """What the status line should say about a Chat as it is now."""
    session = chat.session
    if session is None:
        return Status(target, State.STARTING, keys=keys)
    if chat.loading:
        return Status(target, State.LOADING, keys=keys)
    # A copy of the usage, so that the next Status differs from this one when it grows.
    status = Status(target, usage=replace(session.usage), warnings=session.warning_count, keys=keys)
    run = session.last_run
    if run is None:
        return status
    if session.busy:
        return replace(status, state=State.RUNNING, since=run.started)
    if session.questions:
        return replace(status, state=State.REPLAYED_QUESTION if chat.read_only else State.WAITING)
    took = None if run.ended is None else run.ended - run.started
    return replace(status, state=_STATE_AFTER[run.status], took=took)


class StatusLine(LinesView):
    DEFAULT_CSS = "StatusLine { padding: 0 1; }"
    ALLOW_SELECT = False

    def __init__(self, target: str) -> None:
        super().__init__(id="status")
        self.status = Status(target)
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
        keys = self.status.keys
        facts = self._facts(ink)
        room = width - width_of(facts) - _GAP
        if width < _ONE_ROW_FROM:
            return [spread(facts, self._target(room, ink), width), Line(_key_segments(keys, width, ink))]
        left = [*facts, Segment(" · ", ink.faint), *self._target(room - _ROOM_FOR_KEYS, ink)]
        right = _key_segments(keys, width - width_of(left) - _GAP, ink)
        return [spread(left, right, width)]

    def _target(self, room: int, ink: Ink) -> list[Segment]:
        return clip([span(self.status.target, ink.muted)], max(room, _SHORTEST_TARGET))

    def _facts(self, ink: Ink) -> list[Segment]:
        status = self.status
        dot = Segment(" · ", ink.faint)
        facts = self._state(ink)
        if status.usage is not None and status.usage.total is not None:
            facts += [dot, Segment(f"{_token_counts(status.usage)} tokens", ink.muted)]
        if status.warnings:
            facts += [dot, Segment(count(status.warnings, "warning"), ink.warning)]
        return facts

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


def _token_counts(usage: Usage) -> str:
    if usage.input is None or usage.output is None:
        return f"{usage.total:,}"
    return f"↑{usage.input:,} ↓{usage.output:,}"


def _key_segments(keys: Keys, width: int, ink: Ink) -> list[Segment]:
    """As many whole hints as fit."""
    segments: list[Segment] = []
    for key, meaning in keys:
        gap = "  " if segments else ""
        hint = [Segment(gap), Segment(key, ink.primary), Segment(f" {meaning}", ink.muted)]
        if width_of([*segments, *hint]) <= width:
            segments += hint
    return segments
