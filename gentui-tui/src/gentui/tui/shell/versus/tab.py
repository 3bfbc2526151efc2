"""The row above a side: its letter, its name and what it is doing. It is in view also while the side is not."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rich.cells import cell_len
from rich.segment import Segment
from textual import events

from gentui.comparison.diff import common_start
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, span, spread, width_of
from gentui.tui.shell.status import StatusLine
from gentui.tui.shell.versus.colors import badge, tint

_SHORTEST_NAME = 8
_ACTIVE_TINT = 0.16
# How much of what two names have in common stays, where a name is cut at its start.
_SHARED_CHARACTERS = 4


class SideTab(StatusLine):
    DEFAULT_CSS = "SideTab { padding: 0; }"

    def __init__(self, letter: str, name: str, other_name: str, on_click: Callable[[], None]) -> None:
        super().__init__(name, id=f"tab-{letter.lower()}")
        self._letter = letter
        self._side_name = name
        self._shared_length = 0 if name == other_name else common_start(name, other_name)
        self._on_tab_click = on_click
        self._is_active = False
        self._queue_note = ""

    def mark(self, *, is_active: bool, queue_note: str) -> None:
        if (is_active, queue_note) != (self._is_active, self._queue_note):
            self._is_active = is_active
            self._queue_note = queue_note
            self.redraw()

    def on_click(self, event: events.Click) -> None:
        self._on_tab_click()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        left = [badge(self._letter, ink, filled=self._is_active), Segment(" ")]
        state = self._state(ink)
        if self._queue_note:
            state.append(Segment(f" {self._queue_note}", ink.warning))
        right = [*clip(state, width - width_of(left) - _SHORTEST_NAME), Segment(" ")]
        name = self._name_in(width - width_of([*left, *right]) - 1)
        left.append(span(name, BOLD if self._is_active else ink.muted))
        shade = tint(self._letter, ink, _ACTIVE_TINT) if self._is_active else ink.block
        return [Line(list(Segment.apply_style(spread(left, right, width).segments, shade)))]

    def _name_in(self, room: int) -> str:
        """Return the name without as much of its start as it takes to show where it differs from the other's."""
        name = self._side_name
        start = min(cell_len(name) - room + 1, self._shared_length - _SHARED_CHARACTERS)
        return f"…{name[start:]}" if start > 1 else name
