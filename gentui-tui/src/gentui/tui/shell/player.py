"""`--replay`: the app with a recording in place of a backend, and a player in place of the prompt."""

from __future__ import annotations

import asyncio
import time
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, width_of
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.shell.app import GentuiApp
from gentui.tui.shell.startup import Launch, apply_in_slices
from gentui.tui.shell.status import Status
from gentui_core.conversation.records import NewThread, Record
from gentui_core.text import count

if TYPE_CHECKING:
    from gentui_core import Session

_SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16)
_LONGEST_PAUSE = 2.0
_TICK = 1 / 30
_KEYS = (
    ("space", "pause"),
    ("←→", "seek"),
    ("+-", "speed"),
    ("home end", "ends"),
    (".", "step"),
    ("d", "inspect"),
    ("q", "quit"),
)


class Player(LinesView, can_focus=True):
    """Long waits in the recording are cut to two seconds. The inspector still shows the real times."""

    DEFAULT_CSS = """
    Player { padding: 0 1; border: round $foreground 25%; }
    Player:focus { border: round $secondary; }
    """
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "pause"),
        Binding("left", "skip(-5)"),
        Binding("right", "skip(5)"),
        Binding("home", "skip(-1e12)"),
        Binding("end", "skip(1e12)"),
        Binding("plus,equals_sign", "speed(1)"),
        Binding("minus", "speed(-1)"),
        Binding("full_stop", "step"),
    ]

    def __init__(self, records: Sequence[Record]) -> None:
        super().__init__(id="player")
        self._records = records
        gaps = (min(max(after.t - before.t, 0), _LONGEST_PAUSE) for before, after in pairwise(records))
        self._times = list(accumulate(gaps, initial=0.0))
        self.position = 0.0
        self.playing = True
        self.applied = 0
        self._wanted = 0
        self._speed = _SPEEDS.index(1)
        self._wake = asyncio.Event()

    @property
    def finished(self) -> bool:
        return self.applied >= len(self._records)

    async def play(self, session: Session, app: ReplayApp) -> None:
        while True:
            self._wake.clear()
            if self._wanted < self.applied:
                session.apply(NewThread(t=0, thread_id="replay"))
                app.inspector_log.clear()
                self.applied = 0
            due, self.applied = self._records[self.applied : self._wanted], self._wanted
            await apply_in_slices(session, due)
            if self.finished:
                self.playing = False
                session.restore([])
            self.redraw()
            if not self.playing:
                await self._wake.wait()
                continue
            began = time.monotonic()
            await asyncio.sleep(_TICK)
            if self.playing and not self._wake.is_set():
                self._go(self.position + (time.monotonic() - began) * _SPEEDS[self._speed])

    def action_pause(self) -> None:
        self.playing = not self.playing
        if self.playing and self.finished:
            self.position, self._wanted = 0, 0
        self._wake.set()

    def action_skip(self, seconds: float) -> None:
        self._go(self.position + seconds)

    def action_speed(self, step: int) -> None:
        self._speed = min(max(self._speed + step, 0), len(_SPEEDS) - 1)
        self.redraw()

    def action_step(self) -> None:
        self.playing, self._wanted = False, min(self._wanted + 1, len(self._records))
        self.position = self._times[max(self._wanted - 1, 0)]
        self._wake.set()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        total = self._times[-1]
        state = "playing" if self.playing else "ended  " if self.finished else "paused "
        left = [Segment(f"{state} ", ink.secondary + BOLD)]
        right = [Segment(f" {self.position:.1f} / {total:.1f}s  {_SPEEDS[self._speed]:g}×", ink.muted)]
        room = max(width - width_of([*left, *right]), 0)
        done = round(room * self.position / total) if total else room
        return [Line([*left, Segment("━" * done, ink.secondary), Segment("─" * (room - done), ink.faint), *right])]

    def _go(self, position: float) -> None:
        self.position = min(max(position, 0), self._times[-1])
        self._wanted = min(bisect_right(self._times, self.position), len(self._records))
        self._wake.set()


class ReplayApp(GentuiApp):
    """It never connects, saves, calls a hook or runs a frontend tool."""

    AUTO_FOCUS = "#player"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "quit")]

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        assert launch.replay is not None
        self.player = Player(launch.replay.records)
        self.transcript.settings.read_only = True
        self.prompt.display = False

    def compose(self) -> ComposeResult:
        *above, status = super().compose()
        yield from (*above, self.player, status)

    def submit_text(self, text: str, props: Mapping[str, Any] | None = None) -> AwaitComplete:
        self.notify("A replay sends nothing.", severity="warning")
        return AwaitComplete()

    def action_go_home(self) -> None:
        self.screen.set_focus(self.player)

    def action_escape(self) -> None:
        self.action_go_home()

    def status(self) -> Status:
        status = super().status()
        state = "question" if status.state == "waiting for you" else status.state
        return replace(status, state=state, keys=_KEYS if self.focused is self.player else status.keys)

    async def _start(self) -> None:
        await super()._start()
        assert self.launch.replay is not None
        if damaged := self.launch.replay.damaged:
            self.notify(f"Skipped {count(damaged, 'damaged line')}.", severity="warning")
        await self.player.play(await self.started(), self)
