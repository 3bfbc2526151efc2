"""`--replay`: the widget that plays a recording into a Chat, and stands in the prompt's place."""

from __future__ import annotations

import asyncio
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar

from rich.segment import Segment
from textual.binding import Binding, BindingType

from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, width_of
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.focus import FocusArea
from gentui_core.conversation.chat import Chat
from gentui_core.conversation.records import Record
from gentui_core.text import count

if TYPE_CHECKING:
    from gentui_core.journal.reader import Recording

_SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16)
_LONGEST_PAUSE = 2.0
_TICK_SECONDS = 1 / 30


class Player(LinesView, can_focus=True):
    """Applies a recording's records at their own pace. `on_rewind` is called whenever it starts over.

    Long waits in the recording are cut to two seconds. The inspector still shows the real times.
    """

    DEFAULT_CSS = """
    Player { padding: 0 1; border: round $foreground 25%; }
    Player:focus { border: round $secondary; }
    """
    ALLOW_SELECT = False
    FOCUS_AREA = FocusArea.PLAYER
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "pause"),
        Binding("left", "skip(-5)"),
        Binding("right", "skip(5)"),
        Binding("home", "go_to_start"),
        Binding("end", "go_to_end"),
        Binding("plus,equals_sign", "speed(1)"),
        Binding("minus", "speed(-1)"),
        Binding("full_stop", "step"),
    ]

    def __init__(self, recording: Recording, chat: Chat, on_rewind: Callable[[], None]) -> None:
        super().__init__(id="player")
        self.position = 0.0
        self.playing = True
        self.applied = 0
        """How many records the Chat has had."""
        self._records = recording.records
        self._damaged_lines = recording.damaged
        self._chat = chat
        self._on_rewind = on_rewind
        self._times = _playing_times(recording.records)
        self._wanted = 0
        """How many records the Chat should have had by now."""
        self._speed_index = _SPEEDS.index(1)
        self._moved = asyncio.Event()

    @property
    def finished(self) -> bool:
        return self.applied >= len(self._records)

    async def play(self) -> None:
        """Keep the Chat at the player's position, until the app ends."""
        if self._damaged_lines:
            self.app.notify(f"Skipped {count(self._damaged_lines, 'damaged line')}.", severity="warning")
        while True:
            self._moved.clear()
            await self._catch_up()
            self.redraw()
            if self.playing:
                await self._tick()
            else:
                await self._moved.wait()

    def action_pause(self) -> None:
        self.playing = not self.playing
        if self.playing and self.finished:
            self.position = 0
            self._wanted = 0
        self._moved.set()

    def action_skip(self, seconds: float) -> None:
        self._go_to(self.position + seconds)

    def action_go_to_start(self) -> None:
        self._go_to(0)

    def action_go_to_end(self) -> None:
        self._go_to(self._times[-1])

    def action_speed(self, step: int) -> None:
        self._speed_index = min(max(self._speed_index + step, 0), len(_SPEEDS) - 1)
        self.redraw()

    def action_step(self) -> None:
        self.playing = False
        self._wanted = min(self._wanted + 1, len(self._records))
        self.position = self._times[max(self._wanted - 1, 0)]
        self._moved.set()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        total = self._times[-1]
        left = [Segment(f"{self._state_word():<8}", ink.secondary + BOLD)]
        right = [Segment(f" {self.position:.1f} / {total:.1f}s  {_SPEEDS[self._speed_index]:g}×", ink.muted)]
        room = max(width - width_of([*left, *right]), 0)
        played = round(room * self.position / total) if total else room
        bar = [Segment("━" * played, ink.secondary), Segment("─" * (room - played), ink.faint)]
        return [Line([*left, *bar, *right])]

    def _state_word(self) -> str:
        if self.playing:
            return "playing"
        return "ended" if self.finished else "paused"

    async def _catch_up(self) -> None:
        """Apply the records that are due. A fold cannot run backwards, so going back starts from the first."""
        session = await self._chat.started()
        if self._wanted < self.applied:
            session.new_thread("replay")
            self._on_rewind()
            self.applied = 0
        due = self._records[self.applied : self._wanted]
        self.applied = self._wanted
        await self._chat.apply_records(due)
        if self.finished:
            self.playing = False
            session.restore([])

    async def _tick(self) -> None:
        began = time.monotonic()
        await asyncio.sleep(_TICK_SECONDS)
        if self.playing and not self._moved.is_set():
            elapsed = time.monotonic() - began
            self._go_to(self.position + elapsed * _SPEEDS[self._speed_index])

    def _go_to(self, position: float) -> None:
        self.position = min(max(position, 0), self._times[-1])
        self._wanted = min(bisect_right(self._times, self.position), len(self._records))
        self._moved.set()


def _playing_times(records: Sequence[Record]) -> list[float]:
    """The second of the replay at which each record is due."""
    times = [0.0]
    for before, after in pairwise(records):
        pause = min(max(after.t - before.t, 0), _LONGEST_PAUSE)
        times.append(times[-1] + pause)
    return times
